"""A sealed pass as text that a keyboard scanner can type and as a QR code, and back from text, frames and files.

The text is base32hex (RFC 4648), which QR codes pack tightly. It has no punctuation and no W to Z, which keyboard
layouts move about, and its case does not matter. ZXing and PDFium are imported where they are used, so that a desk
without passes never loads them.
"""

import base64
import re
import threading
import unicodedata
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from station.capture.images import read_image
from station.errors import InputError
from station.support.arrays import Image
from station.support.language import tr

PREFIX = "PASS"
# No QR code holds more characters than this.
MAX_TYPED = 7089
MAX_PAGES = 10
# Some scanners first type "]Q1" or the like, to name the kind of code.
_TYPED = re.compile(rf"(?:\]Q\d)?{PREFIX}([0-9A-V]+)")
# A soft frame is often read once it is sharpened and enlarged. Above this size the code has pixels enough.
_ENLARGED_UP_TO = 1920 * 1080
_SHARPENING = 3
_PAGE_PIXELS = 2000
# PDFium must not be called from two threads at once.
_PDFIUM = threading.Lock()


def to_text(box: bytes) -> str:
    return PREFIX + base64.b32hexencode(box).decode().rstrip("=")


def to_picture(box: bytes) -> Image:
    """One grey pixel for each module, with the quiet zone. More error correction would be too fine for a webcam."""
    import zxingcpp

    code = zxingcpp.create_barcode(to_text(box), zxingcpp.BarcodeFormat.QRCode, ec_level="L")
    return np.array(code.to_image())


def from_text(typed: str) -> bytes:
    """In either case, and whatever spaces, line ends and control characters a scanner adds."""
    if box := _decoded(typed):
        return box
    raise InputError(
        tr("That is not a whole pass. Scan it again, and check the scanner's keyboard layout."), "pass_unreadable"
    )


def from_frame(frame: Image) -> bytes | None:
    """The pass that a grey or RGB picture shows, if any. Other QR codes are ignored, and two passes are refused."""
    return _only(_passes_in(frame))


def from_file(path: Path) -> bytes:
    """The pass in an image or a PDF. The content decides the format."""
    pictures = _pages(path) if _is_pdf(path) else [read_image(path)]
    if box := _only({box for picture in pictures for box in _passes_in(picture)}):
        return box
    raise InputError(
        tr("{path} shows no pass that can be read. Give a sharp picture of the whole code.", path=path),
        "pass_unreadable",
    )


def _decoded(typed: str) -> bytes | None:
    if len(typed) > MAX_TYPED:
        return None
    letters = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", typed))).replace(" ", "").upper()
    if match := _TYPED.fullmatch(letters):
        with suppress(ValueError):
            box = base64.b32hexdecode(match[1] + "=" * (-len(match[1]) % 8))
            # The last letter has spare bits, in which a change would otherwise go unnoticed.
            return box if to_text(box) == PREFIX + match[1] else None
    return None


def _passes_in(picture: Image) -> set[bytes]:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture
    found = _read(grey)
    if not found and grey.size <= _ENLARGED_UP_TO:
        sharpened = cv2.addWeighted(grey, 1 + _SHARPENING, cv2.GaussianBlur(grey, (0, 0), 1), -_SHARPENING, 0)
        return _read(cv2.resize(sharpened, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC))
    return found


def _read(grey: Image) -> set[bytes]:
    import zxingcpp

    codes = zxingcpp.read_barcodes(grey, zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode))
    return {box for code in codes if (box := _decoded(code.text))}


def _only(boxes: set[bytes]) -> bytes | None:
    if len(boxes) > 1:
        raise InputError(
            tr("There are {count} passes to be seen. Show one at a time.", count=len(boxes)), "several_passes"
        )
    return next(iter(boxes), None)


def _is_pdf(path: Path) -> bool:
    """A file that cannot be opened is left to `read_image`, which says why."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(5) == b"%PDF-"
    return False


def _pages(path: Path) -> list[Image]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        with _PDFIUM, pypdfium2.PdfDocument(path) as document:
            if len(document) > MAX_PAGES:
                raise InputError(
                    tr("{path} has more than {most} pages. Give the badge's page alone.", path=path, most=MAX_PAGES)
                )
            drawn = (page.render(_PAGE_PIXELS / max(page.get_size()), grayscale=True) for page in document)
            return [np.array(bitmap.to_pil().convert("L")) for bitmap in drawn]
    except (pypdfium2.PdfiumError, ValueError) as error:
        raise InputError(
            tr("Cannot read {path}: the PDF is damaged or needs a password. Give another copy.", path=path)
        ) from error
