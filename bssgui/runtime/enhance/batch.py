"""Enhancing many files side by side."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bssgui.audio.output_file import check_outputs, file_identity, make_folder
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.runtime.enhance.export import enhance_recording
from bssgui.runtime.enhance.measuring import Outcome
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.recording import FileRecording
from bssgui.runtime.sets.pairing import Entry

_MOST_THREADS = 4


class Finished(NamedTuple):
    entry: Entry
    outcome: Outcome
    succeeded: bool


def _output_stems(entries: Sequence[Entry]) -> list[str]:
    """Names without extension, but with it for files that differ by nothing else."""
    stems = [str(PurePosixPath(entry.name).with_suffix("")) for entry in entries]
    places = [entry.path.parent / entry.path.stem.casefold() for entry in entries]
    counts = Counter(places)
    stems = [e.name if counts[p] > 1 else s for e, p, s in zip(entries, places, stems, strict=True)]
    taken: dict[str, Entry] = {}
    for entry, stem in zip(entries, stems, strict=True):
        if (other := taken.setdefault(stem.casefold(), entry)) is not entry:
            name = PurePosixPath(entry.name).with_suffix(".wav")
            raise InputError(f"{other.path} and {entry.path} would both be written as {name}.")
    return stems


def enhance_files(
    entries: Sequence[Entry],
    wiring: Wiring,
    settings: Settings,
    folder: Path,
    report_folder: Path | None = None,
    protected: Sequence[Path] = (),
    overwrite: bool = False,
) -> Iterator[Finished]:
    """Write NAME.wav for each entry, in sub-folders as its name has them."""
    stems = _output_stems(entries)
    if report_folder and report_folder.suffix.lower() in (".json", ".csv", ".txt", ".rttm"):
        raise InputError(f"Each input gets its own report, so give a folder, not {report_folder}.")
    for each in filter(None, (folder, report_folder)):
        make_folder(each)
    inputs = (path for entry in entries for path in (entry.path, entry.clean) if path)
    kept = {file_identity(path): path for path in (*inputs, *protected)}
    cancelled = threading.Event()

    def stop_if_cancelled(seconds: float) -> None:
        if cancelled.is_set():
            raise CancelledError

    def enhance(entry: Entry, stem: str) -> Finished:
        output = folder / f"{stem}.wav"
        report = report_folder and report_folder / f"{stem}.json"
        targets = [target for target in (output, report) if target]
        at_risk = [kept[each] for each in map(file_identity, targets) if each in kept]
        try:
            check_outputs(targets, at_risk, overwrite)
            recording = FileRecording([entry.path], entry.clean)
            for target in targets:
                make_folder(target.parent)
            outcome = enhance_recording(
                recording, wiring, settings, output, report, stop_if_cancelled, measures=True
            )
        except CancelledError:
            raise
        except Exception as error:
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("%s failed unexpectedly", entry.path)
            return Finished(entry, Outcome([str(error)]), False)
        return Finished(entry, outcome, True)

    # Threads start at once, and two thirds of the work releases the GIL. More would only contend.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        jobs = zip(entries, stems, strict=True)
        for future in as_completed([pool.submit(enhance, *job) for job in jobs]):
            yield future.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
