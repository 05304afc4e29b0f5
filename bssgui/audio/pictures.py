"""Reading PNG and JPEG pictures, and writing PNG."""

import struct
import zlib
from io import BytesIO
from pathlib import Path

import numpy as np

from bssgui.audio.output_file import PathLike, atomic_output, mark
from bssgui.core.errors import InputError

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_PIXELS = 50_000_000
_PNG_HEADER_BYTES = 33


def is_picture(path: PathLike) -> bool:
    return Path(path).suffix.lower() in PICTURE_SUFFIXES


def read_picture(path: PathLike) -> np.ndarray:
    """Upright, as a viewer shows it: uint8 `(height, width[, 3])`, or uint16 for 16-bit grey."""
    from PIL import Image, ImageOps

    too_large = InputError(f"{path} is larger than the limit of {MAX_PIXELS:,} pixels.")
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise too_large
            image = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or not a PNG or JPEG picture"
        raise InputError(f"Cannot read {path}: {reason[0].lower()}{reason[1:]}.") from None
    if image.mode.startswith("I"):
        return np.asarray(image, np.uint16)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    values = np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))
    return values[..., 0] if values.ndim == 3 and (values == values[..., :1]).all() else values


def shrunk(picture: np.ndarray, side: int, grey_square: bool = False) -> np.ndarray:
    """As uint8 of at most `side` pixels each way, or as its middle square of just that size."""
    from PIL import Image, ImageOps

    image = Image.fromarray((picture >> 8).astype(np.uint8) if picture.itemsize > 1 else picture)
    if grey_square:
        return np.asarray(ImageOps.fit(image.convert("L"), (side, side)))
    image.thumbnail((side, side), Image.Resampling.BOX)
    return np.asarray(image)


def write_picture(path: PathLike, picture: np.ndarray) -> None:
    """`picture` is uint8 `(height, width[, 3])`."""
    from PIL import Image

    Image.fromarray(picture).save(encoded := BytesIO(), "PNG", compress_level=3)
    with atomic_output(path) as temporary:
        temporary.write_bytes(marked_png(encoded.getvalue()))


def marked_png(data: bytes) -> bytes:
    """A PNG's text has a checksum, so the size cannot be filled in afterwards."""
    name = b"tEXtComment\0"
    chunk = name + mark(len(data) + len(name) + len(mark()) + 8).encode()
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data[:_PNG_HEADER_BYTES] + framed + data[_PNG_HEADER_BYTES:]
