"""The speech network, run by ONNX Runtime. `training/model.py` defines it."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

WEIGHTS = Path(__file__).with_name("speech.onnx")
N_FACTS = 3


@lru_cache(maxsize=4)
def session(weights: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # More threads would spin between these short calls and compete with the audio.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(weights.read_bytes(), options, ["CPUExecutionProvider"])


class Network:
    """Holds the network's memory. Copies share the weights."""

    def __init__(self, n_channels: int, low_delay: bool, weights: Path = WEIGHTS) -> None:
        self.facts = np.array([[n_channels == 1, 1 / n_channels, low_delay]], np.float32)
        self._weights = weights
        states = session(weights).get_inputs()[2:]
        self._states = {state.name: np.zeros(state.shape, np.float32) for state in states}

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """`(n_frames, N_BANDS, N_PARTS)`: the mask, then each other part's gain against it."""
        inputs = {"features": features[:, None], "facts": self.facts, **self._states}
        gains, _, *states = session(self._weights).run(None, inputs)
        self._states = dict(zip(self._states, states, strict=True))
        return gains[:, 0]
