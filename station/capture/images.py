"""Image files and ISO records to upright 8-bit pixels, and back."""

import io
import math
import warnings
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageFile, ImageOps

from station.capture import iso
from station.domain.traits import Trait, in_words
from station.errors import InputError
from station.support import clock
from station.support.arrays import Image
from station.support.language import tr

# What cameras sell as 64 megapixels is a little more.
MAX_PIXELS = 70_000_000
# Pillow starts other programs for these, or knows them only by their header.
_NEVER_OPENED = ("EPS", "WMF", "IPTC", "BUFR", "GRIB", "HDF5", "MPEG", "HEIF")
# So large a share of the pixels may be hot, and is not allowed to set an image's range.
_HOT_SHARE = 0.001
_HEIC_STARTS = (b"ftypheic", b"ftypheix", b"ftypmif1", b"ftyphevc", b"ftypmsf1")
# What records and devices hold.
_EMBEDDED_FORMATS = ("JPEG", "JPEG2000", "PNG")

# Pillow warns of odd metadata and of large images, which have a limit of their own here.
warnings.filterwarnings("ignore", module=r"PIL\.")


def as_image(source: object, trait: Trait | None = None) -> Image:
    """The pixels of a file, or the array itself once checked."""
    if isinstance(source, str | Path):
        return read_image(Path(source), trait)
    if (
        isinstance(source, np.ndarray)
        and source.dtype == np.uint8
        and source.ndim >= 2
        and source.shape[2:] in ((), (3,))
        and 0 < source.shape[0] * source.shape[1] <= MAX_PIXELS
    ):
        return np.ascontiguousarray(source)
    raise InputError("An image must be a path, or a uint8 array of height × width (grey) or × 3 (RGB).")


def read_image(path: Path, trait: Trait | None = None) -> Image:
    """Grey or RGB pixels, turned as the file's EXIF orientation says. The content decides the format.

    Of an ISO record it is the first image of `trait`, or with None the first of all.
    """
    record = _record_in(path)
    return record_image(record, trait, path) if record else decode(path, path)


def traits_in(path: Path) -> dict[Trait, Image]:
    """What a record says that it holds. A plain image says nothing, nor does an eye without a side."""
    record = _record_in(path)
    held = iso.parse_record(record, path) if record else []
    firsts = {one.trait: one for one in reversed(held)}
    return {trait: _pixels(firsts[trait], path) for trait in Trait if trait in firsts}


def record_image(record: bytes, trait: Trait | None, name: object) -> Image:
    """Refuses a record of another trait or of the other side. `name` is what messages call it."""
    held = iso.parse_record(record, name)
    if fitting := [one for one in held if trait in (None, one.trait)]:
        return _pixels(fitting[0], name)
    named = [one.trait for one in held if one.trait]
    if named or trait is Trait.FACE:
        message = tr(
            "{path} is a record of the {held}, but is given as the {wanted}. Give it as what it shows.",
            path=name,
            held=in_words(named) if named else tr("iris"),
            wanted=trait and trait.label,
        )
        raise InputError(message, "wrong_trait")
    if len(held) > 1:
        raise InputError(tr("{path} holds several eyes without their sides. Save each eye on its own.", path=name))
    return _pixels(held[0], name)


def face_record(image: Image, taken: datetime | None = None) -> bytes:
    """An ISO/IEC 19794-5:2011 record of the basic type, without loss. It is dated now unless `taken` is given."""
    return iso.build_record(Trait.FACE, to_png(image), image.shape, taken or clock.now())


def iris_record(image: Image, trait: Trait, taken: datetime | None = None) -> bytes:
    """An ISO/IEC 19794-6:2011 record of one eye, in grey. It is dated now unless `taken` is given."""
    if trait is Trait.FACE:
        raise InputError("An iris record is of the left eye or the right eye.")
    grey = np.asarray(PIL.Image.fromarray(image).convert("L"))
    return iso.build_record(trait, to_png(grey), grey.shape, taken or clock.now())


