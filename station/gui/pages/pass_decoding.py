"""The decoder's work on a pass."""

import math

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter

from station.domain.reasons import Reason
from station.domain.verdict import Verdict
from station.gui import theme
from station.gui.parts.pictures import Painted, fill, write
from station.support.language import tr

_LINE, _ROWS, _ROW_HEIGHT, _GAP = 20, 9, 9, 16
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class PassBits(Painted):
    """A cell for each bit of the codeword, in its trait's stretch, and marked if the decoder had to put it right."""

    def __init__(self) -> None:
        height = 2 * _LINE + _ROWS * _ROW_HEIGHT + 4
        super().__init__(tr("The decoder's work on the pass"), QSize(300, height))
        self.setFixedHeight(height)
        self.verdict: Verdict | None = None
        self.hide()

    def show_verdict(self, verdict: Verdict | None) -> None:
        """It takes room only for a pass that the decoder recovered, or could not."""
        decoded = verdict and verdict.by_pass and (verdict.matched or Reason.NOT_RECOVERED in verdict.reason_codes)
        self.verdict = verdict if decoded else None
        self.setAccessibleDescription(_finding(self.verdict) if self.verdict else "")
        self.setVisible(self.verdict is not None)
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if not (verdict := self.verdict):
            return
        width = (area.width() + _GAP) / len(verdict.traits) - _GAP
        for place, trait in enumerate(verdict.traits):
            caption = QRectF(place * (width + _GAP), 0, width, _LINE)
            grid = QRectF(caption.left(), _LINE, width, _ROWS * _ROW_HEIGHT)
            write(painter, caption, trait.heading, theme.colour(trait), _LEFT)
            if not (wrong := verdict.wrong_bits_by_trait.get(trait)):
                fill(painter, grid, theme.colour("raised"), 3)
                write(painter, grid, "?", theme.colour("muted"))
                continue
            write(painter, caption, tr("{count} put right", count=sum(wrong)), theme.colour("text"), _RIGHT)
            step = width / math.ceil(len(wrong) / _ROWS)
            for bit, is_wrong in enumerate(wrong):
                across, down = divmod(bit, _ROWS)
                cell = QRectF(grid.left() + across * step, grid.top() + down * _ROW_HEIGHT, step - 1, _ROW_HEIGHT - 1)
                painter.fillRect(cell, theme.colour("bad") if is_wrong else theme.colour("good", 70))
        last_line = QRectF(0, area.bottom() - _LINE, area.width(), _LINE)
        write(painter, last_line, _finding(verdict), theme.colour("muted"), _LEFT)


def _finding(verdict: Verdict) -> str:
    if not verdict.matched:
        return tr("Without the codeword, nobody can tell which bits are wrong.")
    counts = {"wrong": verdict.errors_before, "all": len(verdict.wrong_bits)}
    return tr("The decoder put right {wrong} of {all} bits, and recovered the pass's codeword.", **counts)
