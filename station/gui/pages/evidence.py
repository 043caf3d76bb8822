"""The drawings of what led to a verdict."""

from collections.abc import Mapping

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy

from station.desk.live_visit import Reading
from station.domain.traits import Trait
from station.domain.verdict import Verdict
from station.gui import theme
from station.gui.parts.pictures import Painted, fill, write
from station.support.language import tr

# Strangers lie near 0.5.
_FARTHEST = 0.6
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class VerdictDrawing(Painted):
    def __init__(self, name: str, height: int) -> None:
        super().__init__(name, QSize(240, height))
        self.setFixedHeight(height)
        self.verdict: Verdict | None = None

    def show_verdict(self, verdict: Verdict | None) -> None:
        self.verdict = verdict if verdict and verdict.distance is not None else None
        self.setAccessibleDescription(str(self.verdict or ""))
        self.update()


class Gauge(VerdictDrawing):
    def __init__(self) -> None:
        super().__init__(tr("Distance against the threshold"), 50)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        bar = QRectF(0, 20, area.width(), 10)
        if self.verdict is None or self.verdict.distance is None or self.verdict.threshold is None:
            fill(painter, bar, theme.colour("raised"), 5)
            write(painter, QRectF(0, 32, area.width(), 18), tr("same person"), theme.colour("faint"), _LEFT)
            write(painter, QRectF(0, 32, area.width(), 18), tr("stranger"), theme.colour("faint"), _RIGHT)
            return
        distance, threshold, ink = self.verdict.distance, self.verdict.threshold, theme.colour("text")
        limit, mark = (bar.width() * min(0.98, value / _FARTHEST) for value in (threshold, distance))
        fill(painter, bar.adjusted(limit + 2, 0, 0, 0), theme.colour("bad", 110), 5)
        fill(painter, QRectF(0, 20, limit - 2, 10), theme.colour("good", 130), 5)
        painter.fillRect(QRectF(limit - 1, 17, 2, 17), ink)
        fill(painter, QRectF(mark - 7, 18, 14, 14), ink, 7)
        for text, x, top, shade in (
            (tr("distance {value:.3f}", value=distance), mark, 0, ink),
            (tr("threshold {value:.3f}", value=threshold), limit, 33, theme.colour("muted")),
        ):
            width = painter.fontMetrics().horizontalAdvance(text) + 4
            write(painter, QRectF(min(max(0, x - width / 2), area.width() - width), top, width, 17), text, shade)


def shares(distances: Mapping[Trait, float]) -> dict[Trait, float]:
    """Each trait's part of the likeness, which is how far it lies below a stranger's distance."""
    likeness = {trait: max(0, 0.5 - distance) for trait, distance in distances.items()}
    return {trait: value / (sum(likeness.values()) or 1) for trait, value in likeness.items()}


class Shares(VerdictDrawing):
    def __init__(self) -> None:
        super().__init__(tr("Each trait's share"), 57)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        distances = self.verdict.trait_distances if self.verdict else {}
        for place, trait in enumerate(Trait):
            line = QRectF(0, place * 19, area.width(), 19)
            bar = line.adjusted(78, 6, -104, -6)
            write(painter, line, trait.heading, theme.colour(trait if trait in distances else "faint"), _LEFT)
            fill(painter, bar, theme.colour("raised"), 3)
            if self.verdict and trait in distances:
                likeness = max(0.02, 1 - 2 * distances[trait])
                fill(painter, bar.adjusted(0, 0, -bar.width() * (1 - likeness), 0), theme.colour(trait), 3)
                # Shares of next to no likeness would be noise.
                share = f"{shares(distances)[trait]:.0%}  ·  " if self.verdict.matched else ""
                write(painter, line, f"{share}{distances[trait]:.3f}", theme.colour("text"), _RIGHT)


class Bits(VerdictDrawing):
    """A cell for each bit of the code, marked if it is wrong."""

    _ACROSS = 73

    def __init__(self) -> None:
        super().__init__(tr("Wrong bits before and after the decoder"), 50)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        verdict, width = self.verdict, area.width() / 2 - 8
        before, after = (verdict.wrong_bits, verdict.wrong_bits_after) if verdict else ((), ())
        sides = (
            (tr("Before decoding"), before, verdict and verdict.errors_before),
            (tr("After"), after, verdict and verdict.errors_after),
        )
        for side, (name, wrong, count) in enumerate(sides):
            left = side * (width + 16)
            caption, grid = QRectF(left, 0, width, 18), QRectF(left, 21, width, 28)
            write(painter, caption, name, theme.colour("muted" if verdict else "faint"), _LEFT)
            painter.fillRect(grid, theme.colour("raised"))
            if verdict:
                write(painter, caption, tr("{count} wrong", count=count), theme.colour("text"), _RIGHT)
                step = width / self._ACROSS
                cells = [divmod(bit, self._ACROSS) for bit, is_wrong in enumerate(wrong) if is_wrong]
                painter.fillRect(grid, theme.colour("good", 50))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.colour("bad"))
                painter.drawRects([QRectF(left + x * step, grid.top() + 4 * y, step, 4) for y, x in cells])


class Trace(Painted):
    """Each sample's distance as it comes, and each whole try's as a ring."""

    def __init__(self) -> None:
        super().__init__(tr("Trace of scores"), QSize(200, 56))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.readings: list[Reading] = []

    def show_readings(self, readings: list[Reading]) -> None:
        self.readings = readings
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        fill(painter, area, theme.colour("raised", 140))
        if not self.readings:
            write(painter, area, tr("Scores appear here as samples arrive."), theme.colour("muted"))
            return

        def height(distance: float) -> float:
            return area.bottom() - 4 - (area.height() - 12) * min(1, distance / _FARTHEST)

        limit = height(self.readings[-1].threshold)
        painter.setPen(QPen(theme.colour("muted"), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(6, limit, area.right() - 6, limit))
        write(painter, QRectF(0, limit - 18, area.right() - 8, 17), tr("threshold"), theme.colour("muted"), _RIGHT)
        step = (area.width() - 40) / max(9, len(self.readings) - 1)
        for trait in (*Trait, None):
            own = [(place, one) for place, one in enumerate(self.readings) if one.trait is trait]
            points = [QPointF(20 + place * step, height(one.distance)) for place, one in own]
            painter.setPen(QPen(theme.colour(trait or "text"), 2))
            painter.drawPolyline(QPolygonF(points))
            painter.setBrush(theme.colour(trait or "card"))
            for point in points:
                painter.drawEllipse(point, *(2 * [3 if trait else 5]))
