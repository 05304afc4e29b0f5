"""The buffer between audio that arrives on one clock and a device that plays on another."""

import numpy as np

CEILING = 0.9  # The limiter's highest output.
RELEASE = 0.2  # Seconds in which the limiter lets go by a factor of e.
RESERVE = 0.024  # Seconds of live audio kept in hand, unless the writer asks for fewer.
# Each dropout raises the reserve by a share of what was asked for, and each review lowers it again.
# One dropout alone is forgiven.
CAUTION_STEP, CAUTION_DECAY, MOST_CAUTION = 0.4, 0.04, 3.0
LEAST_CAUTION = 1 - CAUTION_STEP
PACED = 0.0  # The reserve of audio that is written ahead.
REVIEW = 4.0  # Seconds between corrections of the delay. The first comes eight times sooner.
MAX_LIVE = 0.25  # Seconds of live audio beyond which the buffer skips ahead at once.
MAX_GAP = 0.5  # A longer silence is a pause, not a dropout.


class JitterBuffer:
    """Samples in, limited blocks of `size` out, as `(n, width)`. Every change is faded.

    Live audio is held back so that a reserve is left just before each arrival: it skips or repeats
    a few milliseconds as the clocks drift. A machine on which that is too little earns more. Paced
    audio, whose writer follows `queued`, has no reserve and plays whole.
    """

    def __init__(self, rate: int, size: int, width: int = 1) -> None:
        self.rate, self.size = rate, size
        self.gain = self._last_gain = 1.0  # Before the limiter.
        self.dropouts = 0
        self.grace = 0.0
        """Seconds that the reader can wait while `is_short`. They count towards the reserve."""
        self._asked_reserve, self._caution = 0.0, LEAST_CAUTION
        # Samples before the cursor have been played, and are kept for fades and repeats.
        self._history = size + round(MOST_CAUTION * RESERVE * rate)
        self._samples = np.zeros((self._history, width), np.float32)
        self._cursor = self._history
        self._playing = False
        self._tail: np.ndarray | None = None  # What to fade out during the next block.
        self._starved = False
        self._n_silent = 0
        self._levels: list[int] = []
        self._until_review = 0.0
        self._fade_in = np.sin(np.linspace(0, np.pi / 2, size, dtype=np.float32))[:, None] ** 2
        self._decay = np.exp(-np.arange(1, size + 1) / (RELEASE * rate))
        self._envelope = 0.0

    @property
    def queued(self) -> float:
        """Seconds waiting to be played."""
        return self._level / self.rate

    @property
    def _level(self) -> int:
        return len(self._samples) - self._cursor

    @property
    def _reserve(self) -> int:
        seconds = self._asked_reserve * max(self._caution, 1) - self.grace
        return max(round(seconds * self.rate), self.size) if self._asked_reserve else 0

    @property
    def is_short(self) -> bool:
        """Whether a `pull` now would break off what is playing."""
        return self._playing and self._level < self.size

    def push(self, samples: np.ndarray, reserve: float = RESERVE) -> None:
        forgotten = max(self._cursor - self._history, 0)  # A repeat has used some history up.
        self._samples = np.concatenate([self._samples[forgotten:], samples])
        self._cursor -= forgotten
        self._asked_reserve = reserve
        if reserve and self.queued > MAX_LIVE:
            self.dropouts += self._playing
            self._jump(self._level - 2 * self.size - self._reserve)

    def clear(self) -> None:
        self._jump(self._level)
        self._starved = False

    def pull(self) -> np.ndarray:
        """The next block, which is silence if too little has arrived."""
        needed = self.size + (0 if self._playing else self._reserve)
        if not self._playing:
            self._until_review = REVIEW / 8
        elif self._reserve:
            self._follow_clock()
        block = np.zeros((self.size, self._samples.shape[1]), np.float32)
        if self._level >= needed:
            block += self._samples[self._cursor : self._cursor + self.size]
            self._cursor += self.size
            if not self._playing:
                block *= self._fade_in
            self.dropouts += self._starved
            self._playing, self._starved, self._n_silent = True, False, 0
        elif self._playing:
            self._jump(0)
            self._starved = True
            if self._reserve:
                self._caution = min(self._caution + CAUTION_STEP, MOST_CAUTION)
        else:
            self._n_silent += self.size
            if self._n_silent > MAX_GAP * self.rate:
                self._n_silent = 0
                self.clear()
        if self._tail is not None:
            block += self._tail * (1 - self._fade_in)
            self._tail = None
        block *= self._last_gain + (self.gain - self._last_gain) * self._fade_in
        self._last_gain = self.gain
        return self._limit(block)

    def _follow_clock(self) -> None:
        self._levels.append(self._level - self.size)
        if len(self._levels) * self.size >= self._until_review * self.rate:
            self._until_review = REVIEW
            self._caution = max(self._caution - CAUTION_DECAY, LEAST_CAUTION)
            # Not the very lowest level: a single late arrival is what the reserve is for.
            lowest = np.sort(self._levels)[: len(self._levels) // 10 + 1]
            surplus = round(lowest.mean()) - self._reserve
            self._levels.clear()
            if abs(surplus) > 0.75 * self.size:
                self._jump(min(max(surplus, self.size - self._cursor), self._level - self.size))

    def _jump(self, n_samples: int) -> None:
        """Move the cursor, fading from what would have followed into what does."""
        if self._playing:
            ahead = self._samples[self._cursor - self.size : self._cursor + self.size]
            # Where nothing follows, the last samples played backwards continue without a step.
            self._tail = np.concatenate([ahead, ahead[::-1]])[self.size : 2 * self.size]
        self._cursor += n_samples
        self._playing = False
        self._levels.clear()

    def _limit(self, block: np.ndarray) -> np.ndarray:
        levels = np.abs(block).max(axis=1)
        peaks = np.maximum.accumulate(np.maximum(levels / self._decay, self._envelope))
        envelope = peaks * self._decay
        self._envelope = envelope[-1] if envelope[-1] > CEILING else 0.0
        return (block * (CEILING / np.maximum(envelope, CEILING))[:, None]).astype(np.float32)
