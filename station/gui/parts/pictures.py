"""Still and live pictures, and the quality meters that go with them."""

import time
from abc import abstractmethod
from collections.abc import Mapping

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QImage, QPainter, QPaintEvent, QPen, QPolygonF, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from station.capture.feed import Frame
from station.capture.rig import Cameras
from station.domain.liveness import Turn
from station.domain.traits import Trait
from station.gui import theme
from station.gui.parts.arrows import draw_arrow
from station.pipeline.quality import PASS_LEVEL
from station.pipeline.session import Guidance
from station.support.arrays import Image
from station.support.language import tr

CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_GOOD, _POOR, _PALE = QColor("#46dc82"), QColor("#ffc83c"), QColor("#aab5c4")
_MARKS_SECONDS = 0.6


def as_qimage(pixels: Image) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    kind = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind).copy()


class Painted(QWidget):
    """A widget that draws itself, smoothly, in `draw`."""

    def __init__(self, name: str, least: QSize) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(least)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            self.draw(painter, QRectF(self.rect()))

    @abstractmethod
    def draw(self, painter: QPainter, area: QRectF) -> None: ...


def fill(painter: QPainter, area: QRectF, shade: QColor, radius: float = 6) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(shade)
    painter.drawRoundedRect(area, radius, radius)


def write(painter: QPainter, area: QRectF, text: str, shade: QColor, flags: int = CENTRED) -> None:
    painter.setPen(shade)
    painter.drawText(area, flags, text)


def embolden(painter: QPainter, pixels: float) -> None:
    font = painter.font()
    font.setBold(True)
    font.setPixelSize(round(pixels))
    painter.setFont(font)


def _fitted(size: QSizeF, area: QRectF) -> QRectF:
    target = QRectF(QPointF(), size.scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(area.center())
    return target


class Picture(Painted):
    """An image at the largest size that fits, or a hint when there is none."""

    def __init__(self, name: str, least: QSize, hint: str = "") -> None:
        super().__init__(name, least)
        self.image: QImage | None = None
        self._hint = hint

    def show_image(self, pixels: Image | None) -> None:
        self.image = None if pixels is None else as_qimage(pixels)
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        fill(painter, area, theme.colour("raised"))
        if self.image is None:
            write(painter, area.adjusted(4, 0, -4, 0), self._hint, theme.colour("muted"))
        else:
            painter.drawImage(_fitted(QSizeF(self.image.size()), area), self.image)


class LiveView(Painted):
    """A trait's camera, with what the models found in it, one instruction, and a challenge's arrow.

    An arrow points to the side of somebody who faces the screen. So that the face in the picture moves the same way,
    the picture is mirrored while there is an arrow, whatever was chosen for the camera.
    """

    # For another view to show the same: the arguments of `point_at`, and those of `show_guidance`.
    pointed = Signal(object, str)
    guided = Signal(object, str)

    def __init__(self, cameras: Cameras, if_none: str, always_mirrored: bool = False) -> None:
        super().__init__(tr("Camera view"), QSize(280, 200))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._cameras, self._if_none, self._always_mirrored = cameras, if_none, always_mirrored
        self.trait, self.instruction, self.caption = Trait.FACE, "", ""
        self.frames_shown = self._last_shown = 0
        self._state: tuple[Frame | None, str] = None, ""
        self._guidance: tuple[Guidance, float] | None = None
        self._timer = QTimer(self, interval=8, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._follow)

    @property
    def frame(self) -> Frame | None:
        return self._state[0]

    @property
    def message(self) -> str:
        """Why there is no picture."""
        return self._state[1]

    @property
    def turn(self) -> Turn | None:
        return self._guidance[0].turn if self._guidance else None

    @property
    def mirrored(self) -> bool:
        choice = self._cameras.choice(self.trait)
        return bool(self._always_mirrored or self.turn or (choice and choice.mirrored))

    def point_at(self, trait: Trait, instruction: str = "", caption: str = "") -> None:
        self.trait, self._guidance, self.caption = trait, None, caption
        self._instruct(instruction)
        self._follow()
        self.pointed.emit(trait, instruction)

    def show_guidance(self, guidance: Guidance, if_usable: str) -> None:
        self._guidance = guidance, time.monotonic()
        self._instruct(guidance.instruction or if_usable)
        self.guided.emit(guidance, if_usable)

    def _instruct(self, instruction: str) -> None:
        if instruction != self.instruction:
            self.instruction = instruction
            self.setAccessibleDescription(instruction)
        if self.frame is None:
            self.update()

    def showEvent(self, _event: QShowEvent) -> None:
        self._timer.start()
        self._follow()

    def hideEvent(self, _event: QHideEvent) -> None:
        self._timer.stop()
        self._state, self._guidance = (None, ""), None

    def _follow(self) -> None:
        feed = self._cameras.feed(self.trait)
        frame = feed.latest if feed else None
        if frame:
            message = ""
        elif feed and feed.fault:
            message = tr("{fault}\nTrying again…", fault=feed.fault)
        else:
            message = tr("Opening the camera…") if feed else self._if_none
        if frame is not self.frame or message != self.message:
            self._state = frame, message
            self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        fill(painter, area, theme.VIEWPORT, 8)
        if (frame := self.frame) is None:
            write(painter, area.adjusted(40, 0, -40, 0), self.message, _PALE)
            return
        self.frames_shown += frame.number != self._last_shown
        self._last_shown = frame.number
        height, width = frame.pixels.shape[:2]
        target = _fitted(QSizeF(width, height), area.adjusted(3, 3, -3, -3))
        # OpenCV scales several times faster than Qt, and lets the other threads run meanwhile.
        size = (target.size() * self.devicePixelRatio()).toSize()
        pixels = cv2.resize(frame.pixels, (max(1, size.width()), max(1, size.height())))
        mirrored = self.mirrored
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(target, as_qimage(cv2.flip(pixels, 1) if mirrored else pixels))
        usable = bool(self.turn or (self._guidance and self._guidance[0].instruction is None))
        if self._guidance and time.monotonic() - self._guidance[1] < _MARKS_SECONDS:
            painter.save()
            painter.translate(target.topRight() if mirrored else target.topLeft())
            painter.scale(target.width() / width * (-1 if mirrored else 1), target.height() / height)
            _mark(painter, self._guidance[0], _GOOD if usable else _POOR)
            painter.restore()
        if self.turn:
            draw_arrow(painter, area, self.turn)
        elif self.caption:
            _plate(painter, QRectF(area.left() + 10, 10, area.width() - 20, 28), self.caption, QColor("white"), 13)
        if self.instruction:
            pixels_high = max(26, round(area.height() / 18))
            bar = QRectF(area.left() + 10, area.bottom() - 2 * pixels_high - 14, area.width() - 20, 2 * pixels_high + 2)
            _plate(painter, bar, self.instruction, _GOOD if usable else QColor("white"), pixels_high)


def _mark(painter: QPainter, guidance: Guidance, shade: QColor) -> None:
    pen = QPen(shade, 1.5, c=Qt.PenCapStyle.RoundCap)
    pen.setCosmetic(True)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(pen)
    for line in guidance.marks.lines:
        painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in line.tolist()]))
    pen.setWidth(7)
    painter.setPen(pen)
    for x, y in guidance.marks.points:
        painter.drawPoint(QPointF(float(x), float(y)))


