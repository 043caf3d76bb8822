"""A camera that serves MJPEG over HTTP."""

from collections.abc import Generator

import httpx2

from station.capture.images import decode
from station.capture.network.address import Address
from station.capture.web import direct_client, jpegs
from station.errors import CaptureError, InputError
from station.support.arrays import Image
from station.support.language import tr

ANSWER_SECONDS = 5.0


class MjpegCamera:
    def __init__(self, address: Address) -> None:
        self._address, self._pictures = address, _pictures(address)

    def read(self) -> Image | None:
        try:
            return decode(next(self._pictures), self._address.public)
        except InputError:
            return None
        except httpx2.HTTPError, httpx2.InvalidURL, StopIteration:
            # Not chained: the library's errors hold the whole address.
            message = tr(
                "{camera} cannot be reached, or has stopped. Check its address, its cable and, for https, its "
                "certificate.",
                camera=self._address.public,
            )
            raise CaptureError(message) from None

    def close(self) -> None:
        self._pictures.close()


def _pictures(address: Address) -> Generator[bytes]:
    with direct_client(ANSWER_SECONDS) as client:
        request = client.build_request("GET", address.public + address.path)
        response = client.send(request, stream=True)
        if response.status_code == httpx2.codes.UNAUTHORIZED and (address.user or address.password):
            response.close()
            by_digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
            account = (httpx2.DigestAuth if by_digest else httpx2.BasicAuth)(address.user, address.password)
            response = client.send(request, stream=True, auth=account)
        if response.status_code in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
            raise CaptureError(
                tr("{camera} refuses the user name or the password. Enter the camera again.", camera=address.public)
            )
        if not (response.is_success and response.headers.get("Content-Type", "").lower().startswith("multipart/")):
            raise CaptureError(
                tr("{camera} has no MJPEG stream at that address. Look it up in its manual.", camera=address.public)
            )
        yield from jpegs(response.iter_raw())
