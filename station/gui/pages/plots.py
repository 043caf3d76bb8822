"""The ROC, the DET curve and the histograms, linked by one threshold."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from station.domain.settings import FMR_RANGE
from station.domain.thresholds import threshold_for
from station.domain.traits import Subset, traits_label
from station.evaluation.rates import Curve
from station.evaluation.tradeoff import GRID, PastDecisions, Tradeoff
from station.gui import theme
from station.gui.parts.basics import column, row
from station.gui.parts.pictures import Painted, write
from station.support.arrays import Array
from station.support.language import tr

# The low end of each logarithmic axis, where a measured rate of zero is drawn.
_NO_FMR, _NO_FNMR = -6, -4
_BIN = 8
_MARKS = 200
_MOST_CURVES = 10
_DASHES = (Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine, Qt.PenStyle.DashDotDotLine)


def _log(rates: Array | float, floor: int) -> Array:
    return np.log10(np.maximum(rates, 10.0**floor))


def _shade(subset: Subset, fused: str) -> str:
    return fused if len(subset) > 1 else subset[0]


def _ticks(floor: int) -> list[list[tuple[int, str]]]:
    return [[(floor, "0"), *((power, f"{100 * 10.0**power:g}%") for power in range(floor + 1, 1))]]


class Chart(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, title: str, across: str, up: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(240, 170)
        self._words = title, across, up
        self.chart = self.getPlotItem()
        self.chart.setMenuEnabled(False)
        self.chart.setMouseEnabled(False, False)
        self.chart.hideButtons()
        self.chart.disableAutoRange()
        self.chart.showGrid(x=True, y=True, alpha=0.12)
        self.chart.layout.setContentsMargins(0, 0, 12, 4)
        self.chart.getAxis("left").setWidth(62)

    def add(self, item: pg.GraphicsObject) -> pg.GraphicsObject:
        self.chart.addItem(item)
        return item

    def restyle(self, dark: bool) -> None:
        title, across, up = self._words
        ink = theme.colour("muted", dark=dark)
        self.setBackground(theme.colour("card", dark=dark))
        self.chart.setTitle(title, color=theme.colour("text", dark=dark).name(), size="10pt", bold=True)
        for side, words in (("bottom", across), ("left", up)):
            axis = self.chart.getAxis(side)
            axis.setPen(ink)
            axis.setTextPen(ink)
            # With prefixes, a distance of 0.3 would be labelled 300.
            axis.setLabel(words, siPrefixEnableRanges=(), color=ink.name())


class Legend(Painted):
    _ACROSS, _LINE = 4, 18

    def __init__(self) -> None:
        super().__init__(tr("Legend"), QSize(300, self._LINE))
        self.show_entries([], dark=False)

    def show_entries(self, entries: list[tuple[str, QColor, Qt.PenStyle]], dark: bool) -> None:
        self.entries, self._dark = entries, dark
        self.setFixedHeight(self._LINE * max(1, -(-len(entries) // self._ACROSS)))
        self.update()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, theme.colour("card", dark=self._dark))
        width = min(220, (area.width() - 30) / self._ACROSS)
        for place, (name, shade, dash) in enumerate(self.entries):
            left, top = 30 + width * (place % self._ACROSS), self._LINE * (place // self._ACROSS)
            painter.setPen(QPen(shade, 2, dash))
            painter.drawLine(QLineF(left, top + 9, left + 26, top + 9))
            room = QRectF(left + 32, top, width - 32, self._LINE)
            write(painter, room, name, theme.colour("muted", dark=self._dark), Qt.AlignmentFlag.AlignVCenter)


class Plots(QWidget):
    """Every item is made once and given new data, so that redrawing is quick."""

    dragged = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        strangers = tr("Strangers accepted")
        self.roc = Chart(tr("ROC"), strangers, tr("Genuine accepted, %"))
        self.det = Chart(tr("DET"), strangers, tr("Genuine refused"))
        self.histogram = Chart(
            tr("Distances: drag the threshold"), tr("Distance (lower is more alike)"), tr("Share of pairs, %")
        )
        self.charts = (self.roc, self.det, self.histogram)
        self._tradeoff: Tradeoff | None = None
        self._marks_at = 0.0
        self._curves, self._points, self._shades = [], [], []
        for chart in (self.roc, self.det):
            chart.chart.getAxis("bottom").setTicks([_ticks(_NO_FMR)[0][::2]])
            chart.chart.setXRange(_NO_FMR, 0, padding=0.05)
            self._shades.append(chart.add(pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))))
            self._curves.append([chart.add(pg.PlotCurveItem(antialias=True)) for _ in range(_MOST_CURVES)])
            self._points.append(chart.add(pg.ScatterPlotItem(size=11)))
        self._shades.append(
            self.det.add(pg.LinearRegionItem(orientation="horizontal", movable=False, pen=pg.mkPen(None)))
        )
        self.det.chart.getAxis("left").setTicks(_ticks(_NO_FNMR))
        self.det.chart.setYRange(_NO_FNMR, 0, padding=0.05)
        self.histogram.chart.setXRange(0.02, 0.7, padding=0)
        self._bars = [self.histogram.add(pg.PlotCurveItem(fillLevel=0)) for _ in range(2)]
        self.marks = [self.histogram.add(pg.ScatterPlotItem(size=8, symbol=symbol)) for symbol in ("t", "x")]
        self._applied = self.histogram.add(pg.InfiniteLine())
        self.line = self.histogram.add(pg.InfiniteLine(movable=True, bounds=[threshold_for(fmr) for fmr in FMR_RANGE]))
        self.line.addMarker("<|>", 0.5, 16)
        self.line.setCursor(Qt.CursorShape.SizeHorCursor)
        self.line.sigDragged.connect(lambda line: self.dragged.emit(line.value()))
        self.setLayout(column((row((self.roc, 1), (self.det, 1), spacing=0), 1), (self.histogram, 1), spacing=0))

    def restyle(self, dark: bool) -> None:
        for chart in self.charts:
            chart.restyle(dark)
        for shade in self._shades:
            shade.setBrush(theme.colour("faint", 55, dark))
        for point in self._points:
            point.setBrush(theme.colour("text", dark=dark))
            point.setPen(pg.mkPen(theme.colour("card", dark=dark), width=2))
        for bars, marks, name in zip(self._bars, self.marks, ("good", "bad"), strict=True):
            bars.setPen(theme.colour(name, dark=dark))
            bars.setBrush(theme.colour(name, 80, dark))
            marks.setPen(None)
            marks.setBrush(theme.colour(name, dark=dark))
        self._applied.setPen(pg.mkPen(theme.colour("muted", dark=dark), style=Qt.PenStyle.DashLine))
        self.line.setPen(pg.mkPen(theme.colour("accent", dark=dark), width=3))
        self.line.setHoverPen(pg.mkPen(theme.colour("text", dark=dark), width=3))

    def show_curves(
        self,
        tradeoffs: Mapping[Subset, Tradeoff],
        focus: Subset | None,
        classic: Mapping[str, tuple[Subset, Curve]],
        dark: bool,
    ) -> list[tuple[str, QColor, Qt.PenStyle]]:
        """Returns the legend."""
        self._tradeoff = tradeoff = tradeoffs.get(focus or ())
        lines = [
            (traits_label(subset), one.fmr, one.fnmr, _shade(subset, "accent"), subset == focus, Qt.PenStyle.SolidLine)
            for subset, one in tradeoffs.items()
        ]
        lines += [
            (name.capitalize(), one.fmr, one.fnmr, _shade(subset, "muted"), False, dash)
            for (name, (subset, one)), dash in zip(classic.items(), cycle(_DASHES))
        ]
        legend = []
        for place, (roc, det) in enumerate(zip(*self._curves, strict=True)):
            roc.setVisible(place < len(lines))
            det.setVisible(place < len(lines))
            if place < len(lines):
                name, fmr, fnmr, shade, strong, dash = lines[place]
                fmr, fnmr = _corners(fmr, fnmr)
                pen = pg.mkPen(theme.colour(shade, dark=dark), width=2.5 if strong else 1, style=dash)
                roc.setData(_log(fmr, _NO_FMR), 100 * (1 - fnmr), pen=pen, antialias=True)
                det.setData(_log(fmr, _NO_FMR), _log(fnmr, _NO_FNMR), pen=pen, antialias=True)
                legend.append((name, pen.color(), dash))
        for item in (*self._shades, *self._points, *self._bars):
            item.setVisible(tradeoff is not None)
        self._fit(tradeoff)
        return legend

    def _fit(self, tradeoff: Tradeoff | None) -> None:
        lowest, tallest = 90.0, 10.0
        if tradeoff:
            least_fmr, least_fnmr = np.log10([tradeoff.least_fmr, tradeoff.least_fnmr])
            for shade, edge in zip(self._shades, (least_fmr, least_fmr, least_fnmr), strict=True):
                shade.setRegion((-20, edge))
            lowest = max(0, min(lowest, 100 * (1 - tradeoff.at(threshold_for(1e-5))[1]) - 2))
            shares = [100 * np.diff(accepted[::_BIN]) for accepted in (1 - tradeoff.fnmr, tradeoff.fmr)]
            for bars, share in zip(self._bars, shares, strict=True):
                bars.setData(GRID[::_BIN], share, stepMode="center")
            tallest = max(float(np.max(shares)), 1)
        self.roc.chart.setYRange(lowest, 100, padding=0.05)
        self.histogram.chart.setYRange(0, 1.22 * tallest, padding=0)
        self._marks_at = 1.14 * tallest

    def show_attempts(self, past: PastDecisions) -> None:
        distances, matched = past.distances[-_MARKS:], past.matched[-_MARKS:]
        for marks, chosen in zip(self.marks, (matched, ~matched), strict=True):
            marks.setData(distances[chosen].clip(0.025, 0.695), np.full(chosen.sum(), self._marks_at))

    def show_threshold(self, threshold: float, applied: float) -> None:
        self._applied.setValue(applied)
        if not self.line.moving:
            self.line.setValue(threshold)
        if self._tradeoff:
            fmr, fnmr = self._tradeoff.at(threshold)
            for point, height in zip(self._points, (100 * (1 - fnmr), float(_log(fnmr, _NO_FNMR))), strict=True):
                point.setData([float(_log(fmr, _NO_FMR))], [height])


def _corners(fmr: Array, fnmr: Array) -> tuple[Array, Array]:
    """A curve without the points that would fall on one pixel, or within a straight run. Thick lines are slow."""
    cells = np.column_stack([_log(fmr, _NO_FMR) * 40, _log(fnmr, _NO_FNMR) * 40, fnmr * 500]).round()
    kept = np.flatnonzero(np.r_[True, np.diff(cells, axis=0).any(axis=1)])
    across, up = np.diff(fmr[kept]) != 0, np.diff(fnmr[kept]) != 0
    kept = kept[np.r_[True, (across[:-1] | across[1:]) & (up[:-1] | up[1:]), True][: len(kept)]]
    return fmr[kept], fnmr[kept]
