"""Enhancing a whole input into files."""

import csv
import io
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, astuple, fields
from itertools import chain, groupby, takewhile
from pathlib import Path

import numpy as np

from bssgui.audio.devices import DeviceLost
from bssgui.audio.files import AudioWriter
from bssgui.audio.output_file import atomic_output, refuse_overwriting
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.runtime.enhance.stage import EnhanceStage, warm_up
from bssgui.runtime.inputs.device import CHECK_SECONDS, DeviceChoice, open_device, read_seconds
from bssgui.runtime.inputs.microphones import Wiring, choose_microphones
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.storage.documents import document_text, settings_to_fields, write_text


def report_json(stage: EnhanceStage) -> str:
    microphones = stage.microphones
    return document_text(
        "report",
        {
            "settings": settings_to_fields(stage.splitter.method.settings),
            "processing_rate": stage.splitter.framing.rate,
            "channels": [channel + 1 for channel in microphones.channels],
            "positions": None if microphones.positions is None else microphones.positions.tolist(),
            "blocks": [asdict(block) for block in stage.blocks],
        },
    )


def blocks_csv(stage: EnhanceStage) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(field.name for field in fields(Block))
    table.writerows(astuple(block) for block in stage.blocks)
    return text.getvalue()


def audacity_labels(stage: EnhanceStage) -> str:
    """One line for each run of voiced blocks: start, end and text, with tabs between."""
    runs = (list(run) for voiced, run in groupby(stage.blocks, lambda b: b.voiced) if voiced)
    return "".join(f"{run[0].start:.6f}\t{run[-1].end:.6f}\tspeech\n" for run in runs)


def write_results(
    stage: EnhanceStage,
    chunks: Iterable[np.ndarray],
    rate: int,
    output: Path | None,
    report: Path | None,
    progress: Callable[[float], None],
) -> list[str]:
    """Run `stage` to the end. Either both files appear whole, or neither is touched.

    A report is a table if its name ends in .csv, Audacity labels in .txt, and otherwise JSON.
    `progress` takes the seconds done, and may raise to cancel. Returns messages for the user.
    """
    with ExitStack() as stack:
        if output and report:
            refuse_overwriting(report, output)
        temporary = stack.enter_context(atomic_output(report)) if report else None
        writer = stack.enter_context(AudioWriter(output, rate, 1)) if output else None
        write = writer.write if writer else lambda audio: None
        done = 0
        for chunk in chunks:
            write(stage.push(chunk))
            done += len(chunk)
            progress(done / rate)
        write(stage.flush())
        if temporary:
            formats = {".csv": blocks_csv, ".txt": audacity_labels}
            write_text(temporary, formats.get(temporary.suffix.lower(), report_json)(stage))
    return [*stage.messages(), *(writer.messages if writer else ())]


def enhance_recording(
    recording: Recording,
    wiring: Wiring,
    settings: Settings,
    output: Path | None,
    report: Path | None = None,
    progress: Callable[[float], None] = lambda seconds: None,
    protected: Sequence[Path] = (),
) -> list[str]:
    """`write_results` for a recording, which is never overwritten, nor are `protected` files."""
    for target in filter(None, (output, report)):
        refuse_overwriting(target, *recording.paths, *protected)
    microphones = recording.microphones(wiring)
    stage = EnhanceStage(settings, recording.rate, microphones, recording.n_streams)
    with closing(recording.chunks()) as chunks:
        messages = write_results(stage, chunks, recording.rate, output, report, progress)
    return [*recording.messages, *messages]


def enhance_device(
    choice: DeviceChoice,
    seconds: float,
    wiring: Wiring,
    settings: Settings,
    output: Path,
    report: Path | None = None,
    progress: Callable[[float], None] = lambda seconds: None,
    protected: Sequence[Path] = (),
    stop: threading.Event | None = None,
) -> list[str]:
    """`write_results` for a device. If it is lost or `stop` is set, what came before is kept."""
    for target in filter(None, (output, report)):
        refuse_overwriting(target, *protected)
    capture, wiring = open_device(choice, wiring)
    losses: list[DeviceLost] = []

    def until_lost(chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        try:
            yield from takewhile(lambda chunk: not (stop and stop.is_set()), chunks)
        except DeviceLost as error:
            losses.append(error)

    with capture:
        choose_microphones(wiring, capture.n_channels)  # Refuses bad wiring before listening.
        warm_up(settings.method)
        capture.start()
        chunks = read_seconds(capture, seconds)
        opening = np.zeros((0, 1, capture.n_channels), np.float32)
        for chunk in chunks:
            opening = np.concatenate([opening, chunk])
            if len(opening) >= CHECK_SECONDS * capture.rate:
                break
        microphones = choose_microphones(wiring, capture.n_channels, opening[:, 0], device=True)
        messages = write_results(
            EnhanceStage(settings, capture.rate, microphones), chain([opening], until_lost(chunks)),
            capture.rate, output, report, progress,
        )  # fmt: skip
    if losses:
        raise InputError(f"{losses[0]} {output} holds what came before.")
    if capture.lost:
        messages.append(f"{capture.lost / capture.rate:.2f} s of the input were lost.")
    return [*capture.messages, *messages]
