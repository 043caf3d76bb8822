"""The MOSIP scanners on this computer, and the certificates that an administrator has approved for a gallery."""

import json
from dataclasses import dataclass, replace
from datetime import datetime

from station.capture import choices
from station.capture.cameras import CameraChoice
from station.capture.loading import protocols
from station.domain.accounts import Permission
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.arguments import of_type
from station.support.language import tr

_PIN = "scanners"


@dataclass(frozen=True)
class KnownScanner:
    """One that answers, or else has no `choice` and is known only by its approval.

    One that is not registered with its maker has no certificate, and so an empty `fingerprint`.
    """

    id: str
    name: str
    approved: bool
    fingerprint: str = ""
    issuer: str = ""
    valid_until: datetime | None = None
    choice: CameraChoice | None = None

    @property
    def state(self) -> str:
        if not self.fingerprint:
            return tr("not registered")
        if not self.choice:
            return tr("approved, not connected")
        if self.valid_until and self.valid_until < clock.now():
            return tr("expired")
        return tr("approved") if self.approved else tr("not approved")


class Scanners:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery

    def approved(self) -> frozenset[str]:
        """The certificates' SHA-256 fingerprints, in hexadecimal."""
        self._gallery.require(Permission.VIEW)
        return frozenset(self._approvals())

    def find(self) -> list[KnownScanner]:
        """Ask this computer's device services. Approvals that no scanner answers to follow."""
        self._gallery.require(Permission.VIEW)
        approvals, found = self._approvals(), []
        for device in protocols().discover():
            scanner = KnownScanner(device.id, device.name, approved=False, choice=choices.scanner(device))
            if certificate := device.certificate:
                scanner = replace(
                    scanner,
                    approved=certificate.fingerprint in approvals,
                    fingerprint=certificate.fingerprint,
                    issuer=certificate.issuer,
                    valid_until=certificate.valid_until,
                )
            found.append(scanner)
        absent = sorted(approvals.keys() - {one.fingerprint for one in found})
        return found + [KnownScanner(approvals[one]["id"], approvals[one]["name"], True, one) for one in absent]

    def approve(self, fingerprint: str) -> KnownScanner:
        """Trust a connected scanner's certificate, in place of the one that it had before."""
        self._gallery.require(Permission.CONFIGURE)
        fingerprint = _bare(fingerprint)
        connected = {one.fingerprint: one for one in self.find() if one.choice and one.fingerprint}
        if (scanner := connected.get(fingerprint)) is None:
            raise InputError(tr("No connected scanner has that certificate. Look for the scanners again."))
        with self._gallery.transaction():
            for earlier, approval in self._approvals().items():
                if approval["id"] == scanner.id and earlier != fingerprint:
                    self._remove(earlier)
            self._store(self._approvals() | {fingerprint: {"id": scanner.id, "name": scanner.name}})
            self._gallery.record("approve scanner", detail=f"{scanner.name}, certificate {fingerprint}")
        return scanner

    def revoke(self, fingerprint: str) -> None:
        self._gallery.require(Permission.CONFIGURE)
        with self._gallery.transaction():
            self._remove(_bare(fingerprint))

    def _remove(self, fingerprint: str) -> None:
        approvals = self._approvals()
        if (approval := approvals.pop(fingerprint, None)) is None:
            raise InputError(tr("That certificate is not approved. Look for the scanners again."))
        self._store(approvals)
        self._gallery.record("revoke scanner", detail=f"{approval['name']}, certificate {fingerprint}")

    def _approvals(self) -> dict[str, dict[str, str]]:
        return json.loads(self._gallery.store.pinned(_PIN) or "{}")

    def _store(self, approvals: dict[str, dict[str, str]]) -> None:
        self._gallery.store.pin(_PIN, json.dumps(approvals))


def _bare(fingerprint: str) -> str:
    """Certificate tools print it in capitals, with colons or spaces."""
    return "".join(of_type(fingerprint, str, tr("A fingerprint")).replace(":", "").lower().split())
