"""A registration capture: the request, and the checks that its answer must pass."""

import hashlib
import uuid
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any

from station.capture.images import record_image
from station.capture.mosip.service import REGISTRATION, MosipDevice, plain, understood
from station.capture.mosip.signatures import DeviceCertificate, from_base64url, verified
from station.domain.traits import Subset, Trait
from station.errors import CaptureError
from station.support import clock
from station.support.arrays import Image
from station.support.language import tr

CAPTURE_SECONDS = 10.0
CLOCKS_MAY_DIFFER = timedelta(minutes=5)
# Out of 100, by the device's own measure. The station's checks follow.
_REQUESTED_SCORE = 60
_SIDES = {Trait.LEFT: "Left", Trait.RIGHT: "Right"}
_SUB_IDS: dict[Subset, str] = {(Trait.LEFT,): "1", (Trait.RIGHT,): "2", (Trait.LEFT, Trait.RIGHT): "3"}
_SUCCESS = "0"
# Nobody was in view. MOSIP's reference service has the second code for it.
_NOTHING_SEEN = ("101", "701")
_FAULTS = {
    "100": tr("The scanner is not registered. Ask its supplier to register it."),
    "103": tr("The scanner reports tampering. Stop using it, and tell an administrator."),
    "104": tr("The scanner cannot reach its maker's server. Check the network."),
    "106": tr("The scanner is not connected. Plug it in."),
    "107": tr("The scanner's key has expired. Let it reach its maker's server, and have it approved again."),
    "110": tr("The scanner is not ready. Wait, or unplug it and plug it in again."),
    "111": tr("The scanner is busy. Close the program that is using it."),
}


def require_trust(certificate: DeviceCertificate | None, trusted: Collection[str]) -> None:
    if certificate is None:
        raise CaptureError(_FAULTS["100"])
    if certificate.fingerprint not in trusted:
        message = tr("The scanner's certificate is not approved. An administrator can approve it on the Cameras page.")
        raise CaptureError(message, "scanner_not_approved")
    if not certificate.valid_from - CLOCKS_MAY_DIFFER <= clock.now() <= certificate.valid_until:
        raise CaptureError(
            tr("The scanner's certificate is not valid today. Check the clock, or have the certificate renewed.")
        )


class RegistrationCapture:
    """One transaction. Its id is random, so no earlier answer can pass for this one's."""

    def __init__(self, device: MosipDevice, traits: Subset) -> None:
        self._device, self._traits = device, traits
        self._id, self._asked = str(uuid.uuid4()), clock.now()

    @property
    def sensor(self) -> dict[str, str]:
        sub_id = _SUB_IDS[self._traits] if self._device.binocular else "0"
        return {"deviceId": self._device.device_id, "deviceSubId": sub_id}

    @property
    def request(self) -> dict[str, Any]:
        """Numbers go as text: the reference service refuses them otherwise."""
        wanted = {
            "type": self._device.modality,
            "count": str(len(self._traits)),
            "bioSubType": [_SIDES[trait] for trait in self._traits if trait in _SIDES],
            "exception": [],
            "requestedScore": str(_REQUESTED_SCORE),
            "previousHash": hashlib.sha256().hexdigest().upper(),
        }
        return {
            "env": self._device.environment,
            "purpose": REGISTRATION,
            "specVersion": self._device.version,
            "timeout": str(round(CAPTURE_SECONDS * 1000)),
            "captureTime": self._asked.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "transactionId": self._id,
            "bio": [wanted | self.sensor],
        }

    def images(self, answer: Any, trusted: Collection[str]) -> dict[Trait, Image]:
        """Empty if nobody was in view. One block that fails a check refuses them all."""
        with understood():
            blocks = answer.get("biometrics", [answer])
            return dict(self._image(block["data"], trusted) for block in blocks if _succeeded(block))

    def _image(self, token: str, trusted: Collection[str]) -> tuple[Trait, Image]:
        data, certificate = verified(token)
        require_trust(certificate, trusted)
        if data["transactionId"] != self._id or plain(data["deviceCode"]) != self._device.code:
            message = tr("The scanner sent a capture that was made for another request. Tell an administrator.")
            raise CaptureError(message, "scanner_replay")
        taken = datetime.fromisoformat(data["timestamp"])
        taken = taken if taken.tzinfo else taken.replace(tzinfo=UTC)
        if not self._asked - CLOCKS_MAY_DIFFER <= taken <= clock.now() + CLOCKS_MAY_DIFFER:
            message = tr("The scanner's capture is not dated now. Set its clock and this computer's.")
            raise CaptureError(message, "scanner_stale")
        trait = self._trait_of(data)
        return trait, record_image(from_base64url(data["bioValue"]), trait, tr("The scanner's capture"))

    def _trait_of(self, data: dict[str, Any]) -> Trait:
        """A scanner for one eye cannot tell which it saw, and may say so."""
        side = data.get("bioSubType")
        unsided = len(self._traits) == 1 and side not in _SIDES.values()
        for trait in self._traits:
            if data["bioType"] == self._device.modality and (unsided or side == _SIDES.get(trait)):
                return trait
        raise CaptureError(tr("The scanner sent another trait than was asked for. Tell its supplier."))


def _succeeded(block: dict[str, Any]) -> bool:
    error = block.get("error") or {}
    code = plain(error.get("errorCode") or _SUCCESS)
    if code == _SUCCESS or code in _NOTHING_SEEN:
        return code == _SUCCESS
    otherwise = tr(
        "The scanner reports error {code} ({words}). Look it up in its manual.",
        code=code,
        words=plain(error.get("errorInfo")),
    )
    raise CaptureError(_FAULTS.get(code, otherwise))
