"""A verdict in large, for the operator or for the visitor."""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QSizePolicy

from station.gui import theme
from station.gui.parts.pictures import Painted, embolden, fill, write
from station.support.language import tr

# Green is for a live match alone. "unchecked" is for whoever is let through, or recognised, without that proof.
_PLATES = {
    "good": ("#17753f", "white"),
    "unchecked": ("#d3e4fb", "#123c75"),
    "bad": ("#b3261e", "white"),
    "warn": ("#ffcf66", "#1a222d"),
}
# Strokes in a square from -1 to 1: a tick, an equals sign, a cross and an exclamation mark.
_SIGNS: dict[str, list[tuple[float, float, float, float]]] = {
    "good": [(-0.5, 0.05, -0.15, 0.4), (-0.15, 0.4, 0.5, -0.35)],
    "unchecked": [(-0.45, -0.2, 0.45, -0.2), (-0.45, 0.2, 0.45, 0.2)],
    "bad": [(-0.4, -0.4, 0.4, 0.4), (-0.4, 0.4, 0.4, -0.4)],
    "warn": [(0, -0.5, 0, 0.1), (0, 0.48, 0, 0.5)],
}
_NOTE_SHARE = 0.36


class Banner(Painted):
    """Readable from two metres, by its sign and its words as well as its colour. The `note` is a smaller line."""

    def __init__(self) -> None:
        super().__init__(tr("Verdict"), QSize(300, 96))
        self.setMaximumHeight(190)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.text, self.tone, self.note = "", "", ""

    def say(self, text: str, tone: str = "", note: str = "") -> None:
        self.text, self.tone, self.note = text, tone, note
        self.setAccessibleDescription(f"{text} {note}".strip())
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if not self.tone:
            fill(painter, area, theme.colour("raised"), 8)
            _write_fitted(painter, area.adjusted(16, 0, -16, 0), self.text, theme.colour("muted"), 0.3)
            return
        ground, ink = map(QColor, _PLATES[self.tone])
        fill(painter, area, ground, 8)
        radius = min(area.height() * 0.3, area.width() * 0.085)
        room = area.adjusted(2 * radius + 36, 0, -14, 0)
        if self.note:
            below = room.adjusted(0, (1 - _NOTE_SHARE) * room.height() - 4, 0, -6)
            _write_fitted(painter, below, self.note, ink, 0.62)
            _write_fitted(painter, room.adjusted(0, 4, 0, -below.height() - 4), self.text, ink, 0.8)
        else:
            _write_fitted(painter, room, self.text, ink, 0.55)
        painter.translate(area.left() + radius + 22, area.center().y())
        painter.scale(radius, radius)
        painter.setPen(QPen(ink, 0.16, c=Qt.PenCapStyle.RoundCap))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(), 1, 1)
        painter.drawLines([QLineF(*stroke) for stroke in _SIGNS[self.tone]])


def _write_fitted(painter: QPainter, room: QRectF, text: str, ink: QColor, height_share: float) -> None:
    """On one line, at that share of the room's height unless it is too long."""
    embolden(painter, 100)
    widest = 95 * room.width() / max(1, painter.fontMetrics().horizontalAdvance(text))
    embolden(painter, max(1, min(height_share * room.height(), widest)))
    write(painter, room, text, ink, Qt.AlignmentFlag.AlignCenter)
