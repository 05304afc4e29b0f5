"""Enhancing a whole input into files."""

import csv
import io
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, astuple, fields
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from bssgui.audio.devices import DeviceLost
from bssgui.audio.labels import LABEL_SUFFIXES, Label, joined, write_labels
from bssgui.audio.output_file import atomic_output, write_text
from bssgui.audio.recorder import recording_output
from bssgui.audio.writer import AudioWriter
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.runtime.enhance.measuring import Measuring, Outcome
from bssgui.runtime.enhance.stage import EnhanceStage, warm_up
from bssgui.runtime.inputs.device import CHECK_SECONDS, DeviceChoice, open_device, read_seconds
from bssgui.runtime.inputs.microphones import Wiring, choose_microphones
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.storage.documents import document_text, settings_to_fields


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


def write_report(path: Path, stage: EnhanceStage, recording: str) -> None:
    """A table if the name ends in .csv, the voiced spans in .txt or .rttm, and otherwise JSON."""
    if (suffix := path.suffix.lower()) in LABEL_SUFFIXES:
        voiced = joined((block.start, block.end) for block in stage.blocks if block.voiced)
        write_labels(path, (Label(*span) for span in voiced), recording)
    else:
        write_text(path, (blocks_csv if suffix == ".csv" else report_json)(stage))


def _run(
    stage: EnhanceStage,
    chunks: Iterable[np.ndarray],
    rate: int,
    sinks: Iterable[Callable[[np.ndarray], None]],
    progress: Callable[[float], None],
) -> None:
    def write(output: np.ndarray) -> None:
        for sink in sinks:
            sink(output)

    done = 0
    for chunk in chunks:
        write(stage.push(chunk))
        done += len(chunk)
        progress(done / rate)
    write(stage.flush())


def enhance_recording(
    recording: Recording,
    wiring: Wiring,
    settings: Settings,
    output: Path | None,
    report: Path | None = None,
    progress: Callable[[float], None] = lambda seconds: None,
    measures: bool = False,
) -> Outcome:
    """Either both files appear whole, or neither is touched.

    `progress` takes the seconds done, and may raise to cancel.
    """
    with ExitStack() as stack:
        temporary = stack.enter_context(atomic_output(report)) if report else None
        writer = stack.enter_context(AudioWriter(output, recording.rate, 1)) if output else None
        microphones = recording.microphones(wiring)
        stage = EnhanceStage(settings, recording.rate, microphones, recording.n_streams)
        chunks: Iterable[np.ndarray] = stack.enter_context(closing(recording.chunks()))
        sinks: list[Callable[[np.ndarray], None]] = [writer.write] if writer else []
        if measuring := measures and recording.known and Measuring(recording, stage):
            chunks, sinks = map(measuring.hear, chunks), [*sinks, measuring.keep]
        _run(stage, chunks, recording.rate, sinks, progress)
        if temporary:
            write_report(temporary, stage, Path(recording.name).stem)
    messages = [*recording.messages, *stage.messages(), *(writer.messages if writer else ())]
    messages += recording.clean.messages if recording.clean else []
    return measuring.outcome(messages) if measuring else Outcome(messages)


def enhance_device(
    choice: DeviceChoice,
    seconds: float,
    wiring: Wiring,
    settings: Settings,
    output: Path,
    report: Path | None = None,
    progress: Callable[[float], None] = lambda seconds: None,
    stop: threading.Event | None = None,
) -> list[str]:
    """Record the enhanced sound of a device. However it ends, `output` keeps what was heard."""
    losses: list[DeviceLost] = []
    messages: list[str] = []

    def until_ended(chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        try:
            yield from takewhile(lambda _: not (recorder.error or (stop and stop.is_set())), chunks)
        except DeviceLost as error:
            losses.append(error)

    with ExitStack() as stack:
        temporary = stack.enter_context(atomic_output(report)) if report else None
        capture, wiring = open_device(choice, wiring)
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
            stage = EnhanceStage(settings, capture.rate, microphones)
            with recording_output(output, capture.rate, messages) as recorder:
                heard = chain([opening], until_ended(chunks))
                _run(stage, heard, capture.rate, [recorder.write], progress)
                capture.close()
        if temporary:
            write_report(temporary, stage, output.stem)
    if losses:
        raise InputError(f"{losses[0]} {output} holds what came before.")
    if capture.lost:
        messages.append(f"{capture.lost / capture.rate:.2f} s of the input were lost.")
    return [*capture.messages, *stage.messages(), *messages]
