"""The ROC of the shipped calibration, with the threshold marked on it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from station.mdhnd.calibration import DEFAULT_FMR, Calibration, threshold_for
from station.traits import Subset, Trait, in_words, key

# The left edge of the logarithmic axis, where a measured rate of zero is drawn.
_FLOOR = 1e-5
_TICKS = [(-5, "0"), (-4, "0.01%"), (-3, "0.1%"), (-2, "1%"), (-1, "10%"), (0, "100%")]
_CONTEXT: dict[Subset, str] = {(Trait.FACE,): "#c77700", (Trait.LEFT,): "#7a5bc7"}


class RocPlot(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(background="w")
        self.setAccessibleName("ROC curve")
        self.setMinimumHeight(190)
        self._calibration: Calibration | None = None
        self._chart = chart = self.getPlotItem()
        chart.setTitle("ROC on the validation list (virtual people, one sample)", size="9pt", color="#1d232b")
        chart.setMenuEnabled(False)
        chart.setMouseEnabled(False, False)
        chart.hideButtons()
        chart.showGrid(x=True, y=True, alpha=0.15)
        chart.setXRange(-5, 0, padding=0.06)
        chart.addLegend(
            offset=(-6, -6), labelTextColor="#1d232b", labelTextSize="8pt", verSpacing=-8, brush=(255, 255, 255, 215)
        )
        chart.getAxis("bottom").setTicks([_TICKS])
        for side, label in (("bottom", "Strangers accepted"), ("left", "Genuine accepted, %")):
            chart.getAxis(side).setTextPen("#1d232b")
            chart.setLabel(side, label)

    def use(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self.mark(tuple(Trait), threshold_for(DEFAULT_FMR))

    def mark(self, traits: Subset, threshold: float) -> None:
        """Draw the curve of these traits beside those of the face and of one eye, and the threshold's point."""
        if self._calibration is None:
            return
        self._chart.clear()
        for subset, shade in (_CONTEXT | {traits: "#1769c2"}).items():
            curve = self._calibration.curves[key(subset)]
            x, y = np.log10(np.maximum(curve["fmr"], _FLOOR)), 100 * (1 - np.array(curve["fnmr"]))
            style = Qt.PenStyle.SolidLine if subset == traits else Qt.PenStyle.DashLine
            self._chart.plot(x, y, pen=pg.mkPen(shade, width=2, style=style), name=in_words(subset), antialias=True)
            if subset == traits:
                point = [[np.interp(threshold, curve["thresholds"], axis)] for axis in (x, y)]
        self._chart.plot(*point, pen=None, symbol="o", symbolSize=9, symbolBrush="#1d232b", name="threshold")
