"""The result of the last action: in words, and as a distance against the threshold."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QVBoxLayout, QWidget

from station.errors import CaptureError, StationError
from station.gui.widgets import plain_label, set_tone
from station.traits import in_words
from station.verdict import Verdict

# Strangers lie near 0.5.
_LONGEST = 0.6


class Gauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict: Verdict | None = None
        self.setAccessibleName("Distance against the threshold")
        self.setFixedHeight(56)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.verdict is None or self.verdict.distance is None:
            return
        bar = QRectF(8, 22, self.width() - 16, 12)
        limit, mark = (
            bar.left() + bar.width() * min(1, value / _LONGEST)
            for value in (self.verdict.threshold, self.verdict.distance)
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(bar, QColor("#e9b7b2"))
            painter.fillRect(bar.adjusted(0, 0, limit - bar.right(), 0), QColor("#a5d6b4"))
            painter.setPen(QPen(QColor("#1d232b"), 2))
            painter.drawLine(QPointF(limit, bar.top() - 2), QPointF(limit, bar.bottom() + 4))
            painter.setBrush(QColor("#1d232b"))
            painter.drawEllipse(QPointF(mark, bar.center().y()), 6, 6)
            for text, x, top in (
                (f"distance {self.verdict.distance:.3f}", mark, 0),
                (f"threshold {self.verdict.threshold:.3f}", limit, 38),
            ):
                width = painter.fontMetrics().horizontalAdvance(text) + 2
                place = QRectF(min(max(0, x - width / 2), self.width() - width), top, width, 18)
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)


class Outcome(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.detail, self.gauge = plain_label(role="headline"), plain_label(), Gauge()
        self.headline.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.detail.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.headline, self.detail, self.gauge):
            layout.addWidget(widget)

    def say(self, headline: str, detail: str = "", tone: str = "", verdict: Verdict | None = None) -> None:
        self.headline.setText(headline)
        self.detail.setText(detail)
        set_tone(self.headline, tone)
        self.gauge.verdict = verdict
        self.gauge.update()

    def show_refusal(self, error: StationError) -> None:
        self.say("Could not capture" if isinstance(error, CaptureError) else "Refused", str(error), "warn")

    def show_verdict(self, verdict: Verdict) -> None:
        lines = [verdict.reason or verdict.who]
        if verdict.distance is not None:
            lines.append(f"Compared: {in_words(verdict.traits)}.")
            lines.append(
                f"Wrong bits: {verdict.errors_before} of 511 before the decoder, {verdict.errors_after} after."
            )
        headline, tone = ("✓ Match", "good") if verdict.matched else ("✕ No match", "bad")
        self.say(headline, "\n".join(lines), tone, verdict)
