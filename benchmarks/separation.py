"""Separation of talkers beside pyroomacoustics and ssspy: quality and speed."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pyroomacoustics import bss, hann
from pyroomacoustics.transform import stft
from ssspy.bss.ilrma import GaussILRMA
from ssspy.bss.iva import AuxLaplaceIVA

import bssgui
from benchmarks.paper import print_table
from benchmarks.wide_pairs import KINDS, RATE, Party, recorded_pairs, simulated_parties
from bssgui.core.separate.scoring import sdr_gains
from bssgui.runtime.separate.api import warm_up

# Takes the mixture and the number of tracks, and gives `(n_samples, n_tracks)`.
Separate = Callable[[np.ndarray, int], np.ndarray]

COMPARED_KINDS = list(KINDS)[:2]  # ILRMA on all of them would take minutes.
SPEED_SECONDS, SPEED_FFT, SPEED_ITERATIONS = 6, 2048, 30
SPEED_KINDS = (
    "2 talkers, 2 microphones",
    "4 talkers, 4 microphones",
    "2 talkers, 8 microphones",
)


def ours(audio: np.ndarray, sources: int, **options) -> np.ndarray:
    return bssgui.separate(audio, RATE, sources, **options).audio


def in_chunks(audio: np.ndarray, sources: int) -> np.ndarray:
    """Online, 10 ms at a time."""
    separator = bssgui.Separator(RATE, audio.shape[1], sources)
    chunks = np.split(audio, len(audio) * 100 // RATE)
    return np.concatenate([*map(separator.push, chunks), separator.flush()])


def peer(
    unmix: Callable, n_fft: int, iterations: int, audio: np.ndarray, sources: int
) -> np.ndarray:
    """Waveform to waveform, with pyroomacoustics' transform."""
    np.random.seed(0)  # noqa: NPY002 - pyroomacoustics draws its start from the global generator.
    hop, window = n_fft // 4, hann(n_fft)
    spectra = stft.analysis(np.pad(audio, ((0, n_fft), (0, 0))), n_fft, hop, win=window)
    talkers = unmix(spectra, n_src=sources, n_iter=iterations)
    tracks = stft.synthesis(talkers, n_fft, hop, win=stft.compute_synthesis_window(window, hop))
    return tracks[n_fft - hop :][: len(audio)]


def ssspy_auxiva(spectra: np.ndarray, n_src: int, n_iter: int) -> np.ndarray:
    return AuxLaplaceIVA("ISS", record_loss=False)(spectra.T.copy(), n_iter=n_iter).T


def ssspy_ilrma(spectra: np.ndarray, n_src: int, n_iter: int) -> np.ndarray:
    method = GaussILRMA(n_basis=2, record_loss=False, rng=np.random.default_rng(0))
    return method(spectra.T.copy(), n_iter=n_iter).T


def score(
    separate: Separate, party: Party, start: float = 0, sources: int = 0
) -> tuple[float, float]:
    """The mean SDR gain in dB from `start`, a share of the length, and the CPU seconds taken."""
    n_talkers = party.talkers.shape[1]
    before = time.process_time()
    tracks = separate(party.mixture, sources or n_talkers)
    seconds = time.process_time() - before
    part = slice(int(start * len(tracks)), None)
    scores = sdr_gains(tracks[part], party.talkers[part], party.mixture[part, 0])
    return sum(score[2] for score in scores if score) / n_talkers, seconds


def recorded_rows(pairs: list[Party]) -> Iterator[list]:
    methods: dict[str, tuple[Separate, float]] = {
        "refined (default)": (ours, 0),
        "refined, online, second half": (in_chunks, 0.5),
        "auxiva": (partial(ours, method="auxiva", iterations=50), 0),
        "pyroomacoustics AuxIVA": (partial(peer, bss.auxiva, 4096, 50), 0),
        "pyroomacoustics ILRMA": (partial(peer, bss.ilrma, 4096, 50), 0),
        "pyroomacoustics ILRMA, FFT 8192": (partial(peer, bss.ilrma, 8192, 50), 0),
        "pyroomacoustics FastMNMF2": (partial(peer, bss.fastmnmf2, 4096, 50), 0),
        "ssspy ILRMA": (partial(peer, ssspy_ilrma, 4096, 50), 0),
    }
    duration = np.mean([len(pair.mixture) for pair in pairs]) / RATE
    for name, (separate, start) in methods.items():
        gains, seconds = np.array([score(separate, pair, start) for pair in pairs]).T
        yield [name, *gains, gains.mean(), f"{seconds.mean():.2f}", duration / seconds.mean()]


def wide_rows(recordings: Path) -> Iterator[list]:
    def summary(separate: Separate, parties: Iterable[Party], start: float = 0) -> str:
        gains = [score(separate, party, start)[0] for party in parties]
        return f"{np.mean(gains):.1f} ({min(gains):.1f})"

    for label in KINDS:
        parties = list(simulated_parties(recordings, label))
        ilrma = partial(peer, bss.ilrma, 4096, 30)
        yield [
            label,
            len(parties),
            summary(ours, parties),
            summary(partial(ours, online=True), parties, 0.5),
            summary(partial(ours, method="auxiva"), parties),
            summary(ilrma, parties) if label in COMPARED_KINDS else "",
        ]


def speed_rows(recordings: Path) -> Iterator[list]:
    auxiva = partial(ours, method="auxiva", n_fft=SPEED_FFT, iterations=SPEED_ITERATIONS)
    peers = [partial(peer, f, SPEED_FFT, SPEED_ITERATIONS) for f in (bss.auxiva, ssspy_auxiva)]
    for label in SPEED_KINDS:
        whole = next(simulated_parties(recordings, label))
        n_samples, n_channels = SPEED_SECONDS * RATE, whole.mixture.shape[1]
        party = Party(label, whole.mixture[:n_samples], whole.talkers[:n_samples])
        results = [score(separate, party, sources=n_channels) for separate in (auxiva, *peers)]
        yield [
            n_channels,
            *(f"{1000 * seconds:.0f} ms, {gain:.1f} dB" for gain, seconds in results),
            min(results[1][1], results[2][1]) / results[0][1],
            len(whole.mixture) / RATE / score(in_chunks, whole)[1],
        ]


def main() -> None:
    folder = os.environ.get("BSSGUI_RECORDINGS")
    if not folder:
        raise SystemExit("Set BSSGUI_RECORDINGS to the folder of real recordings.")
    recordings = Path(folder)
    pairs = list(recorded_pairs(recordings))
    warm_up()
    print_table(
        "Recorded pairs: SDR gain in dB. AuxIVA and the peers use FFT 4096 and 50 iterations",
        ["Method", *(pair.name for pair in pairs), "Mean", "CPU s", "× real time"],
        recorded_rows(pairs),
    )
    print_table(
        "Held-out simulated rooms: mean SDR gain in dB (and the worst scene's)",
        ["Kind", "Scenes", "refined", "online, second half", "auxiva", "pyroomacoustics ILRMA"],
        wide_rows(recordings),
    )
    print_table(
        f"AuxIVA, a track for each channel: CPU time and SDR gain on {SPEED_SECONDS} s, "
        f"FFT {SPEED_FFT}, {SPEED_ITERATIONS} iterations",
        ["Channels", "bssgui", "pyroomacoustics", "ssspy", "× faster", "Online, × real time"],
        speed_rows(recordings),
    )


if __name__ == "__main__":
    main()
