"""What a challenge asks for, drawn large enough for the person at the camera."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from station.domain.liveness import Turn
from station.gui import theme

_BRIGHT = QColor("#ffc83c")
# An arrow to the right, in a square from -1 to 1.
_ARROW = ((-0.9, -0.3), (0, -0.3), (0, -0.8), (0.95, 0), (0, 0.8), (0, 0.3), (-0.9, 0.3))
# As shares of a live view's width: an arrow's reach from its middle, and the distance of that from the view's.
_ARROW_SIZE, _ARROW_PLACE = 0.125, 0.355


def draw_arrow(painter: QPainter, area: QRectF, turn: Turn) -> None:
    """At the edge to turn to or, for straight ahead, a target above the face."""
    reach = min(_ARROW_SIZE * area.width(), area.height() / 4)
    painter.save()
    if turn is Turn.AHEAD:
        painter.translate(area.center().x(), area.top() + 0.7 * reach)
        painter.scale(0.6 * reach, 0.6 * reach)
        painter.setPen(Qt.PenStyle.NoPen)
        for radius, shade in ((1, theme.OVERLAY), (0.9, _BRIGHT), (0.62, theme.OVERLAY), (0.36, _BRIGHT)):
            painter.setBrush(shade)
            painter.drawEllipse(QPointF(), radius, radius)
    else:
        # A turn's `side` is that in the camera's own picture, which a mirror reverses.
        painter.translate(area.center().x() - turn.side * _ARROW_PLACE * area.width(), area.center().y())
        painter.scale(-turn.side * reach, reach)
        painter.setPen(QPen(theme.OVERLAY, 0.09, j=Qt.PenJoinStyle.RoundJoin))
        painter.setBrush(_BRIGHT)
        painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in _ARROW]))
    painter.restore()
