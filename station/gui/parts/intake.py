"""Images that arrive by dialog, by drag and drop, or from the clipboard."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QObject, Qt
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from station.capture.images import suffixes
from station.desk import Desk
from station.domain.traits import Trait
from station.gui.previews import Preview, preview_of
from station.support.arrays import Image
from station.support.language import tr

Arrivals = Sequence[Path | Image]


def choose_images(parent: QWidget, title: str, several: bool) -> list[Path]:
    kinds = tr("Images ({endings});;All files (*)", endings=" ".join(f"*{suffix}" for suffix in suffixes()))
    if several:
        return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, filter=kinds)[0]]
    return [path] if (path := choose_file(parent, title, kinds)) else []


def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    return Path(name) if (name := QFileDialog.getOpenFileName(parent, title, filter=kinds)[0]) else None


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return Path(name) if (name := QFileDialog.getExistingDirectory(parent, title)) else None


def choose_target(parent: QWidget, title: str, suggestion: str) -> Path | None:
    name = QFileDialog.getSaveFileName(parent, title, suggestion, f"*{Path(suggestion).suffix}")[0]
    return Path(name) if name else None


def read(images: Arrivals, traits: Sequence[Trait], one_frame: bool, desk: Desk) -> dict[Trait, Preview]:
    """A worker's job: each image as its trait or, in one-camera mode, a lone image as all that it shows."""

    whole = one_frame and len(images) == 1
    parts = desk.split(images[0]).items() if whole else zip(traits, images, strict=True)
    return {Trait(trait): preview_of(desk.capture(trait, image)) for trait, image in parts}


def pasted() -> Arrivals:
    return _images(QApplication.clipboard().mimeData())


def _images(data: QMimeData | None) -> Arrivals:
    """Local files, or pixels. A link to anything else is never followed."""
    if data is None:
        return []
    if paths := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
        return paths
    if not data.hasImage() or (image := QImage(data.imageData())).isNull():
        return []
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.bytesPerLine())
    return [rows[:, : 3 * image.width()].reshape(image.height(), image.width(), 3).copy()]


class Drops(QObject):
    """Makes a widget take images that are dropped on it."""

    def __init__(self, target: QWidget, arrived: Callable[[Arrivals], None]) -> None:
        super().__init__(target)
        self._arrived = arrived
        target.setAcceptDrops(True)
        target.installEventFilter(self)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        data = event.mimeData()
        if data.hasImage() or any(url.isLocalFile() for url in data.urls()):
            # Accepting a move would have the file manager delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self._arrived(_images(data))
        return True
