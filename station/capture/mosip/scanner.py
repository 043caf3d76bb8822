"""A MOSIP scanner as a source of stills: its preview is only painted, and its signed captures are used."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from station.capture.images import decode
from station.capture.mosip import registration, service
from station.capture.mosip.registration import RegistrationCapture, require_trust
from station.capture.mosip.service import MosipDevice
from station.capture.stills import Shot, Show
from station.capture.web import jpegs
from station.domain.traits import Trait
from station.errors import CaptureError, StationError
from station.support.language import tr

# The preview gets this long to start: a service that is capturing already refuses it as busy.
_PREVIEW_HEAD_START_SECONDS = 1.0
_PREVIEW_ENDING_SECONDS = 0.5


class MosipScanner:
    captures_unasked = False

    def __init__(self, scanner_id: str, trusted: Callable[[], Collection[str]]) -> None:
        self._id, self._trusted = scanner_id, trusted
        self._port: int | None = None
        self._both_eyes = True

    def check(self) -> None:
        self._ready()

    def begin(self) -> None:
        self._both_eyes = True

    def capture(self, trait: Trait | None, show: Show) -> None:
        device = self._ready()
        if trait is None or trait not in device.traits:
            raise CaptureError(tr("This scanner cannot capture that trait. Choose another on the Cameras page."))
        # The left eye is asked for first, and the right one then finds its picture waiting.
        both = device.binocular and trait is Trait.LEFT and self._both_eyes
        capture = RegistrationCapture(device, device.traits if both else (trait,))
        started, ended = threading.Event(), threading.Event()
        preview = threading.Thread(
            target=_preview, args=(device, capture, show, started, ended), name="camera preview", daemon=True
        )
        preview.start()
        try:
            started.wait(_PREVIEW_HEAD_START_SECONDS)
            with service.service_client() as client:
                answer = service.call(
                    client, device.port, "RCAPTURE", "capture", capture.request, registration.CAPTURE_SECONDS
                )
        finally:
            ended.set()
            preview.join(_PREVIEW_ENDING_SECONDS)
        images = capture.images(answer, self._trusted())
        # Someone with one eye would never get through a capture of both.
        self._both_eyes = self._both_eyes and not (both and len(images) < len(device.traits))
        # The eye that is asked for goes last, so that it stays on the screen.
        for shows in sorted(images, key=lambda one: one is trait):
            show(Shot(images[shows], shows))

    def _ready(self) -> MosipDevice:
        device = self._at_last_port() or self._among(service.discover())
        if device is None:
            raise CaptureError(tr("The scanner is not found. Plug it in, and start its maker's service."))
        self._port = device.port
        if device.certificate and device.purpose != service.REGISTRATION:
            raise CaptureError(tr("This scanner is set up for authentication. Use one that is for registration."))
        require_trust(device.certificate, self._trusted())
        return device

    def _at_last_port(self) -> MosipDevice | None:
        with suppress(CaptureError), service.service_client() as client:
            return self._among(service.devices_at(client, self._port)) if self._port else None
        return None

    def _among(self, devices: list[MosipDevice]) -> MosipDevice | None:
        return next((device for device in devices if device.id == self._id), None)


def _preview(
    device: MosipDevice, capture: RegistrationCapture, show: Show, started: threading.Event, ended: threading.Event
) -> None:
    """A capture can do without its preview, and reports whatever is wrong with the device."""
    seconds = registration.CAPTURE_SECONDS + service.ANSWER_SECONDS
    request = capture.sensor | {"timeout": str(round(seconds * 1000))}
    with (
        suppress(StationError),
        service.service_client() as client,
        service.streamed(client, device.port, "STREAM", "stream", request, seconds) as chunks,
    ):
        started.set()
        for jpeg in jpegs(chunks):
            if ended.is_set():
                return
            with suppress(StationError):
                show(Shot(decode(jpeg, device.name), for_preview=True))
    started.set()
