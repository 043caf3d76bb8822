"""A trait's samples in a row, one of which is chosen."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from station.gui.parts.pictures import as_qimage
from station.gui.previews import Preview
from station.support.language import tr


class Thumbnails(QListWidget):
    def __init__(self, name: str, side: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setWrapping(False)
        self.setSpacing(4)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setIconSize(QSize(side, side))
        self.setFixedHeight(side + 22)

    def show_samples(self, samples: list[Preview]) -> None:
        self.clear()
        for number, one in enumerate(samples, 1):
            icon, pixmap = QIcon(), QPixmap.fromImage(as_qimage(one.picture))
            for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
                icon.addPixmap(pixmap, mode)
            self.addItem(item := QListWidgetItem(icon, ""))
            item.setSizeHint(self.iconSize() + QSize(10, 10))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, tr("Sample {number}", number=number))
        self.setCurrentRow(len(samples) - 1)
