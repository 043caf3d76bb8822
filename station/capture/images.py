"""Image files to upright 8-bit pixels."""

import io
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps

from station.arrays import Image
from station.errors import InputError

MAX_PIXELS = 64_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "JPEG2000", "PPM")


def as_image(source: object) -> Image:
    """The pixels of a file, or the array itself once checked."""
    if isinstance(source, str | Path):
        return read_image(Path(source))
    if (
        isinstance(source, np.ndarray)
        and source.dtype == np.uint8
        and source.ndim >= 2
        and source.shape[2:] in ((), (3,))
        and 0 < source.shape[0] * source.shape[1] <= MAX_PIXELS
    ):
        return np.ascontiguousarray(source)
    raise InputError("An image must be a path, or a uint8 array of height × width (grey) or × 3 (RGB).")


def read_image(path: Path) -> Image:
    """Grey or RGB pixels, turned as the file's EXIF orientation says. The content decides the format."""
    too_large = f"{path} has more than {MAX_PIXELS // 1_000_000} megapixels. Save a smaller copy."
    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise InputError(too_large)
            ImageOps.exif_transpose(picture, in_place=True)
            return _eight_bits(picture)
    except PIL.Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(f"{path} is not an image. Give a JPEG, PNG, BMP, TIFF, WebP or JPEG 2000 file.") from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "the file is damaged or cut short"
        raise InputError(f"Cannot read {path}: {cause}. Check the file and its path.") from error


def _eight_bits(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith(("I", "F")):
        # Cameras put 10 or 12 bits in 16-bit files, so the range comes from the values.
        values = np.asarray(picture).clip(0).astype(np.uint32)
        return (values >> max(0, int(values.max()).bit_length() - 8)).astype(np.uint8)
    return np.array(picture.convert("L" if picture.mode in ("1", "L", "LA") else "RGB"))


def to_png(image: Image) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def from_png(data: bytes) -> Image:
    return np.array(PIL.Image.open(io.BytesIO(data), formats=["PNG"]))
