"""What the window shows and plays of a recording is what a fresh run gives."""

from dataclasses import replace

import numpy as np
import pytest

import bssgui
from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import Settings
from bssgui.core.metrics import si_sdr
from bssgui.runtime.enhance import segment_cache
from bssgui.runtime.enhance.drafts import Drafts
from bssgui.runtime.enhance.file_worker import FileEnhancement
from bssgui.runtime.enhance.segments import SegmentedRun
from bssgui.runtime.enhance.stage import make_splitter
from bssgui.runtime.enhance.views import MAIN, EnhanceRequest
from bssgui.runtime.inputs.microphones import Microphones, Wiring
from bssgui.runtime.inputs.recording import MemoryRecording
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.monitor import Monitor
from bssgui.runtime.tuning.judge import MusicalNoise
from bssgui.runtime.tuning.quality import Examiner
from bssgui.runtime.tuning.tradeoff import ALPHAS
from bssgui.scenes.builtin import load_scene
from tests.virtual_array import wait_until

RATE = 16000


class Streams:
    name = "test"

    def __init__(self, streams):
        self.open = lambda: MemoryRecording(self.name, RATE, streams)


@pytest.fixture(scope="module")
def streams():
    scene = load_scene("station")
    return [part[: 34 * RATE + 123, ::3] for part in (scene.mixture, scene.speech, scene.noise)]


@pytest.fixture
def analyse():
    notices, workers = Notices(), []

    def start(streams, request):
        session = FileSession(Streams(streams), Wiring(), Monitor(notices), notices)
        wait_until(lambda: session.ready)
        workers.extend([FileEnhancement(session, request), session])
        return workers[-2:]

    yield start
    for worker in workers:
        worker.stop()
        worker.join()
    assert not notices.take()


def settle(analysis, request=None):
    analysis.ask(request) if request else analysis.nudge()
    wait_until(lambda: analysis.settled or analysis.failed, timeout=200)


def heard(analysis, session, name, start):
    session.seek(start)
    settle(analysis)
    return analysis.sound(name, start, 2)[0]


@pytest.mark.parametrize("cache_bytes", [1 << 30, 1 << 20])
@pytest.mark.parametrize("method", METHODS)
def test_a_retune_equals_a_fresh_run(analyse, streams, monkeypatch, method, cache_bytes):
    monkeypatch.setattr(segment_cache, "CACHE_BYTES", cache_bytes)
    first = Settings(method, processing_rate=RATE, iterations=5)
    analysis, session = analyse(streams, EnhanceRequest({MAIN: first}))
    settle(analysis)
    relearnt = replace(first, kurtosis_threshold=25)
    settle(analysis, EnhanceRequest({MAIN: relearnt}))
    tuned = replace(relearnt, oversubtraction=3.5, floor=0.1)
    settle(analysis, EnhanceRequest({MAIN: tuned}))

    fresh = bssgui.enhance(streams[0], RATE, speech=streams[1], noise=streams[2], **vars(tuned))
    shown = [each.block for each in analysis.blocks(MAIN, 0, 99)]
    assert [b.voiced for b in shown] == [b.voiced for b in fresh.blocks]
    for field in ("score", "nrr", "nrr_estimate", "reference_nrr"):
        expected = [getattr(block, field) for block in fresh.blocks]
        assert [getattr(block, field) for block in shown] == pytest.approx(expected, abs=1e-3)
    for start in (29, 5, 33):
        expected = fresh.audio[start * RATE : (start + 2) * RATE]
        assert np.allclose(heard(analysis, session, "output", start), expected, atol=1e-5)
    parts = [heard(analysis, session, name, 5) for name in ("output", "removed")]
    assert np.allclose(sum(parts), streams[0][5 * RATE : 7 * RATE, 0], atol=1e-5)


def test_b_is_played_as_loud_as_a(analyse, streams):
    a, b = Settings(oversubtraction=0.0), Settings("gated", oversubtraction=8.0)
    analysis, session = analyse(streams, EnhanceRequest({MAIN: a, "A": a, "B": b}))
    session.loop = 9.0, 11.9
    analysis.look_at(0, 20)

    def loudness(request):
        settle(analysis, request)
        session.seek(9)
        settle(analysis)
        audio, rate = analysis.sound("output", 9, 2.9)
        spectrum = np.abs(np.fft.rfft(audio)) / len(audio)
        frequencies = np.fft.rfftfreq(len(audio), 1 / rate)
        return 10 * np.log10(np.sum(spectrum**2 * frequencies**2 / (frequencies**2 + 300**2)))

    lanes = {"A": a, "B": b}
    of_a, plain = (loudness(EnhanceRequest({MAIN: each, **lanes})) for each in (a, b))
    matched = loudness(EnhanceRequest({MAIN: b, **lanes}, match_loudness_to="A"))
    assert plain < of_a - 2
    assert matched == pytest.approx(of_a, abs=1)


