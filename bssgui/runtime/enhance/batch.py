"""Enhancing many files side by side."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path

from bssgui.audio.output_file import check_outputs, file_identity, make_folder
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.runtime.enhance.export import enhance_recording
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.recording import FileRecording

_MOST_THREADS = 4


def enhance_files(
    paths: Sequence[Path],
    wiring: Wiring,
    settings: Settings,
    folder: Path,
    report_folder: Path | None = None,
    protected: Sequence[Path] = (),
    overwrite: bool = False,
) -> Iterator[tuple[Path, list[str], bool]]:
    """Write NAME.wav for each input. Yields each path with its messages and whether it worked."""
    names: dict[str, Path] = {}
    for path in paths:
        if (other := names.setdefault(path.stem.casefold(), path)) is not path:
            raise InputError(f"{other} and {path} would both be written as {path.stem}.wav.")
    if report_folder and report_folder.suffix.lower() in (".json", ".csv", ".txt"):
        raise InputError(f"Each input gets its own report, so give a folder, not {report_folder}.")
    for each in filter(None, (folder, report_folder)):
        make_folder(each)
    kept = {file_identity(path): path for path in (*paths, *protected)}
    cancelled = threading.Event()

    def stop_if_cancelled(seconds: float) -> None:
        if cancelled.is_set():
            raise CancelledError

    def enhance(path: Path) -> tuple[Path, list[str], bool]:
        output = folder / f"{path.stem}.wav"
        report = report_folder and report_folder / f"{path.stem}.json"
        targets = [file_identity(target) for target in (output, report) if target]
        at_risk = [kept[target] for target in targets if target in kept]
        try:
            check_outputs([output, report], at_risk, overwrite)
            messages = enhance_recording(
                FileRecording([path]), wiring, settings, output, report, stop_if_cancelled
            )
        except CancelledError:
            raise
        except Exception as error:
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("%s failed unexpectedly", path)
            return path, [str(error)], False
        return path, messages, True

    # Threads start at once, and two thirds of the work releases the GIL. More would only contend.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        for future in as_completed([pool.submit(enhance, path) for path in paths]):
            yield future.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
