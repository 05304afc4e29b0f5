"""How the benchmarks time a job."""

import time
from collections.abc import Callable


def least_seconds(job: Callable[[], object], budget: float = 3) -> float:
    """The processor time of the best of five runs, or of as many as fit in `budget` seconds."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < budget:
        start = time.process_time()
        job()
        seconds.append(time.process_time() - start)
    return min(seconds)
