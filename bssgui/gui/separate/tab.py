"""The Separate tab: who is talking and where, each on a track of their own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bssgui.audio.labels import write_labels
from bssgui.core.errors import InputError
from bssgui.core.separate.options import AUTO, SeparationOptions
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.gui.asking import OUTPUT_FILTER
from bssgui.gui.desk import Desk
from bssgui.gui.separate.controls import Controls
from bssgui.gui.separate.people import Person
from bssgui.gui.separate.room_map import RoomMap
from bssgui.gui.separate.rows import GREYS, TrackSpectrogram, TurnStrip
from bssgui.gui.tab import Command, Menus, TimelineTab
from bssgui.gui.theme import Theme
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import Spectrogram
from bssgui.gui.widgets.controls import button
from bssgui.gui.widgets.undo import Undoable
from bssgui.runtime.command import separate_command
from bssgui.runtime.inputs.sources import FileSource, FrozenSource, SceneSource, Source
from bssgui.runtime.rooms.source import RoomSource
from bssgui.runtime.separate.cast import EVERYBODY, LONGEST_NAME, Cast, SeparateState
from bssgui.runtime.session.base import Session
from bssgui.scenes.builtin import SCENES

if TYPE_CHECKING:
    from bssgui.runtime.separate.talkers import Talkers

_MEETING = SceneSource("meeting")
_PARTIES = (_MEETING.key, "cocktail", "trio")
_LABELS_FILTER = "Audacity labels (*.txt);;RTTM (*.rttm)"


def _has_a_walker(source: Source | None) -> bool:
    if isinstance(source, SceneSource):
        source = RoomSource(SCENES[source.key].layout)
    return isinstance(source, RoomSource) and any(each.walk for each in source.layout.talkers)


class SeparateTab(TimelineTab):
    State = SeparateState

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._source = desk.studio.source
        self._live_seconds: float | None = None
        self.choices, self._cast = Undoable(SeparateState(), self.history), Cast()
        self.people: Sequence[Person] = ()
        self._for_experts = False
        self._shown: object = None
        self.map, self.turns = RoomMap(), TurnStrip()
        self.input = Spectrogram("Input", "What the first microphone hears: everybody at once.")
        self.tracks = [TrackSpectrogram(track) for track in range(MAX_MICROPHONES)]
        self.timeline.colours.set_map(GREYS)
        self.timeline.set_rows([self.map, self.turns, self.input])
        self.meeting = button(
            "Open the meeting", SCENES[_MEETING.key].description,
            lambda: desk.source_wanted.emit(_MEETING),
        )  # fmt: skip
        self.geometry_button = button(
            "Place them on a map…", "Say where the microphones stand.", desk.array_wanted.emit
        )
        self.save = button(
            "Save the tracks…", "One channel per talker.", lambda: desk.attempt(self.save_output)
        )
        self.export = button(
            "Export the turns…", "Who spoke when, as Audacity labels or RTTM.",
            lambda: desk.attempt(self.export_turns),
        )  # fmt: skip
        self.controls = Controls(self.save, self.export)
        self.add_panel(self.meeting, self.geometry_button, self.controls)
        self.controls.edited.connect(lambda fields: self._edit(**fields))
        self.controls.renamed.connect(self.rename)
        self.map.picked.connect(self.hear_alone)
        self.map.naming.connect(self._ask_name)
        self.map.pointed_at.connect(desk.said)
        self.refresh()

    def state(self, workspace: Path) -> SeparateState:
        state = self._cast.stamped(self.choices.value)
        return state.shifted(None) if self._studio.live else state  # A take has its own clock.

    def restore(self, state: SeparateState) -> None:
        self._source = self._studio.source
        self.choices.put(self._cast.stamped(self.choices.value))
        self._cast.forget()
        self.choices.adopt(state)

    def commands(self) -> Menus:
        return {
            "&File": [Command("Export the &turns…", self.export_turns)],
            "&Play": [
                Command("Hear the &next talker alone", lambda: self.pass_solo(1), "N"),
                Command("Hear &everybody", lambda: self.hear_alone(None), "Shift+N"),
            ],
            "&View": [Command("E&xpert strips while presenting", self._switch_experts, "E")],
        }

    def save_output(self) -> None:
        talkers = self._studio.talkers
        if talkers is None or not talkers.complete:
            raise InputError("Wait until the talkers are separated; record or freeze a live input.")
        if path := self.desk.target("Save one channel per talker", OUTPUT_FILTER, "talkers.wav"):
            self._studio.save(path, lambda progress: talkers.save(path, progress))

    def export_turns(self) -> None:
        (source, session), talkers = self.desk.opened(), self._studio.talkers
        if talkers is None or not (talkers.complete or session.live):
            raise InputError("Wait until the talkers are separated.")
        labels = talkers.diary.labels(self.choices.value.titles())
        if not labels:
            raise InputError("Nobody has been heard to speak, so there are no turns to export.")
        if path := self.desk.target("Export who spoke when", _LABELS_FILTER, "turns.txt"):
            write_labels(
                path, labels, source.paths[0].stem if isinstance(source, FileSource) else ""
            )
            self._studio.notices.done(f"Saved {path}.")

    def command_line(self) -> str:
        source, session = self.desk.opened()
        return separate_command(source, session.wiring, self._running(session))

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        for strip in self.controls.strips:
            strip.apply_theme(theme)

    def present(self, presenting: bool) -> None:
        super().present(presenting)
        self._for_experts &= presenting
        self.controls.fold.setVisible(not presenting)

    def _switch_experts(self) -> None:
        self._for_experts = self.desk.presenting and not self._for_experts

    def step(self, forward: bool) -> None:
        """Past Before and After, a clicker goes on from one talker to the next."""
        is_alone = sum(person.is_heard for person in self.people) == 1 < len(self.people)
        if self._studio.monitor.sound == "output" and self.people and (forward or is_alone):
            self.pass_solo(1 if forward else -1)
        else:
            super().step(forward)

    def hear_alone(self, track: int | None) -> None:
        """None, or whoever is already heard alone, brings everybody back."""
        solo = () if track is None or self.choices.value.solo == (track + 1,) else (track + 1,)
        self._edit(solo=solo, **({"mute": ()} if track is None else {}))

    def pass_solo(self, steps: int) -> None:
        order: list[int | None] = [None, *(person.track for person in self.people)]
        solo = self.choices.value.solo
        now = next((n for n, each in enumerate(self.people, 1) if solo == (each.track + 1,)), 0)
        self.hear_alone(order[(now + steps) % len(order)])

    def rename(self, track: int, name: str) -> None:
        self._edit(names=self.choices.value.named(track, name).names)

    def _ask_name(self, track: int) -> None:
        name = self.desk.ask.text("Name a talker", "Their name:", self.choices.value.name(track))
        if name is not None:
            self.rename(track, name.strip()[:LONGEST_NAME])

    def _edit(self, **fields: Any) -> None:
        """Whoever chooses a talker wants to hear them, but a live input is never unmuted so."""
        if replace(self.choices.value, **fields) != self.choices.value:
            self.choices.put(self._cast.stamped(self.choices.value))  # For the way back.
            self.choices.adopt(self._cast.stamped(replace(self.choices.value, **fields)))
        if "solo" in fields and not self._studio.is_muted_microphone:
            self._studio.monitor.listen("output")
        self.desk.woken.emit()

    def steer(self, is_shown: bool) -> None:
        studio, session = self._studio, self._studio.session
        if session and studio.source is not self._source:
            self._meet(session)
        self._live_seconds = session.duration if session and session.live else None
        if (talkers := studio.talkers) and session:
            state = self.choices.value
            seated = self._cast.follow(state, talkers.diary, talkers.complete or session.live)
            if seated != state:
                self.choices.put(seated)
        is_wanted = is_shown and session and not studio.is_mono
        studio.separating = self._options(session) if session and is_wanted else None

    def _meet(self, session: Session) -> None:
        """Another source has other people in it, unless it is the live input, frozen."""
        self._source, state = self._studio.source, self._cast.stamped(self.choices.value)
        self._cast.forget()
        if isinstance(self._source, FrozenSource) and self._live_seconds is not None:
            state = state.shifted(self._live_seconds - session.duration)
        else:
            state = replace(state, sources=AUTO, solo=(), mute=(), names=(), cues=())
        self.choices.put(replace(state, online=state.online or None))

    def _options(self, session: Session) -> SeparationOptions:
        if self._studio.talkers and self._studio.is_recording_talkers:
            return self._studio.talkers.request
        chosen, count = self.choices.value, self.choices.value.sources
        if session.live or (chosen.online is None and _has_a_walker(self._studio.source)):
            chosen = replace(chosen, method=SeparateState.method, online=True)
        if count != AUTO:
            count = max(min(count or session.n_talkers, len(session.microphones.channels)), 2)
        return SeparationOptions(
            count, chosen.method, online=bool(chosen.online),
            dereverb=chosen.dereverb, enhance=chosen.enhance,
        )  # fmt: skip

    def _running(self, session: Session) -> SeparationOptions:
        """A long recording is separated online, whatever was chosen."""
        options, talkers = self._options(session), self._studio.talkers
        is_current = talkers and talkers.request == options
        return replace(options, online=talkers.online) if talkers and is_current else options

    def refresh(self) -> None:
        studio, session, state = self._studio, self._studio.session, self.choices.value
        talkers = studio.talkers if studio.separating else None
        occupied = tuple(talkers.occupied) if talkers else ()
        shown = (
            session, session and session.microphones, studio.source, state, talkers, occupied,
            talkers and (talkers.complete, talkers.scores), studio.is_recording_talkers,
            self.desk.presenting, self._for_experts, self.controls.shows_input.isChecked(),
        )  # fmt: skip
        if shown != self._shown:
            self._shown = shown
            self.people = self._people(talkers, occupied)
            self._show_controls(session, talkers)
            self._arrange(session)
        self._show_map(session, talkers)
        self._show_rows(session, talkers)

    def _people(self, talkers: "Talkers | None", occupied: Sequence[bool]) -> list[Person]:
        """If the user gave the number of talkers, spare tracks are shown too."""
        if talkers is None or (not any(occupied) and talkers.request.sources == AUTO):
            return []
        state = self.choices.value
        titles, audible = state.titles(), state.audible(occupied)
        return [
            Person(k, titles[k] if is_there else f"Spare track {k + 1}", audible[k])
            for k, is_there in enumerate(occupied)
            if is_there or talkers.request.sources != AUTO
        ]

    def _show_controls(self, session: Session | None, talkers: "Talkers | None") -> None:
        studio, controls, source = self._studio, self.controls, self._studio.source
        options = self._running(session) if session else SeparationOptions(AUTO)
        n_microphones = len(session.microphones.channels) if session else 2
        controls.show_options(options, n_microphones, talkers.occupied if talkers else ())
        controls.allow(studio.is_recording_talkers, studio.live is not None)
        names = {person.track: person.name for person in self.people}
        for track, strip in enumerate(controls.strips):
            strip.setVisible(track in names)
            strip.show_state(self.choices.value)
            if talkers and track in names:
                strip.show_track(names[track], talkers.scores[track] if talkers.scores else None)
        in_turns = isinstance(source, SceneSource) and source.key not in _PARTIES
        self.meeting.setVisible(in_turns or studio.is_mono)
        lacks_geometry = session is not None and session.microphones.positions is None
        self.geometry_button.setVisible(lacks_geometry and not studio.is_mono)
        self.save.setEnabled(is_complete := talkers is not None and talkers.complete)
        self.export.setEnabled(is_complete or studio.live is not None)

    def _arrange(self, session: Session | None) -> None:
        is_plain = self.desk.presenting and not self._for_experts
        pictures: list[Row] = [self.tracks[person.track] for person in self.people]
        if self.controls.shows_input.isChecked() or not pictures:
            pictures.insert(0, self.input)
        positions = session.microphones.positions if session else None
        stretch = (10 if positions is None else 20) + (2 if positions is None else 6) * len(
            pictures
        )
        rows = [self.map, self.turns, *([] if is_plain else pictures)]
        self.panel.setVisible(not is_plain)
        if (rows, stretch) != (self.timeline.rows, self.map.stretch):
            self.map.stretch = stretch
            self.timeline.set_rows(rows)
        self.map.place(positions)

    def _show_map(self, session: Session | None, talkers: "Talkers | None") -> None:
        moment, people, words = None, self.people, ""
        replay = session.replay if session else None
        if session and talkers:
            moment = talkers.diary.moment(session.cursor - (0 if replay else talkers.lag))
            heard = {person.track for person in people if person.is_heard}
            talkers.names = self.choices.value.titles()[: talkers.n_tracks]
            talkers.listen([k in heard for k in range(talkers.n_tracks)], moment.trails[-1])
        if replay and (words := replay.title):
            people = [each._replace(is_heard=words in (EVERYBODY, each.name)) for each in people]
        elif self._studio.monitor.sound == "input":
            people = [each._replace(is_heard=True) for each in people]
            words = "Before" if self.desk.presenting else ""
        elif self._studio.monitor.sound and self.desk.presenting:
            names = [each.name for each in people if each.is_heard]
            words = "After" if len(names) == len(people) else ", ".join(names)
        self.map.show_moment(moment, people, self._note(talkers), words)

    def _note(self, talkers: "Talkers | None") -> str:
        if self._studio.is_mono:
            return "Separating talkers needs at least two microphones"
        if talkers and talkers.is_over:
            return "Stopped. Leave this tab and come back to start again."
        if talkers and any(talkers.diary.cues):
            return ""
        if talkers and self._studio.live:
            return "Listening for a talker…"
        return "Hardly any speech was heard" if talkers and talkers.complete else "Separating…"

    def _show_rows(self, session: Session | None, talkers: "Talkers | None") -> None:
        view = self._view
        heard = talkers.tiles(0, view.start, view.end) if talkers else []
        heard = heard or list(session.preview if session else ())
        self.input.tiles = [(tile, False) for tile in heard]
        self.turns.show_people(talkers.diary if talkers else None, self.people)
        for row in self.tracks:
            row.tiles = ()
            row.note = "Not drawn while overloaded" if session and session.overloaded else ""
        for track, name, is_heard in self.people if talkers else ():
            assert talkers
            row, tiles = self.tracks[track], talkers.tiles(track + 1, view.start, view.end)
            row.title, row.tiles = name, [(tile, not is_heard) for tile in tiles]
        self.timeline.refresh(session, (talkers, talkers and talkers.revision, self.people), heard)
