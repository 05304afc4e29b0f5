"""Arguments and output that several commands share."""

import argparse
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from bssgui.core.settings import Knob

_LOG_SECONDS = 10
_JOBS = Knob("Processes", "", 1, 256, 1, "How many processes. Default: one for each core.")


def channel_list(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(word) for word in text.replace(",", " ").split())
    except ValueError:
        raise argparse.ArgumentTypeError(f"give channel numbers as in 1,2, not {text!r}") from None


def add_wiring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--array", metavar="ARRAY",
        help="where the microphones are: a preset, linear:SPACING or circular:RADIUS in metres, "
        "or a coordinates file",
    )  # fmt: skip
    parser.add_argument(
        "--channels", type=channel_list, metavar="1,2", help="the channels to use, counted from 1"
    )


def add_device_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", metavar="NAME", help="listen to this input device")
    parser.add_argument(
        "--device-channels", type=int, metavar="N", help="how many channels the device carries"
    )
    parser.add_argument("--device-rate", type=int, metavar="HZ", help="the device's sample rate")


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that bssgui did not write"
    )


def add_jobs_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help=_JOBS.help)


def checked_jobs(arguments: argparse.Namespace) -> int | None:
    return None if arguments.jobs is None else _JOBS.check(arguments.jobs)


def tell(messages: Iterable[str]) -> None:
    for message in messages:
        with suppress(OSError):  # The terminal may have been closed.
            bars = sys.modules.get("tqdm")  # It moves a progress bar out of the way.
            (bars.tqdm.write if bars else print)(f"bssgui: {message}", file=sys.stderr)


@contextmanager
def on_interrupt(handler: Callable[..., object] = signal.default_int_handler) -> Iterator[None]:
    """Ctrl-C, a plain `kill` and closing the terminal all call `handler`, unless under nohup."""
    numbers = []
    if threading.current_thread() is threading.main_thread():
        numbers = [signal.SIGINT, signal.SIGTERM]
        if sys.platform == "win32":
            numbers.append(signal.SIGBREAK)
        elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def progress_bar(
    total: float | None, unit: str = "s", logs: bool = False
) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes how much is done.

    It draws only on a terminal. Elsewhere, one that `logs` writes a line now and then.
    """
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar}| {n:.0f}/{total:.0f} {unit}, {remaining} left"
    with tqdm(
        total=total, unit=unit, disable=None, leave=False,
        bar_format=layout if total else "{n:.0f} {unit}",
    ) as bar:  # fmt: skip
        logged_at = time.monotonic()

        def show(done: float) -> None:
            nonlocal logged_at
            bar.update(min(done, total or done) - bar.n)
            if logs and bar.disable and time.monotonic() > logged_at + _LOG_SECONDS:
                logged_at = time.monotonic()
                tell([f"{done:.0f}/{total:.0f} {unit}"])

        yield show
