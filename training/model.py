"""The speech network, written once, and its export to ONNX."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from bssgui.core.enhance.tracking.bands import BIN_HZ, N_BANDS, N_SINGLE_BINS
from bssgui.core.enhance.tracking.components import N_PARTS, TALKER
from bssgui.core.enhance.tracking.features import N_FEATURES
from bssgui.core.enhance.tracking.network import N_FACTS

GROUP = 8
N_GROUPS = N_BANDS // GROUP
WIDE, NARROW, SUMMARY, CONTEXT, LOCAL, N_PITCHES = 192, 48, 12, 24, 12, 112
_SNR_FEATURES = [1, 7, 13]


def _combs() -> Tensor:
    """`(N_PITCHES, N_SINGLE_BINS)`: the ripple of a voice at each pitch from 70 to 480 Hz."""
    pitches = 70 * (480 / 70) ** torch.linspace(0, 1, N_PITCHES)[:, None]
    harmonic = BIN_HZ * torch.arange(N_SINGLE_BINS) / pitches
    distance = (harmonic - harmonic.round().clamp(min=1)) * pitches
    peaks = torch.exp(-((distance / (16 + 1.2 * harmonic)) ** 2))
    return peaks - peaks.mean(dim=1, keepdim=True)


class SpeechNetwork(nn.Module):
    """One recurrence over the whole spectrum decides what is speech, and at which pitch. A second,
    shared by every group of bands, follows the detail. A last layer sees each band's own features.
    """

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(GROUP * N_FEATURES, NARROW)
        self.place = nn.Parameter(0.1 * torch.randn(N_GROUPS, NARROW))
        self.ripple = nn.Linear(N_FEATURES, 1, bias=False)
        self.to_pitch = nn.Linear(N_SINGLE_BINS, N_PITCHES, bias=False)
        self.summarise = nn.Linear(NARROW, SUMMARY)
        self.gather = nn.Linear(N_GROUPS * SUMMARY + N_PITCHES, WIDE)
        self.facts = nn.Linear(N_FACTS, WIDE, bias=False)
        self.norm = nn.LayerNorm(WIDE)
        self.wide = nn.GRU(WIDE, WIDE)
        self.detect = nn.Linear(WIDE, 1)
        self.scatter = nn.Linear(WIDE, N_GROUPS * CONTEXT)
        self.expect = nn.Linear(WIDE, N_PITCHES)
        self.from_pitch = nn.Linear(N_PITCHES, N_BANDS, bias=False)
        self.join = nn.Linear(NARROW + CONTEXT + GROUP, NARROW)
        self.neighbours = nn.Parameter(0.2 * sum(torch.ones(N_GROUPS - 1).diag(k) for k in (-1, 1)))
        self.narrow = nn.GRU(NARROW, NARROW)
        self.spread = nn.Linear(2 * NARROW, GROUP * LOCAL)
        self.local = nn.Linear(N_FEATURES, LOCAL, bias=False)
        self.decide = nn.Linear(LOCAL, N_PARTS)
        self.mask_only = torch.eye(N_PARTS)[TALKER].repeat(N_BANDS)
        with torch.no_grad():
            self.ripple.weight.zero_()[0, _SNR_FEATURES] = 0.4
            self.to_pitch.weight.copy_(0.5 * _combs())
            self.from_pitch.weight.zero_()[:N_SINGLE_BINS] = 2 * _combs().T

    @staticmethod
    def first_states(batch: int) -> tuple[Tensor, Tensor]:
        return torch.zeros(1, batch, WIDE), torch.zeros(1, batch * N_GROUPS, NARROW)

    def forward(
        self, features: Tensor, facts: Tensor, wide_state: Tensor, narrow_state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`(n_frames, batch, N_BANDS, N_FEATURES)` to gains, with `N_PARTS` in the last axis, the
        log-odds that anybody speaks in each frame, and the next states."""
        # Layers get plain matrices, for which the runtime joins product, bias and ReLU.
        batch = len(facts)
        groups = self.embed(features.reshape(-1, GROUP * N_FEATURES))
        groups = (groups.reshape(-1, N_GROUPS, NARROW) + self.place).relu().reshape(-1, NARROW)
        features = features.reshape(-1, N_FEATURES)
        salience = self.to_pitch(self.ripple(features).reshape(-1, N_BANDS)[:, :N_SINGLE_BINS])
        summary = self.summarise(groups).reshape(-1, N_GROUPS * SUMMARY)
        whole = self.gather(torch.cat([summary, 0.3 * salience.relu()], 1))
        whole = self.norm(whole.reshape(-1, batch, WIDE) + self.facts(facts)).relu()
        remembered, wide_state = self.wide(whole, wide_state)
        whole = (whole + remembered).reshape(-1, WIDE)

        harmonics = self.from_pitch((salience + self.expect(whole)).softmax(1)).reshape(-1, GROUP)
        context = self.scatter(whole).reshape(-1, CONTEXT)
        joined = self.join(torch.cat([groups, context, harmonics], 1)).relu()
        joined = joined.reshape(-1, N_GROUPS, NARROW)
        joined = (joined + self.neighbours @ joined).reshape(-1, batch * N_GROUPS, NARROW)
        remembered, narrow_state = self.narrow(joined, narrow_state)

        bands = self.spread(torch.cat([joined, remembered], 2).reshape(-1, 2 * NARROW))
        bands = torch.addmm(bands.reshape(-1, LOCAL), features, self.local.weight.T).relu()
        odds = self.detect(whole)
        # Doubt that anybody speaks lowers the whole mask.
        doubt = (1 - odds).relu() * self.mask_only
        gains = (self.decide(bands).reshape(-1, N_BANDS * N_PARTS) - doubt).sigmoid()
        gains = gains.reshape(-1, batch, N_BANDS, N_PARTS)
        return gains, odds.reshape(-1, batch), wide_state, narrow_state


def export(network: SpeechNetwork, path: Path) -> None:
    inputs = torch.zeros(8, 1, N_BANDS, N_FEATURES), torch.zeros(1, N_FACTS)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (*inputs, *network.first_states(1)),
            path,
            input_names=["features", "facts", "wide", "narrow"],
            output_names=["gains", "odds", "next_wide", "next_narrow"],
            dynamic_axes={name: {0: "frames"} for name in ("features", "gains", "odds")},
            opset_version=17,
            dynamo=False,  # This exporter keeps each recurrence as one fast operator.
        )
