"""Choosing and testing the cameras."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox

from station.capture import devices
from station.capture.rig import FACE_CAMERA, IRIS_CAMERA
from station.domain.traits import Trait
from station.gui.pages.camera_panel import CameraPanel
from station.gui.pages.page import Page
from station.gui.parts.basics import button, label, row
from station.gui.shell import Shell
from station.support.language import tr


class CamerasPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Cameras"), "cameras")
        self.face = CameraPanel(shell, FACE_CAMERA, Trait.FACE, tr("Face camera"), tr("Any webcam, at eye level."))
        self.iris = CameraPanel(
            shell, IRIS_CAMERA, Trait.LEFT, tr("Iris camera"), tr("Near-infrared, and close to one eye.")
        )
        self.one_camera = QCheckBox(tr("One high-resolution camera shows the face and both irises"))
        self.one_camera.setChecked(shell.cameras.one_camera)
        self.one_camera.toggled.connect(self._use_one_camera)
        self.search_button = button(tr("Look for cameras"), self._search)
        self.fill(
            row(label(self.title, "title", wrap=False), None, self.one_camera, self.search_button, spacing=16),
            (row((self.face, 1), (self.iris, 1), spacing=12), 1),
        )
        self.iris.setHidden(shell.cameras.one_camera)
        self._timer = QTimer(self, interval=1000)
        for panel in (self.face, self.iris):
            self._timer.timeout.connect(panel.measure)
            panel.trial_begins.connect(self._end_trials)

    def enter(self) -> None:
        self._timer.start()
        self._search()
        self.face.source.setFocus()

    def leave(self) -> None:
        self._timer.stop()
        self._end_trials()

    def _end_trials(self) -> None:
        for panel in (self.face, self.iris):
            panel.set_trying(False)

    def _search(self) -> None:
        def found(cameras: list[devices.VideoDevice]) -> None:
            self.face.offer(cameras)
            self.iris.offer(cameras)

        self.shell.front.call(devices.list_devices, found)

    def _use_one_camera(self, chosen: bool) -> None:
        self._end_trials()
        self.shell.cameras.use_one_camera(chosen)
        self.iris.setHidden(chosen)