def _record_in(path: Path) -> bytes | None:
    """Only so much of the file as shows that it is too long. None if it is no record."""
    try:
        with path.open("rb") as file:
            mark = file.read(len(iso.FACE_MARK))
            return mark + file.read(iso.MAX_RECORD_BYTES) if mark in iso.MARKS else None
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error


def _pixels(image: iso.Representation, name: object) -> Image:
    if image.raw_shape is None:
        pixels = decode(image.data, name)
    else:
        value = np.dtype(">u2" if image.raw_depth > 8 * image.raw_shape[2] else "u1")
        if not image.data or len(image.data) != math.prod(image.raw_shape) * value.itemsize:
            raise _unreadable(name)
        values = np.frombuffer(image.data, value).reshape(image.raw_shape)
        pixels = _eight_bits(values[..., 0] if image.raw_shape[2] == 1 else values)
    return pixels[:: -1 if image.upside_down else 1, :: -1 if image.mirrored else 1].copy()


def decode(source: Path | bytes, name: object) -> Image:
    """The pixels of a plain image. `name` is what messages call it."""
    too_large = tr("{path} has more than {most} megapixels. Save a smaller copy.", path=name, most=MAX_PIXELS // 10**6)
    try:
        with _opened(source) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise InputError(too_large)
            if picture.format == "PNG":
                # This finds a cut or a damaged byte without the seconds that unpacking a large file takes.
                with _opened(source) as copy:
                    copy.verify()
            if picture.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in picture.tile):
                return _deep_colour(source)
            ImageOps.exif_transpose(picture, in_place=True)
            if picture.mode.startswith(("I", "F")):
                return _eight_bits(np.asarray(picture))
            return np.array(picture.convert("L" if picture.mode in ("1", "L", "LA") else "RGB"))
    except PIL.Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(tr("{path} is not an image. Give a file such as a JPEG or a PNG.", path=name)) from error
    except InputError:
        raise
    except Exception as error:  # Each of Pillow's decoders has errors of its own for a damaged file.
        raise _unreadable(name, error) from error


def _unreadable(name: object, error: Exception | None = None) -> InputError:
    cause = getattr(error, "strerror", None) or tr("the file is damaged or cut short")
    return InputError(tr("Cannot read {path}: {cause}. Check the file and its path.", path=name, cause=cause))


@cache
def suffixes() -> tuple[str, ...]:
    """The usual endings of the files that can be read. A file is read whatever its ending."""
    known = PIL.Image.registered_extensions()
    return (*sorted(suffix for suffix, kind in known.items() if kind in _formats()), ".heic", ".heif", ".iso")


def is_image(path: Path) -> bool:
    """By its ending or its first bytes. It may still be damaged."""
    try:
        if path.suffix.lower() not in suffixes() and not _start(path).startswith(iso.MARKS):
            _opened(path).close()
    except InputError, PIL.Image.DecompressionBombError:
        return True
    except Exception:
        return False
    return True


@cache
def _formats() -> tuple[str, ...]:
    PIL.Image.init()
    return tuple(kind for kind in PIL.Image.ID if kind not in _NEVER_OPENED)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(12)


def _opened(source: Path | bytes) -> ImageFile.ImageFile:
    if isinstance(source, bytes):
        return PIL.Image.open(io.BytesIO(source), formats=_EMBEDDED_FORMATS)
    if _start(source)[4:] not in _HEIC_STARTS:
        return PIL.Image.open(source, formats=_formats())
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise InputError(
            tr(
                "{path} is a HEIC image. Save it as JPEG, or install the heic extra (`pip install '.[heic]'`).",
                path=source,
            )
        ) from None
    register_heif_opener()
    return PIL.Image.open(source, formats=["HEIF"])


def _deep_colour(source: Path | bytes) -> Image:
    """Pillow keeps only the high byte of 16-bit colour, which leaves next to nothing of 10- or 12-bit values."""
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    data = source if isinstance(source, bytes) else source.read_bytes()
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if values is None:
        raise ValueError("OpenCV cannot decode it")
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