def test_the_estimate_suggests_an_alpha_that_is_truly_good(analyse, streams):
    figures = {}
    for measure, own in ("si_sdr", streams), ("sdr_estimate", streams[:1]):
        analysis, _ = analyse(own, EnhanceRequest())
        wait_until(lambda analysis=analysis: analysis.excerpt_of((0, 24), Settings()), 200)
        examiner = Examiner(analysis.excerpt_of((0, 24), Settings()))
        tried = (Settings(oversubtraction=alpha) for alpha in ALPHAS)
        figures[measure] = [examiner.figures(each, [measure])[measure] for each in tried]
    true = figures["si_sdr"]
    assert true[np.argmax(figures["sdr_estimate"])] > max(true) - 0.7 > true[0]


def test_musical_noise_is_one_for_a_plain_gain_and_large_for_isolated_peaks():
    from bssgui.core.stft import Framing
    from tests.transforms import analyse, synthesise

    framing = Framing(RATE, 512, 128, 512)
    noise = np.random.default_rng(0).standard_normal((4 * RATE, 1)).astype(np.float32)
    spectra = analyse(noise, framing)
    peaks = np.abs(spectra) > np.percentile(np.abs(spectra), 97)
    warbling = synthesise(spectra * peaks, framing, len(noise))[:, 0]
    everywhere = np.ones(len(noise), bool)
    judge = MusicalNoise(noise[:, 0], everywhere, RATE)
    assert judge.of(noise[:, 0] / 30) == pytest.approx(1)
    assert judge.of(warbling) > 3
    assert np.isnan(MusicalNoise(noise[:, 0], ~everywhere, RATE).of(warbling))


@pytest.mark.parametrize(("threshold", "likeness_db"), [(11, 40), (300, 15)])
def test_far_into_a_recording_a_draft_comes_first_and_then_the_exact_result(
    analyse, streams, monkeypatch, threshold, likeness_db
):
    """A K_th that changes no label goes on from the old state, and another from a run-in."""
    mixture = np.tile(streams[0][: 21 * RATE], (3, 1))
    analysis, session = analyse([mixture], EnhanceRequest())
    session.seek(50)
    analysis.look_at(50, 66)
    settle(analysis)

    drafts, fetch = [], SegmentedRun.fetch

    def watched(run, index, layers):
        if not (run.is_draft or drafts):
            drafts.append((analysis.sound("output", 50, 2)[0], analysis.blocks(MAIN, 51.1, 62)))
        fetch(run, index, layers)

    monkeypatch.setattr(SegmentedRun, "fetch", watched)
    relearnt = Settings(kurtosis_threshold=threshold)
    settle(analysis, EnhanceRequest({MAIN: relearnt}))
    fresh = bssgui.enhance(mixture, RATE, kurtosis_threshold=threshold)
    expected = fresh.audio[50 * RATE : 52 * RATE]
    ((sound, blocks),) = drafts
    assert {shown.settings for shown in blocks} == {relearnt}
    assert si_sdr(sound, expected) > likeness_db
    assert np.allclose(analysis.sound("output", 50, 2)[0], expected, atol=1e-5)
    scores = [shown.block.score for shown in analysis.blocks(MAIN, 0, 99)]
    assert scores == pytest.approx([block.score for block in fresh.blocks], abs=1e-3)


def test_a_pin_that_cannot_run_is_not_matched(analyse, streams):
    request = EnhanceRequest({MAIN: Settings(), "A": Settings("gated")}, match_loudness_to="A")
    analysis, session = analyse([streams[0][:RATE]], replace(request, lanes={MAIN: Settings()}))
    session.loop = 0.0, 1.0
    assert np.any(heard(analysis, session, "output", 0)) and not analysis.failed


def test_a_view_is_drafted_in_parts_only_where_that_is_sooner():
    settings = Settings()
    exact = SegmentedRun(make_splitter(settings, RATE, Microphones((0,)), 1)[0], None, 3600, {})

    def plan(wanted):
        return [(run.is_draft, own) for run, own in Drafts(2).plan(exact, settings, wanted)]

    assert plan([0, 1, 2]) == [(False, [0, 1, 2])]
    assert plan([1, 2, 3, 4, 5, 6]) == [(False, [1, 2, 3]), (True, [4, 5, 6])]
    assert plan([902, 900, 901, 903, 0]) == [(True, [900, 901]), (True, [902, 903])]
