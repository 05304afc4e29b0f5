"""Recording a live input and what is made of it, sample for sample in step."""

from pathlib import Path

import numpy as np

from bssgui.audio.recorder import Recorder
from bssgui.core.stage import Alignment
from bssgui.runtime.session.consumers import Consumer


def output_path(raw: Path, consumer: Consumer) -> Path:
    """Where the consumer's output goes when the raw channels are recorded to `raw`."""
    return raw.with_name(f"{raw.stem}-{consumer.product}{raw.suffix}")


class Take:
    """Both files open, or neither. The consumer runs `lag` samples behind the input."""

    def __init__(
        self, raw: Path, rate: int, n_channels: int, consumer: Consumer, lag: int, overwrite: bool
    ) -> None:
        self.consumer = consumer
        self.ending = False
        """Set it to stop the raw channels. The output goes on until it has caught up."""
        self._alignment = Alignment(lag)
        # The raw file comes last: an earlier one of its name could not be made again.
        output = output_path(raw, consumer)
        self.output = Recorder(output, rate, consumer.n_outputs, overwrite, raw=False)
        try:
            self.raw = Recorder(raw, rate, n_channels, overwrite)
        except BaseException:
            self.output.close()
            output.unlink()
            raise

    @property
    def error(self) -> str | None:
        return self.raw.error or self.output.error

    @property
    def is_level(self) -> bool:
        """Whether the output has all that it will get of the raw samples so far."""
        return not self._alignment.owed or self.consumer.failed

    def write_raw(self, chunk: np.ndarray) -> None:
        if not self.ending:
            self.raw.write(chunk)
            self._alignment.owed += len(chunk)

    def write_output(self, output: np.ndarray) -> None:
        self.output.write(self._alignment.deliver(self._alignment.skip(output)))

    def finish(self) -> bool:
        """Whether `close` would now return at once. Live sound cannot wait for a disk."""
        return all([self.raw.finish(), self.output.finish()])

    def close(self) -> None:
        self.raw.close()
        self.output.close()
