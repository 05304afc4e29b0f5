"""What the Enhance tab writes."""

from pathlib import Path

from bssgui.core.enhance.settings import Settings
from bssgui.gui.asking import DOCUMENT_FILTER, OUTPUT_FILTER
from bssgui.gui.desk import Desk
from bssgui.runtime.jobs.threads import Report
from bssgui.runtime.storage import documents

_REPORTS = {".csv": "Table (*.csv)", ".json": "JSON (*.json)", ".txt": "Audacity labels (*.txt)"}


def save_preset(desk: Desk, settings: Settings) -> None:
    if path := desk.target("Save the settings as a preset", DOCUMENT_FILTER, "preset.json"):
        documents.save_preset(path, settings)
        desk.said.emit(f"Saved {path}.")


def save_output(desk: Desk, settings: Settings) -> None:
    if path := desk.target("Save the output", OUTPUT_FILTER, "enhanced.wav"):
        _enhance_into(desk, settings, path, is_report=False)


def export_report(desk: Desk, settings: Settings, name: str) -> None:
    if path := desk.target("Export", _REPORTS[Path(name).suffix], name):
        _enhance_into(desk, settings, path, is_report=True)


def _enhance_into(desk: Desk, settings: Settings, path: Path, is_report: bool) -> None:
    """A fresh run over the whole source, as the command line makes."""
    _, session = desk.opened()
    output, report = (None, path) if is_report else (path, None)
    recording, wiring, duration = session.snapshot(), session.wiring, session.duration

    def job(progress: Report) -> list[str]:
        from bssgui.runtime.enhance.export import enhance_recording

        total = recording.duration or duration
        return enhance_recording(
            recording, wiring, settings, output, report, lambda done: progress(done / total)
        ).messages

    desk.studio.save(path, job)
