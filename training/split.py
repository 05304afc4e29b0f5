"""Which of the corpus's files training never hears, so that benchmarks may use them."""

import re
import zlib
from pathlib import Path

MUSIC = re.compile(r"^music-|macleod|hungarian|trumpet|_music|jazz|piano|cinematic")


def is_held_out(path: Path) -> bool:
    """A tenth of the speakers and clips, and a fifth of the music, which is scarce."""
    return zlib.crc32(path.stem.encode()) % (5 if MUSIC.search(path.stem) else 10) == 0
