"""Who came to this desk last."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from station.desk import Desk
from station.domain.listings import AttemptFilter
from station.domain.verdict import DECISION_LABELS, RECOGNISED, Decision
from station.gui import theme
from station.gui.parts.pictures import Painted, fill, write
from station.support import clock
from station.support.language import tr
from station.support.text import shown

Attempts = Sequence[Mapping[str, Any]]
_MOST_SHOWN, _SEARCHED = 8, 100
_CHIP_WIDTH, _GAP = 172, 8
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft


def last_arrivals(desk: Desk) -> Attempts:
    """A worker's job: today's people who were recognised or let through at this desk, the latest first."""
    name, _ = desk.site.desk()
    return [
        attempt
        for attempt in desk.attempts(_SEARCHED, AttemptFilter(first_day=clock.today()))
        if attempt["desk"] == name
        and attempt["kind"] != "enroll"
        and attempt["decision"] in (*RECOGNISED, Decision.ADMITTED, Decision.SIGNED_OUT)
    ][:_MOST_SHOWN]


class ArrivalStrip(Painted):
    def __init__(self) -> None:
        super().__init__(tr("Last arrivals"), QSize(2 * _CHIP_WIDTH, 46))
        self.setFixedHeight(46)
        self.attempts: Attempts = []

    def show_attempts(self, attempts: Attempts) -> None:
        self.attempts = attempts
        self.setAccessibleDescription("; ".join(" ".join(_lines(attempt)) for attempt in attempts))
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        heading = QRectF(0, 0, 64, area.height())
        write(painter, heading, self.accessibleName(), theme.colour("muted"), _LEFT | Qt.TextFlag.TextWordWrap)
        room = area.adjusted(heading.width() + _GAP, 0, 0, 0)
        if not self.attempts:
            write(painter, room, tr("Nobody yet today."), theme.colour("faint"), _LEFT)
        fitting = max(1, int(room.width() // (_CHIP_WIDTH + _GAP)))
        step = room.width() / fitting
        for place, attempt in enumerate(self.attempts[:fitting]):
            chip = QRectF(room.left() + place * step, 0, step - _GAP, area.height())
            fill(painter, chip, theme.colour("card"))
            turned_away = attempt["decision"] in (Decision.BARRED, Decision.LAPSED)
            for top, text, shade in zip(
                (4, 23), _lines(attempt), ("text", "bad" if turned_away else "muted"), strict=True
            ):
                line = QRectF(chip.left() + 10, top, chip.width() - 16, 19)
                text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(line.width()))
                write(painter, line, text, theme.colour(shade), _LEFT)


def _lines(attempt: Mapping[str, Any]) -> tuple[str, str]:
    time_of_day = clock.local(attempt["at"])[11:16]
    return shown(attempt["name"] or attempt["person"]), f"{time_of_day}  {DECISION_LABELS[attempt['decision']]}"
