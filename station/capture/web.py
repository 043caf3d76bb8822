"""HTTP as network cameras and scanners speak it."""

import logging
from collections.abc import Iterable, Iterator

import httpx2

from station.errors import CaptureError
from station.support.language import tr

MAX_JPEG_BYTES = 20_000_000
_JPEG_START, _JPEG_END, _START_OF_SCAN = b"\xff\xd8\xff", b"\xff\xd9", 0xDA

# It logs each address in full, and some cameras take their password in the query.
logging.getLogger("httpx2").setLevel(logging.WARNING)


def direct_client(seconds: float, to_connect: float | None = None) -> httpx2.Client:
    """It uses no proxy and follows no redirection, so pictures come only from the address that was given."""
    timeout = httpx2.Timeout(seconds, connect=to_connect or seconds)
    return httpx2.Client(trust_env=False, timeout=timeout, headers={"Accept-Encoding": "identity"})


def jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The pictures of an MJPEG stream, found by their own markers: devices differ in what they put between them."""
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        while (start := pending.find(_JPEG_START)) >= 0 and (end := _end_of_jpeg(pending, start)):
            yield bytes(pending[start:end])
            del pending[:end]
        if len(pending) > MAX_JPEG_BYTES:
            raise CaptureError(tr("The device sends no JPEG pictures, or too large ones. Check its settings."))


def _end_of_jpeg(data: bytearray, start: int) -> int | None:
    """The segments before the scan are stepped over, since one may hold a thumbnail with an end of its own."""
    place = start + 2
    while place + 4 <= len(data) and data[place] == 0xFF and data[place + 1] != _START_OF_SCAN:
        is_padding = data[place + 1] == 0xFF
        place += 1 if is_padding else 2 + int.from_bytes(data[place + 2 : place + 4])
    end = data.find(_JPEG_END, place)
    return end + len(_JPEG_END) if end >= 0 else None
