"""How far the output that some gains give lies from the target."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import max_pool1d, softplus

from bssgui.core.enhance.tracking.bands import BIN_HZ, EDGES
from bssgui.core.enhance.tracking.components import N_PARTS, TALKER

_COMPRESSION = 0.3
_WEIGHTS = {"magnitude": 1.2, "phase": 0.3, "snr": 0.028, "envelope": 0.27, "presence": 0.1}
# Noise that is left in a voice is heard more than a faint harmonic that is lost.
_LOST_SPEECH = 0.75
_BEST_SNR = 1e-3
_ENVELOPE_FRAMES, _PAUSE_FRAMES = 24, 4

_THIRD_OCTAVE = np.round(3 * np.log2((BIN_HZ * (EDGES[:-1] + EDGES[1:] - 1.0) / 2 + 1) / 150))
_THIRD_OCTAVES = torch.tensor(_THIRD_OCTAVE[:, None] == np.arange(15), dtype=torch.float32)
# A wide band stands for several bins, though not for as many as it has.
_BAND_WEIGHTS = torch.tensor(np.diff(EDGES) ** 0.42, dtype=torch.float32)


def _envelope_mismatch(output: Tensor, target: Tensor) -> Tensor:
    """One minus the correlation of third-octave envelopes where somebody speaks, much as STOI."""
    heard, wanted = (
        (power @ _THIRD_OCTAVES + 1e-3).sqrt().unfold(0, _ENVELOPE_FRAMES, 8)
        for power in (output, target)
    )
    speaking = wanted.square().mean(dim=(2, 3)) > 0.2
    heard, wanted = (each - each.mean(dim=-1, keepdim=True) for each in (heard, wanted))
    spreads = (heard.square().sum(-1) + 1e-4) * (wanted.square().sum(-1) + 1e-4)
    correlation = (heard * wanted).sum(-1) * spreads.rsqrt()
    return ((1 - correlation).mean(dim=-1) * speaking).mean()


def _presence_error(odds: Tensor, target: Tensor, heard: Tensor) -> Tensor:
    """Cross-entropy in the frames that clearly hold speech, and in those that are far from any."""
    level = target.mean(dim=2)
    speech = level > 0.05
    nothing = max_pool1d(level.T, 2 * _PAUSE_FRAMES + 1, 1, _PAUSE_FRAMES).T < 1e-3
    # A loud note that passes is heard, and lights the talker's lamp.
    loudness = (0.5 + heard.mean(dim=2)).clamp(max=4)
    return softplus(-odds) * speech + softplus(odds) * nothing * loudness


def losses(gains: Tensor, odds: Tensor, factors: Tensor) -> dict[str, Tensor]:
    """The weighted terms. `factors` are `Example.factors`, with a batch axis after the frames."""
    mask, *others = gains.permute(3, 0, 1, 2).contiguous()
    rows = factors.split(list(range(1, N_PARTS + 2)), dim=2)
    output = [
        sum(rows[i][:, :, j] * (others[i - 1] if i else 1) for i in range(j, N_PARTS))
        for j in range(N_PARTS)
    ]
    power = mask * mask * sum(each * each for each in output) + 1e-8
    cross = mask * sum(each * rows[-1][:, :, j] for j, each in enumerate(output))
    target = rows[-1].square().sum(dim=2) + 1e-8

    heard, wanted = (torch.exp(_COMPRESSION / 2 * each.log()) for each in (power, target))
    excess = heard - wanted
    cosine = cross * (power * target).rsqrt()
    # The floors above make a silent target's phase meaningless.
    turned = 2 * heard * wanted * (1 - cosine) * (target > 1e-6)
    terms = {
        "magnitude": (excess.square() * torch.where(excess < 0, _LOST_SPEECH, 1) * _BAND_WEIGHTS),
        "phase": turned * _BAND_WEIGHTS,
        "snr": ((power + target - 2 * cross).mean(dim=(0, 2)) / _BEST_SNR + 1).log(),
        "envelope": _envelope_mismatch(power, target),
        "presence": _presence_error(odds, target, rows[TALKER][:, :, 0].square()),
    }
    return {name: _WEIGHTS[name] * term.mean() for name, term in terms.items()}
