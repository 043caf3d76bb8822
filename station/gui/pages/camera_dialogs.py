"""Entering a network camera, and finding and approving a MOSIP scanner."""

import textwrap
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from station.capture import choices
from station.capture.cameras import CameraChoice
from station.capture.network.address import Address
from station.capture.rig import FACE_CAMERA, IRIS_CAMERA
from station.desk import Desk
from station.desk.scanners import KnownScanner, Scanners
from station.domain.accounts import Permission
from station.errors import StationError
from station.gui.parts.basics import Notice, button, choice, form, label, line, row
from station.gui.parts.dialogs import Dialog, Question
from station.gui.shell import Shell
from station.support.language import tr

_FINGERPRINT_GROUP = 8


def ask_for_address(parent: QWidget, shell: Shell, chosen: Callable[[CameraChoice], None]) -> None:
    address = line(tr("Address"), "rtsp://192.168.1.20/stream")
    user, password = line(tr("User name")), line(tr("Password"), secret=True)

    def prepare() -> None:
        chosen(choices.network(Address.parse(address.text()).signed_in(user.text(), password.text())))

    Question(
        parent,
        shell,
        tr("Network camera"),
        tr("The camera's manual gives its RTSP or MJPEG address. The password is kept on this computer."),
        tr("Use this camera"),
        prepare,
        fields={field.accessibleName(): field for field in (address, user, password)},
    )


class ScannersDialog(Dialog):
    def __init__(self, parent: QWidget, shell: Shell) -> None:
        super().__init__(parent, tr("MOSIP scanners"))
        self._shell = shell
        self._found: list[KnownScanner] = []
        self.scanner, self.notice = choice(tr("Scanner"), {}), Notice()
        self.state, self.issuer, self.until, self.fingerprint = (label() for _ in range(4))
        self.fingerprint.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.search_button = button(tr("Look again"), lambda: self._search_after(None))
        self.approve_button = button(tr("Approve"), lambda: self._search_after(Scanners.approve))
        self.revoke_button = button(tr("Revoke"), lambda: self._search_after(Scanners.revoke))
        self.use_button = button(tr("Use this scanner"), self._use, "primary")
        self.scanner.currentIndexChanged.connect(self._show)
        self.setMinimumWidth(680)
        self.fill(
            label(
                tr(
                    "A scanner signs each capture. An administrator approves its certificate, after comparing the "
                    "serial number with the label on the scanner and the fingerprint with the supplier's."
                )
            ),
            form(
                {
                    tr("Scanner"): self.scanner,
                    tr("State"): self.state,
                    tr("Issued by"): self.issuer,
                    tr("Valid until"): self.until,
                    tr("Fingerprint"): self.fingerprint,
                }
            ),
            self.notice,
            row(
                self.search_button,
                self.approve_button,
                self.revoke_button,
                None,
                button(tr("Close"), self.reject),
                self.use_button,
            ),
        )
        self._search_after(None)

    @property
    def _current(self) -> KnownScanner | None:
        return self._found[self.scanner.currentIndex()] if self._found else None

    def _search_after(self, change: Callable[[Scanners, str], object] | None) -> None:
        current, cameras = self._current, self._shell.cameras

        def job(desk: Desk) -> list[KnownScanner]:
            if change and current:
                change(desk.scanners, current.fingerprint)
            cameras.trusted = desk.scanners.approved()
            return desk.scanners.find()

        def done(found: list[KnownScanner]) -> None:
            ids = [one.id for one in found]
            self.scanner.addItems([one.name for one in found])
            self._found = found
            self.scanner.setCurrentIndex(ids.index(current.id) if current and current.id in ids else 0)
            self._finish("" if found else tr("No scanner answers. Plug it in, and start its maker's service."))

        self._found = []
        self.scanner.clear()
        self.search_button.setEnabled(False)
        self._show()
        self.state.setText(tr("Looking…"))
        self._shell.back.submit(job, self._while_open(done), self._while_open(self._finish))

    def _while_open[Outcome](self, callback: Callable[[Outcome], None]) -> Callable[[Outcome], None]:
        return lambda outcome: callback(outcome) if isValid(self) else None

    def _finish(self, problem: str | StationError) -> None:
        self.notice.say(problem)
        self.search_button.setEnabled(True)
        self._show()

    def _show(self) -> None:
        one = self._current or KnownScanner("", "", approved=False)
        self.state.setText(one.state.capitalize() if one.id else "")
        self.issuer.setText(one.issuer)
        self.until.setText(str(one.valid_until.astimezone().date()) if one.valid_until else "")
        self.fingerprint.setText(" ".join(textwrap.wrap(one.fingerprint, _FINGERPRINT_GROUP)))
        may_approve = self._shell.may(Permission.CONFIGURE)
        self.approve_button.setVisible(may_approve and bool(one.fingerprint) and not one.approved)
        self.revoke_button.setVisible(may_approve and one.approved)
        self.use_button.setEnabled(bool(one.choice and one.approved))

    def _use(self) -> None:
        if self._current and (chosen := self._current.choice):
            self._shell.cameras.choose(FACE_CAMERA if choices.serves(chosen, FACE_CAMERA) else IRIS_CAMERA, chosen)
            self.accept()
