"""The network that polishes separated tracks, its loss, and its export to ONNX."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from bssgui.core.separate.polish import N_FACTS, N_HINTS, N_PARTS, N_PRODUCTS

WIDE, NARROW = 24, 24
_ROWS, _COLUMNS = torch.tril_indices(N_PARTS, N_PARTS)
_IS_POWER = _ROWS == _COLUMNS
_POWERS, _PAIRS = (torch.nonzero(each)[:, 0] for each in (_IS_POWER, ~_IS_POWER))
_N_FEATURES = N_PRODUCTS + N_HINTS + 1
_VOICE_BANDS, _GROUPS, _FULL_BANDS = 72, 6, 96  # Bands up to 3.5 kHz, which every rate has.


class PolishNetwork(nn.Module):
    """One recurrence is shared by all bands. Another tells it what the whole voice is doing."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Conv1d(_N_FEATURES, NARROW, 1)
        self.neighbours = nn.Conv1d(NARROW, NARROW, 5, padding=2, groups=NARROW)
        self.gather = nn.Linear(_GROUPS * NARROW, WIDE)
        self.facts = nn.Linear(N_FACTS, WIDE, bias=False)
        self.wide = nn.GRU(WIDE, WIDE)
        self.scatter = nn.Linear(WIDE, NARROW)
        self.narrow = nn.GRU(NARROW, NARROW)
        self.join = nn.Linear(2 * NARROW, NARROW)
        self.decide = nn.Linear(NARROW, N_PARTS)
        with torch.no_grad():
            self.decide.bias.copy_(torch.tensor([-2, -0.5, -3, -1, -3]))

    def forward(
        self, described: Tensor, facts: Tensor, wide_state: Tensor, narrow_state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`(n_frames, n_tracks, n_figures, n_bands)` to each part's gain, and the next states."""
        _, n_tracks, _, n_bands = described.shape
        described = described.reshape(-1, N_PRODUCTS + N_HINTS, n_bands)
        powers = described.index_select(1, _POWERS) + 1e-5
        sizes = powers.sqrt()
        scales = sizes.index_select(1, _ROWS[_PAIRS]) * sizes.index_select(1, _COLUMNS[_PAIRS])
        mask, levels = described[:, N_PRODUCTS, None], described[:, N_PRODUCTS + 1 :] + 1e-5
        logs = 0.3 * torch.cat([powers, levels], 1).log()
        height = (torch.arange(n_bands) * (2 / _FULL_BANDS) - 1).clamp(max=1).expand_as(mask)
        features = [logs, described.index_select(1, _PAIRS) / scales, 2 * mask - 1, height]
        bands = self.embed(torch.cat(features, 1)).relu()
        bands = bands + self.neighbours(bands)

        groups = nn.functional.avg_pool1d(bands[..., :_VOICE_BANDS], _VOICE_BANDS // _GROUPS)
        whole = self.gather(groups.reshape(-1, _GROUPS * NARROW)).reshape(-1, n_tracks, WIDE)
        whole = (whole + self.facts(facts)).tanh()
        remembered, wide_state = self.wide(whole, wide_state)
        context = self.scatter((whole + remembered).reshape(-1, WIDE))

        bands = (bands.transpose(1, 2) + context[:, None]).reshape(-1, n_tracks * n_bands, NARROW)
        remembered, narrow_state = self.narrow(bands, narrow_state)
        joined = self.join(torch.cat([bands, remembered], 2).reshape(-1, 2 * NARROW)).relu()
        gains = 1.2 * self.decide(joined).sigmoid()
        return gains.reshape(-1, n_tracks, n_bands, N_PARTS), wide_state, narrow_state


def errors(gains: Tensor, described: Tensor, wanted: Tensor) -> Tensor:
    """Each band's squared error. `wanted`: the parts' products with the talker, and its power."""
    gains = gains.transpose(2, 3)
    pairs = gains[:, :, _ROWS] * gains[:, :, _COLUMNS] * (2.0 - _IS_POWER.float())[:, None]
    power = (pairs * described[:, :, :N_PRODUCTS]).sum(2)
    return (power - 2 * (gains * wanted[:, :, :-1]).sum(2) + wanted[:, :, -1]).clamp(min=0)


def loss(gains: Tensor, described: Tensor, wanted: Tensor, levels: Tensor) -> Tensor:
    """The error in dB, as it is and with loud and quiet bands evened out, as the ear hears them."""
    wrong, total = errors(gains, described, wanted), 0
    for weights, share in (levels, 0.7), (levels**0.3, 0.3):
        error, talker, mixture = ((weights * x).sum((0, 2)) for x in (wrong, wanted[:, :, -1], 1))
        # Beyond some depth, a cleaner track or a quieter spare one is worth little.
        floor = 0.002 * talker + 0.0007 * mixture + 1e-20
        total = total + share * 10 * torch.log10((error + floor) / (mixture + 1e-20)).mean()
    return total


def export(network: PolishNetwork, path: Path) -> None:
    inputs = (
        torch.ones(4, 2, N_PRODUCTS + N_HINTS, _FULL_BANDS),
        torch.zeros(1, N_FACTS),
        torch.zeros(1, 2, WIDE),
        torch.zeros(1, 2 * _FULL_BANDS, NARROW),
    )
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            inputs,
            path,
            input_names=["described", "facts", "wide", "narrow"],
            output_names=["gains", "next_wide", "next_narrow"],
            dynamic_axes={
                "described": {0: "frames", 1: "tracks", 3: "bands"},
                "wide": {1: "tracks"},
                "narrow": {1: "all_bands"},
            },
            opset_version=17,
            dynamo=False,  # This exporter keeps each recurrence as one fast operator.
        )
