"""Choosing and testing the cameras."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QFrame

from station.capture import devices
from station.capture.cameras import DEVICE, FOLDER, PIXEL_FORMATS, RESOLUTIONS, ROTATIONS, VIDEO, CameraChoice
from station.capture.rig import FACE_CAMERA, IRIS_CAMERA
from station.domain.traits import Trait
from station.gui.pages.page import Page
from station.gui.parts import intake
from station.gui.parts.basics import button, choice, column, form, label, row
from station.gui.parts.pictures import LiveView
from station.gui.shell import Shell
from station.support.language import tr


class CameraPanel(QFrame):
    def __init__(self, shell: Shell, role: str, trait: Trait, title: str, about: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self._cameras, self._role = shell.cameras, role
        self._devices: list[devices.VideoDevice] = []
        self._offered: list[CameraChoice | str | None] = []
        self._counted = 0
        own = tr("The camera's own")
        self.source = choice(title, {})
        self.resolution = choice(tr("Resolution"), {"0×0": own} | {f"{w}×{h}": f"{w} × {h}" for w, h in RESOLUTIONS})
        self.pixel_format = choice(tr("Pixel format"), {"": own} | {name: name for name in PIXEL_FORMATS})
        self.rotation = choice(
            tr("Rotation"), {0: tr("None")} | {turn: tr("{turn}° clockwise", turn=turn) for turn in ROTATIONS}
        )
        self.mirrored = QCheckBox(tr("Mirror the preview"))
        self.view, self.status = LiveView(shell.cameras, tr("No camera is chosen.")), label(role="hint", wrap=False)
        self.view.point_at(trait)
        fields = {tr("Camera"): self.source, tr("Resolution"): self.resolution, tr("Pixel format"): self.pixel_format}
        self.setLayout(
            layout := column(
                label(title, "heading"),
                label(about, "hint"),
                (self.view, 1),
                form(fields | {tr("Rotation"): self.rotation}),
                row(self.mirrored, None, self.status),
            )
        )
        layout.setContentsMargins(14, 14, 14, 14)
        self.source.activated.connect(self._choose_source)
        for box in (self.resolution, self.pixel_format, self.rotation):
            box.activated.connect(self._change)
        self.mirrored.clicked.connect(self._change)
        shell.cameras_changed.connect(self._show)
        self._show()

    def offer(self, found: list[devices.VideoDevice]) -> None:
        self._devices = found
        self._show()

    def measure(self) -> None:
        """Call once a second."""
        frames, self._counted = self.view.frames_shown - self._counted, self.view.frames_shown
        height, width = self.view.frame.pixels.shape[:2] if self.view.frame else (0, 0)
        self.status.setText(
            tr("{width} × {height}, {frames} frames a second", width=width, height=height, frames=frames)
            if width
            else ""
        )

    def _show(self) -> None:
        chosen = self._cameras.choices[self._role]
        cameras = {one.id: CameraChoice(DEVICE, one.id, one.name) for one in self._devices}
        cameras |= {chosen.place: chosen} if chosen else {}
        names = [one.name for one in cameras.values()]
        self._offered = [None, *cameras.values(), VIDEO, FOLDER]
        self.source.clear()
        self.source.addItem(tr("No camera"))
        for one in cameras.values():
            self.source.addItem(f"{one.name} ({one.place[-24:]})" if names.count(one.name) > 1 else one.name)
        self.source.addItems([tr("A video file…"), tr("A folder of images…")])
        self.source.setCurrentIndex(self._offered.index(chosen))
        shown = chosen or CameraChoice("", "", "")
        for box, value, applies in (
            (self.resolution, f"{shown.width}×{shown.height}", shown.kind == DEVICE),
            (self.pixel_format, shown.pixel_format, shown.kind == DEVICE),
            (self.rotation, shown.rotation, bool(chosen)),
        ):
            box.setCurrentIndex(box.findData(value))
            box.setEnabled(applies)
        self.mirrored.setChecked(shown.mirrored)
        self.mirrored.setEnabled(bool(chosen))

    def _choose_source(self, place: int) -> None:
        offer = self._offered[place]
        if not isinstance(offer, str):
            self._cameras.choose(self._role, offer)
            return
        path: Path | None = (intake.choose_file if offer == VIDEO else intake.choose_folder)(
            self, tr("Stand-in for a camera")
        )
        if path:
            self._cameras.choose(self._role, CameraChoice(offer, str(path), path.name, mirrored=False))
        self._show()

    def _change(self) -> None:
        if chosen := self._cameras.choices[self._role]:
            width, height = map(int, self.resolution.currentData().split("×"))
            changed = replace(
                chosen,
                width=width,
                height=height,
                pixel_format=self.pixel_format.currentData(),
                rotation=self.rotation.currentData(),
                mirrored=self.mirrored.isChecked(),
            )
            self._cameras.choose(self._role, changed)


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

    def enter(self) -> None:
        self._timer.start()
        self._search()
        self.face.source.setFocus()

    def leave(self) -> None:
        self._timer.stop()

    def _search(self) -> None:
        def found(cameras: list[devices.VideoDevice]) -> None:
            self.face.offer(cameras)
            self.iris.offer(cameras)

        self.shell.front.call(devices.list_devices, found)

    def _use_one_camera(self, chosen: bool) -> None:
        self.shell.cameras.use_one_camera(chosen)
        self.iris.setHidden(chosen)
