"""Separation in hiss and echo, counting, directions, and how soon a newcomer is separated."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from nara_wpe import utils as nara
from nara_wpe.wpe import wpe
from pyroomacoustics import bss
from scipy.optimize import linear_sum_assignment

import bssgui
from benchmarks.bearings import RECORDED_DEGREES
from benchmarks.paper import print_table
from benchmarks.real_parties import BOARD, Parties
from benchmarks.separation import ours, peer, score
from benchmarks.timing import least_seconds
from benchmarks.wide_pairs import RATE, Party
from bssgui.audio.files import read_audio
from bssgui.core.separate.echo import without_echo
from bssgui.core.separate.scoring import sdr_gains
from bssgui.runtime.separate.api import warm_up


def mean_gain(separate, parties: list[Party], start: float = 0) -> float:
    return float(np.mean([score(separate, party, start)[0] for party in parties]))


def hiss_rows(parties: Parties) -> Iterator[list]:
    """A peer that makes a track for each microphone is scored on its best two."""

    def all_tracks(unmix, n_fft: int, audio: np.ndarray, sources: int) -> np.ndarray:
        return peer(unmix, n_fft, 50, audio, audio.shape[1])

    methods = {"refined": ours, "refined, cleaned": partial(ours, enhance=True)}
    for name, unmix in ("AuxIVA", bss.auxiva), ("ILRMA", bss.ilrma), ("FastMNMF2", bss.fastmnmf2):
        for n_fft in 1024, 2048:
            methods[f"pyroomacoustics {name}, FFT {n_fft}"] = partial(all_tracks, unmix, n_fft)
    boards, pairs = list(parties.in_hiss(9)), list(parties.in_hiss(6, BOARD[::2]))
    for name, separate in methods.items():
        gains = np.reshape([score(separate, party)[0] for party in boards], (-1, 3))
        yield [name, *gains.mean(axis=0), gains.mean(), mean_gain(separate, pairs)]


def nara_wpe(audio: np.ndarray) -> np.ndarray:
    spectra = wpe(nara.stft(audio.T, 1024, 256).transpose(2, 0, 1), 14, 3, 2)
    return nara.istft(spectra.transpose(1, 2, 0), 1024, 256).T[: len(audio)]


def echo_rows(parties: Parties) -> Iterator[list]:
    for n_channels, snr_db in (2, 40), (4, 40), (2, 12):
        rooms = list(parties.in_echo(n_channels, snr_db=snr_db))
        audio = rooms[0].mixture
        own = least_seconds(partial(without_echo, audio, RATE, lambda _: None))
        yield [
            n_channels,
            snr_db,
            mean_gain(ours, rooms),
            mean_gain(partial(ours, dereverb=True), rooms),
            mean_gain(lambda audio, sources: ours(nara_wpe(audio), sources), rooms),
            *(mean_gain(partial(ours, online=True, dereverb=x), rooms, 0.5) for x in (False, True)),
            least_seconds(partial(nara_wpe, audio)) / own,
        ]


def count_rows(parties: Parties, recordings: Path) -> Iterator[list]:
    def recorded(pattern: str) -> list[tuple[np.ndarray, int]]:
        paths = sorted((recordings / "arrays").glob(pattern))
        return [(read_audio(path)[0], int(path.stem.split("-")[1][0])) for path in paths]

    scenes = [(party.mixture, party.talkers.shape[1]) for party in parties.uncounted(64)]
    groups = {
        "Simulated rooms, in hiss": scenes[:16] + scenes[32:48],
        "Measured room, in recorded noise": scenes[16:32] + scenes[48:],
        "ReSpeaker recordings in hiss": recorded("*cm.flac"),
        "Other ReSpeaker recordings": recorded("*[!m].flac"),
    }
    for name, group in groups.items():
        row = [name, len(group)]
        for online in False, True:
            errors = np.array([ours(x, "auto", online=online).shape[1] - n for x, n in group])
            row.append(f"{sum(errors == 0)} ({sum(errors < 0)} low, {sum(errors > 0)} high)")
        yield row


def direction_errors(recordings: Path) -> list[float]:
    errors = []
    for path in sorted((recordings / "arrays").glob("*cm.flac")):
        count = int(path.stem.split("-")[1][0])
        sources = count if count > 1 else "auto"
        found = bssgui.separate(read_audio(path)[0], RATE, sources, array=BOARD[:, :2]).directions
        gaps = np.subtract.outer(RECORDED_DEGREES[:count], found)
        gaps = np.nan_to_num(abs((gaps + 180) % 360 - 180), nan=180)
        errors += gaps[linear_sum_assignment(gaps)].tolist()
    return errors


def newcomer_rows(parties: Parties) -> Iterator[list]:
    """The gain of the one who has come or moved, in stretches after their first word."""
    for name, moves in ("Joins another talker", False), ("Changes seat", True):
        for n_channels in 2, 4:
            gains = []
            for party, first_word in parties.newcomers(n_channels, moves):
                tracks = ours(party.mixture, 2, online=True)
                starts = (round((first_word + wait) * RATE) for wait in (1, 2, 4))
                parts = [slice(start, start + 2 * RATE) for start in starts]
                found = (sdr_gains(tracks[x], party.talkers[x], party.mixture[x, 0]) for x in parts)
                gains.append([sum(s[2] for s in each if s and s[0] == 1) for each in found])
            yield [name, n_channels, *np.mean(gains, axis=0)]


def main() -> None:
    recordings, corpus = (Path(os.environ[f"BSSGUI_{each}"]) for each in ("RECORDINGS", "CORPUS"))
    parties = Parties(recordings, corpus)
    warm_up()
    print_table(
        "Echo: SDR gain in dB against the first 50 ms, in the measured room",
        [
            "Microphones", "SNR (dB)", "Plain", "dereverb", "After nara_wpe", "Online",
            "Online, dereverb", "× nara_wpe's speed",
        ],
        echo_rows(parties),
    )  # fmt: skip
    print_table(
        "Counting: scenes that are right",
        ["Scenes", "Of", "As a whole", "Online, at the end"],
        count_rows(parties, recordings),
    )
    errors = direction_errors(recordings)
    print_table(
        "Directions in the ReSpeaker recordings: error in degrees",
        ["Talkers", "Median", "Worst"],
        [[len(errors), np.median(errors), max(errors)]],
    )
    print_table(
        "A newcomer's SDR gain in dB, online, while the other talks on",
        ["Who", "Microphones", "1 to 3 s", "2 to 4 s", "4 to 6 s"],
        newcomer_rows(parties),
    )
    print_table(
        "Hiss: SDR gain in dB on 5 s, talkers 45° apart",
        ["Method", "5 dB SNR", "10 dB", "15 dB", "Mean, 4 microphones", "Mean, 2 microphones"],
        hiss_rows(parties),
    )


if __name__ == "__main__":
    main()
