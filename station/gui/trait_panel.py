"""The panel that captures one trait, from a camera or from files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QGroupBox, QHBoxLayout, QPushButton, QVBoxLayout

from station.arrays import Image
from station.desk import Desk
from station.errors import StationError
from station.gui.feeds import Feeds
from station.gui.widgets import Picture, plain_label, set_tone
from station.gui.worker import Worker
from station.traits import Trait

if TYPE_CHECKING:
    from station.encoder import Sample

IMAGE_FILES = "Images (*.jpg *.jpeg *.png *.bmp *.tif *.tiff *.webp *.jp2 *.pgm *.ppm);;All files (*)"


@dataclass(frozen=True)
class Captured:
    sample: Sample
    source: str
    picture: Image
    strip: Image | None
    caption: str


class TraitPanel(QGroupBox):
    """Holds every sample taken for an enrolment, or the one sample of a visit."""

    started = Signal()

    def __init__(self, trait: Trait, worker: Worker, feeds: Feeds) -> None:
        super().__init__(trait.label.capitalize())
        self.trait, self._worker, self._feeds = trait, worker, feeds
        self.captured: list[Captured] = []
        self.keeps_several = False
        self._shown: Image | None = None

        self.camera = QComboBox()
        self.camera.setAccessibleName(f"Camera for the {trait.label}")
        self.camera.addItems(["No camera", *feeds.cameras])
        self.camera.textActivated.connect(self.use_camera)
        self.live = Picture("Camera view", QSize(180, 120))
        self.picture = Picture("Aligned face" if trait is Trait.FACE else "Segmented iris", QSize(180, 130))
        self.strip = Picture("Unwrapped iris", QSize(180, 36))
        self.strip.setFixedHeight(40)
        self.status = plain_label()
        self.status.setFixedHeight(6 * self.fontMetrics().lineSpacing() + 4)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.capture_button, self.open_button = QPushButton("Capture"), QPushButton("Open files…")
        self.capture_button.setEnabled(False)
        self.capture_button.clicked.connect(self._capture)
        self.open_button.clicked.connect(self._choose_files)

        buttons, layout = QHBoxLayout(), QVBoxLayout(self)
        buttons.addWidget(self.capture_button)
        buttons.addWidget(self.open_button)
        layout.addWidget(self.camera)
        layout.addWidget(self.live, 3)
        layout.addLayout(buttons)
        layout.addWidget(self.picture, 4)
        if trait is Trait.FACE:
            layout.addSpacing(self.strip.height() + layout.spacing())
        else:
            layout.addWidget(self.strip)
        layout.addWidget(self.status)

        preview = QTimer(self, interval=33)
        preview.timeout.connect(self._show_live)
        preview.start()

    def use_camera(self, name: str) -> None:
        self.camera.setCurrentText(name)
        self._feeds.choose(self, name)
        self.capture_button.setEnabled(self._feeds.of(self) is not None)
        self._say("")

    def clear(self) -> None:
        self.captured = []
        self.picture.show_image(None)
        self.strip.show_image(None)
        self._say("")

    def _show_live(self) -> None:
        feed = self._feeds.of(self)
        frame = feed.latest if feed else None
        if frame is not self._shown:
            self._shown = frame
            self.live.show_image(frame, mirrored=True)
        if feed and feed.fault and self.capture_button.isEnabledTo(self):
            self._say(feed.fault, "warn")
        self.capture_button.setEnabled(feed is not None and not feed.fault)

    def _capture(self) -> None:
        if feed := self._feeds.of(self):
            self._take(feed.fresh, "camera")

    def _choose_files(self) -> None:
        title = f"Image of the {self.trait.label}"
        if self.keeps_several:
            names = QFileDialog.getOpenFileNames(self, title, filter=IMAGE_FILES)[0]
        else:
            names = [QFileDialog.getOpenFileName(self, title, filter=IMAGE_FILES)[0]]
        for name in filter(None, names):
            self._take(partial(Path, name), "files")

    def _take(self, fetch: Callable[[], Path | Image], source: str) -> None:
        def job(desk: Desk) -> Captured:
            from station.gui import previews

            sample = desk.capture(self.trait, fetch())
            return Captured(sample, source, *previews.pictures(sample), previews.caption(sample))

        self.started.emit()
        # Dropped first, so that a failed capture cannot leave the last visitor's sample in place.
        if not self.keeps_several:
            self.clear()
        if not self._worker.busy:
            self._say("")
        self._worker.submit(job, self._taken, self._refused)

    def _taken(self, captured: Captured) -> None:
        self.captured.append(captured)
        self.picture.show_image(captured.picture)
        self.strip.show_image(captured.strip)
        # A refusal among several files stays in view.
        if self.status.property("tone") != "warn":
            self._say((f"Sample {len(self.captured)}: " if self.keeps_several else "") + captured.caption)

    def _refused(self, error: StationError) -> None:
        self._say(str(error), "warn")

    def _say(self, text: str, tone: str = "") -> None:
        self.status.setText(text)
        set_tone(self.status, tone)
