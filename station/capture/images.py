"""Image files to upright 8-bit pixels."""

import io
import math
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageFile, ImageOps

from station.errors import InputError
from station.support.arrays import Image
from station.support.language import tr

# What cameras sell as 64 megapixels is a little more.
MAX_PIXELS = 70_000_000
# Pillow starts other programs for these, or knows them only by their header.
_NEVER_OPENED = ("EPS", "WMF", "IPTC", "BUFR", "GRIB", "HDF5", "MPEG", "HEIF")
# So large a share of the pixels may be hot, and is not allowed to set an image's range.
_HOT_SHARE = 0.001
_HEIC_STARTS = (b"ftypheic", b"ftypheix", b"ftypmif1", b"ftyphevc", b"ftypmsf1")

# Pillow warns of odd metadata and of large images, which have a limit of their own here.
warnings.filterwarnings("ignore", module=r"PIL\.")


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
    too_large = tr("{path} has more than {most} megapixels. Save a smaller copy.", path=path, most=MAX_PIXELS // 10**6)
    try:
        with _opened(path) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise InputError(too_large)
            if picture.format == "PNG":
                # This finds a cut or a damaged byte without the seconds that unpacking a large file takes.
                with _opened(path) as copy:
                    copy.verify()
            if picture.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in picture.tile):
                return _deep_colour(path)
            ImageOps.exif_transpose(picture, in_place=True)
            if picture.mode.startswith(("I", "F")):
                return _eight_bits(np.asarray(picture))
            return np.array(picture.convert("L" if picture.mode in ("1", "L", "LA") else "RGB"))
    except PIL.Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(tr("{path} is not an image. Give a file such as a JPEG or a PNG.", path=path)) from error
    except InputError:
        raise
    except Exception as error:  # Each of Pillow's decoders has errors of its own for a damaged file.
        cause = getattr(error, "strerror", None) or tr("the file is damaged or cut short")
        raise InputError(
            tr("Cannot read {path}: {cause}. Check the file and its path.", path=path, cause=cause)
        ) from error


@cache
def suffixes() -> tuple[str, ...]:
    """The usual endings of the files that can be read. A file is read whatever its ending."""
    known = PIL.Image.registered_extensions()
    return (*sorted(suffix for suffix, kind in known.items() if kind in _formats()), ".heic", ".heif")


def is_image(path: Path) -> bool:
    """By its ending or its first bytes. It may still be damaged."""
    try:
        if path.suffix.lower() not in suffixes():
            _opened(path).close()
    except (InputError, PIL.Image.DecompressionBombError):
        return True
    except Exception:
        return False
    return True


@cache
def _formats() -> tuple[str, ...]:
    PIL.Image.init()
    return tuple(kind for kind in PIL.Image.ID if kind not in _NEVER_OPENED)


def _opened(path: Path) -> ImageFile.ImageFile:
    with path.open("rb") as file:
        heic = file.read(12)[4:] in _HEIC_STARTS
    if not heic:
        return PIL.Image.open(path, formats=_formats())
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise InputError(
            tr(
                "{path} is a HEIC image. Save it as JPEG, or install the station's heic extra: pip install '.[heic]'",
                path=path,
            )
        ) from None
    register_heif_opener()
    return PIL.Image.open(path, formats=["HEIF"])


def _deep_colour(path: Path) -> Image:
    """Pillow keeps only the high byte of 16-bit colour, which leaves next to nothing of 10- or 12-bit values."""
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if values is None:
        raise ValueError(path)
    return cv2.cvtColor(_eight_bits(values), cv2.COLOR_BGR2RGB)


def _eight_bits(values: Image) -> Image:
    """Cameras put 10 or 12 bits in 16-bit files, and floats run to 1 or further, so the range comes from the values."""
    fractional = values.dtype.kind == "f"
    values = np.nan_to_num(values, posinf=0).clip(0) if fractional else values.clip(0)
    top = np.quantile(values, 1 - _HOT_SHARE, method="lower").item()
    if fractional and 0 < top <= 2:
        levels = (values * (255 / 2 ** math.ceil(math.log2(top)))).round()
    else:
        levels = values // 2 ** max(0, int(top).bit_length() - 8)
    return levels.clip(0, 255).astype(np.uint8)


def images_in(folder: Path) -> list[Path]:
    """Also those of its subfolders, in order of name, without hidden files."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes() and path.is_file())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def to_png(image: Image) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def from_png(data: bytes) -> Image:
    return np.array(PIL.Image.open(io.BytesIO(data), formats=["PNG"]))
