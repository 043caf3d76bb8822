"""Small widgets that the panels share."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy, QWidget

from station.arrays import Image
from station.geometry import colour


def plain_label(text: str = "", role: str = "") -> QLabel:
    """Names and file paths reach labels, and must never be read as markup."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setObjectName(role)
    return label


def primary_button(text: str) -> QPushButton:
    button = QPushButton(text)
    button.setObjectName("primary")
    return button


def set_tone(widget: QWidget, tone: str) -> None:
    """Restyle a widget as the style sheet says for `good`, `bad`, `warn` or no tone."""
    widget.setProperty("tone", tone)
    widget.style().polish(widget)


class Picture(QWidget):
    """An image at the largest size that fits, or a hint when there is none."""

    def __init__(self, hint: str, least: QSize) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._hint, self._mirrored = hint, False
        self.setAccessibleName(hint)
        self.setMinimumSize(least)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_image(self, pixels: Image | None, mirrored: bool = False) -> None:
        self.image, self._mirrored = None, mirrored
        if pixels is not None:
            rgb = np.ascontiguousarray(colour(pixels))
            self.image = QImage(
                rgb.data, rgb.shape[1], rgb.shape[0], rgb.strides[0], QImage.Format.Format_RGB888
            ).copy()
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("#1d232b"))
            if self.image is None:
                painter.setPen(QColor("#9aa5b1"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._hint)
                return
            target = QRectF()
            target.setSize(QSizeF(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)))
            target.moveCenter(QRectF(self.rect()).center())
            if self._mirrored:
                painter.translate(self.width(), 0)
                painter.scale(-1, 1)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self.image)