def _plate(painter: QPainter, room: QRectF, text: str, shade: QColor, pixels: int) -> None:
    """Text on a dark plate, smaller if it is long."""
    embolden(painter, pixels)
    if (excess := painter.fontMetrics().horizontalAdvance(text) / (room.width() - 40)) > 1:
        embolden(painter, max(14, int(pixels / excess)))
    plate = QRectF(0, 0, min(room.width(), painter.fontMetrics().horizontalAdvance(text) + 32), room.height())
    plate.moveCenter(room.center())
    fill(painter, plate, theme.OVERLAY, 8)
    write(painter, plate, text, shade)


class Meters(Painted):
    """A bar for each measure of quality, with a notch where the gate lies."""

    def __init__(self) -> None:
        super().__init__(tr("Quality meters"), QSize(200, 84))
        self.levels: Mapping[str, float] = {}

    def show_levels(self, levels: Mapping[str, float]) -> None:
        self.levels = levels
        self.setAccessibleDescription(", ".join(f"{name} {min(1, level):.0%}" for name, level in levels.items()))
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if not self.levels:
            write(painter, area, tr("A sample's quality is shown here."), theme.colour("muted"))
        for place, (name, level) in enumerate(self.levels.items()):
            line = QRectF(0, place * 21, area.width(), 21)
            write(painter, line, name, theme.colour("muted"), Qt.AlignmentFlag.AlignVCenter)
            bar = line.adjusted(92, 7, 0, -7)
            fill(painter, bar, theme.colour("raised"), 3)
            reach = QRectF(bar.topLeft(), QSizeF(max(4, bar.width() * min(1, level)), bar.height()))
            fill(painter, reach, theme.colour("good" if level >= PASS_LEVEL else "bad"), 3)
            painter.fillRect(
                QRectF(bar.left() + bar.width() * PASS_LEVEL, bar.top() - 3, 1.5, 13), theme.colour("text")
            )
