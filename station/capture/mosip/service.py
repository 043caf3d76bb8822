"""The device services on this computer: finding their scanners, and asking them."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx2

from station.capture.cameras import SCANNER_PREFIX
from station.capture.mosip.signatures import MAX_ANSWER_BYTES, DeviceCertificate, unverified, verified
from station.capture.web import direct_client
from station.domain.traits import Subset, Trait
from station.errors import CaptureError
from station.support.language import tr
from station.support.text import shown

# The specification binds services to these. No other host is ever asked, whatever callback a service names.
HOST, PORTS = "127.0.0.1", range(4501, 4601)
ANSWER_SECONDS = 5.0
REGISTRATION = "Registration"
# Windows takes two seconds to refuse a connection.
_CONNECT_SECONDS = 0.3
_PORTS_AT_ONCE = 25
_LONGEST_TEXT = 100
_TRAITS: dict[str, Subset] = {"Face": (Trait.FACE,), "Iris": (Trait.LEFT, Trait.RIGHT)}


@dataclass(frozen=True)
class MosipDevice:
    """A scanner as it describes itself. One that is not registered with its maker has no `certificate`."""

    port: int
    device_id: str
    code: str
    name: str
    modality: str
    binocular: bool
    purpose: str
    environment: str
    version: str
    certificate: DeviceCertificate | None

    @property
    def id(self) -> str:
        """It outlives a change of the port, and of the certificate. A device with two sensors is two scanners."""
        return f"{SCANNER_PREFIX}{self.modality.lower()}-{self.code}"

    @property
    def traits(self) -> Subset:
        return _TRAITS[self.modality]


def discover() -> list[MosipDevice]:
    """The face and iris scanners. A port that answers in another way is passed over."""
    with service_client() as client, ThreadPoolExecutor(_PORTS_AT_ONCE, "camera search") as pool:
        return [device for found in pool.map(partial(_discover_at, client), PORTS) for device in found]


def _discover_at(client: httpx2.Client, port: int) -> list[MosipDevice]:
    with suppress(CaptureError):
        if call(client, port, "MOSIPDISC", "device", {"type": "Biometric Device"}):
            return devices_at(client, port)
    return []


def devices_at(client: httpx2.Client, port: int) -> list[MosipDevice]:
    devices = []
    with understood():
        for entry in call(client, port, "MOSIPDINFO", "info"):
            # An entry may be an error alone, or a fingerprint reader. Neither should hide the others.
            with suppress(CaptureError), understood():
                devices.append(_described(port, entry["deviceInfo"]))
    return [device for device in devices if device.modality in _TRAITS]


def _described(port: int, token: str) -> MosipDevice:
    info, certificate = verified(token) if "." in token else (unverified(token), None)
    identity = unverified(info["digitalId"])
    return MosipDevice(
        port=port,
        device_id=str(info["deviceId"]),
        code=plain(info["deviceCode"]),
        name=plain(f"{identity['make']} {identity['model']} {identity['serialNo']}"),
        modality=str(identity["type"]),
        binocular=identity["deviceSubType"] == "Double",
        purpose=str(info["purpose"]),
        environment=str(info["env"]),
        version=str(info["specVersion"][0]),
        certificate=certificate,
    )


def plain(text: object) -> str:
    """A device's own words, fit for one line of a message or a log."""
    return shown(" ".join(str(text).split())[:_LONGEST_TEXT])


def service_client() -> httpx2.Client:
    return direct_client(ANSWER_SECONDS, _CONNECT_SECONDS)


def call(client: httpx2.Client, port: int, method: str, path: str, body: object = None, working: float = 0) -> Any:
    """The JSON answer. `working` is the seconds that the device was told it may take."""
    seconds = working + ANSWER_SECONDS
    deadline, answer = time.monotonic() + seconds, bytearray()
    with streamed(client, port, method, path, body, seconds) as chunks:
        for chunk in chunks:
            answer += chunk
            if len(answer) > MAX_ANSWER_BYTES:
                raise _not_understood()
            if time.monotonic() > deadline:
                raise _silent()
    with understood():
        return json.loads(answer)


@contextmanager
def streamed(
    client: httpx2.Client, port: int, method: str, path: str, body: object, seconds: float
) -> Iterator[Iterator[bytes]]:
    url, timeout = f"http://{HOST}:{port}/{path}", httpx2.Timeout(seconds, connect=_CONNECT_SECONDS)
    try:
        with client.stream(method, url, json=body, headers={"EXT": "station"}, timeout=timeout) as response:
            yield response.iter_raw()
    except httpx2.HTTPError as error:
        raise _silent() from error


@contextmanager
def understood() -> Iterator[None]:
    """Around the reading of an answer, which may be of any shape."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _not_understood() from error


def _silent() -> CaptureError:
    return CaptureError(tr("The scanner's service does not answer. Start it again."))


def _not_understood() -> CaptureError:
    return CaptureError(tr("The scanner's answer is not understood. Its service must speak SBI 0.9.5."))
