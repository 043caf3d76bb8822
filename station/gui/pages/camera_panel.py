"""One camera's view and settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from station.capture import choices, devices
from station.capture.cameras import DEVICE, RESOLUTIONS, ROTATIONS, STILL_KINDS, CameraChoice
from station.capture.webcam import PIXEL_FORMATS
from station.domain.traits import Trait
from station.errors import StationError
from station.gui.pages.camera_dialogs import ScannersDialog, ask_for_address
from station.gui.parts import intake
from station.gui.parts.basics import button, choice, column, form, label, row
from station.gui.parts.pictures import LiveView
from station.gui.shell import Shell
from station.support.language import tr

_STAND_IN = tr("Stand-in for a camera")


class CameraPanel(QFrame):
    trial_begins = Signal()

    def __init__(self, shell: Shell, role: str, trait: Trait, title: str, about: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self._shell, self._cameras, self._role, self._trait = shell, shell.cameras, role, trait
        self._plugged: list[CameraChoice] = []
        # What each entry of `source` does.
        self._actions: list[Callable[[], object]] = []
        self._counted = 0
        automatic = tr("Automatic")
        sizes = {f"{width}×{height}": f"{width} × {height}" for width, height in RESOLUTIONS}
        self.source = choice(title, {})
        self.resolution = choice(tr("Resolution"), {"0×0": automatic} | sizes)
        self.pixel_format = choice(tr("Pixel format"), {"": automatic} | {name: name for name in PIXEL_FORMATS})
        self.rotation = choice(
            tr("Rotation"), {0: tr("None")} | {turn: tr("{turn}° clockwise", turn=turn) for turn in ROTATIONS}
        )
        self.mirrored = QCheckBox(tr("Mirror the preview"))
        self.try_button = button(tr("Try it"), lambda: self.set_trying(not self.trying))
        self.trying = False
        self.view, self.status = LiveView(shell.cameras, tr("No camera is chosen.")), label(role="hint", wrap=False)
        fields = {tr("Camera"): self.source, tr("Resolution"): self.resolution, tr("Pixel format"): self.pixel_format}
        self.setLayout(
            layout := column(
                label(title, "heading"),
                label(about, "hint"),
                (self.view, 1),
                form(fields | {tr("Rotation"): self.rotation}),
                row(self.mirrored, None, self.status, self.try_button),
            )
        )
        layout.setContentsMargins(14, 14, 14, 14)
        # So that the two panels stay level.
        room = self.try_button.sizePolicy()
        room.setRetainSizeWhenHidden(True)
        self.try_button.setSizePolicy(room)
        self.source.activated.connect(lambda place: self._attempt(self._actions[place]))
        for box in (self.resolution, self.pixel_format, self.rotation):
            box.activated.connect(lambda: self._attempt(self._change))
        self.mirrored.clicked.connect(lambda: self._attempt(self._change))
        shell.cameras_changed.connect(self._show)
        self._show()

    @property
    def _gives_stills(self) -> bool:
        chosen = self._cameras.choices[self._role]
        return bool(chosen and chosen.kind in STILL_KINDS)

    def offer(self, found: list[devices.VideoDevice]) -> None:
        self._plugged = list(map(choices.plugged_in, found))
        self._show()

    def set_trying(self, trying: bool) -> None:
        """A scanner is asked as in a visit. Its picture is shown, and goes no further."""
        if trying == self.trying:
            return
        if trying:
            self.trial_begins.emit()
            self._cameras.ask(self._trait)
        else:
            self._cameras.rest()
        self.trying = trying
        self._show_trial()

    def measure(self) -> None:
        """Call once a second."""
        frames, self._counted = self.view.frames_shown - self._counted, self.view.frames_shown
        frame = self.view.frame
        if frame is None or frame.for_preview:
            self.status.clear()
            return
        height, width = frame.pixels.shape[:2]
        rate = tr("captured") if frame.still else tr("{frames} frames a second", frames=frames)
        self.status.setText(f"{width} × {height}, {rate}")

    def _show(self) -> None:
        chosen = self._cameras.choices[self._role]
        cameras = [one for one in self._cameras.available(self._plugged) if choices.serves(one, self._role)]
        names = [one.name for one in cameras]
        others: dict[str, Callable[[], object]] = {
            tr("A MOSIP scanner…"): lambda: ScannersDialog(self, self._shell),
            tr("A network camera…"): lambda: ask_for_address(self, self._shell, self._choose),
            tr("A watched folder…"): partial(
                self._browse, intake.choose_folder, tr("The folder in which the scanner saves"), choices.watched
            ),
            tr("A video file…"): partial(self._browse, intake.choose_file, _STAND_IN, choices.stand_in),
            tr("A folder of images…"): partial(self._browse, intake.choose_folder, _STAND_IN, choices.stand_in),
        }
        self._actions = [*(partial(self._choose, one) for one in (None, *cameras)), *others.values()]
        self.source.clear()
        self.source.addItem(tr("No camera"))
        for one in cameras:
            self.source.addItem(f"{one.name} ({one.place[-24:]})" if names.count(one.name) > 1 else one.name)
        self.source.addItems(list(others))
        self.source.setCurrentIndex(1 + cameras.index(chosen) if chosen in cameras else 0)
        self._show_settings(chosen)
        if not self._gives_stills:
            self.set_trying(False)
        self._show_trial()

    def _show_settings(self, chosen: CameraChoice | None) -> None:
        shown = chosen or CameraChoice("", "", "")
        for box, value, applies in (
            (self.resolution, f"{shown.width}×{shown.height}", shown.kind == DEVICE),
            (self.pixel_format, shown.pixel_format, shown.kind == DEVICE),
            (self.rotation, shown.rotation, bool(chosen)),
        ):
            box.setCurrentIndex(max(0, box.findData(value)))
            box.setEnabled(applies)
        self.mirrored.setChecked(shown.mirrored)
        self.mirrored.setEnabled(bool(chosen))

    def _show_trial(self) -> None:
        self.try_button.setVisible(self._gives_stills)
        self.try_button.setText(tr("Stop") if self.trying else tr("Try it"))
        if self.trying:
            caption = tr("Trying it: capture the {trait}", trait=self._trait.label)
        else:
            caption = tr("Ready. It gives pictures during a visit.") if self._gives_stills else ""
        self.view.point_at(self._trait, caption=caption)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except StationError as error:
            self._shell.complain(error)
        self._show()

    def _choose(self, chosen: CameraChoice | None) -> None:
        self._cameras.choose(self._role, chosen)

    def _browse(
        self, ask: Callable[[QWidget, str], Path | None], title: str, as_choice: Callable[[Path], CameraChoice]
    ) -> None:
        if path := ask(self, title):
            self._choose(as_choice(path))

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
            self._choose(changed)
