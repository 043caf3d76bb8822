"""The plots of a threshold's review, drawn for paper."""

from collections.abc import Mapping
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from station.domain.traits import traits_label
from station.evaluation.tradeoff import GRID, Study, Tradeoff
from station.support.language import tr

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Reports are often printed in grey, so lines differ in dashes and points in shape.
_LINES = (("#1f66c1", "-"), ("#b76b00", "--"), ("#7a4fd0", "-."), ("#00838f", ":"))
# For the last threshold, and for the one before it: the point's style, and the line's.
_MARKS: tuple[tuple[dict[str, Any], str], ...] = (
    ({"marker": "o"}, "-"),
    ({"marker": "s", "markerfacecolor": "none", "markersize": 10}, "--"),
)
_UNSUPPORTED = "#e9edf3"
_BIN = 8
_DOTS_PER_INCH = 220


def draw_review(study: Study, thresholds: Mapping[str, float]) -> bytes:
    """A PNG of the ROC, the DET curve and the histograms, with one or two named thresholds marked on each."""
    # The window imports this module as it starts, and matplotlib is slow to load.
    from matplotlib.figure import Figure

    figure = Figure((7.6, 7.4), layout="constrained")
    plots = figure.subplot_mosaic("RD;HH")
    roc, det, histogram = plots["R"], plots["D"], plots["H"]
    traits, fused = next(iter(study.tradeoffs.items()))
    # A logarithmic axis has no zero, so that is drawn a power of ten below the least rate that could be measured.
    no_fmr, no_fnmr = (10 ** np.floor(np.log10(0.5 / count)) for count in (fused.impostor, fused.genuine))
    for (subset, one), (colour, dashes) in zip(study.tradeoffs.items(), _LINES, strict=False):
        across = np.maximum(one.fmr, no_fmr)
        roc.semilogx(across, 100 * (1 - one.fnmr), dashes, color=colour, label=traits_label(subset))
        det.loglog(across, np.maximum(one.fnmr, no_fnmr), dashes, color=colour)
    _draw_histograms(histogram, fused)
    for (name, threshold), (style, dashes) in zip(reversed(list(thresholds.items())), _MARKS, strict=False):
        fmr, fnmr = fused.at(threshold)
        for axes, height in ((roc, 100 * (1 - fnmr)), (det, max(fnmr, no_fnmr))):
            axes.plot(max(fmr, no_fmr), height, linestyle="", color="black", clip_on=False, label=name, **style)
        histogram.axvline(threshold, color="black", linestyle=dashes, label=f"{name}: {threshold:.3f}")

    lowest = min(100 * (1 - one.at(min(thresholds.values()))[1]) for one in study.tradeoffs.values())
    roc.set(title=tr("ROC"), ylabel=tr("Genuine accepted, %"), ylim=(max(-1, min(90, lowest - 5)), 100.8))
    det.set(title=tr("DET"), ylabel=tr("Genuine refused"), ylim=(no_fnmr / 1.5, 1.2))
    det.set_yticks(*_percent_ticks(no_fnmr))
    det.axhspan(no_fnmr / 2, fused.least_fnmr, color=_UNSUPPORTED, zorder=0)
    rates, percents = _percent_ticks(no_fmr)
    for axes in (roc, det):
        axes.set(xlabel=tr("Strangers accepted"), xlim=(no_fmr / 2, 1.2))
        axes.set_xticks(rates[::2], percents[::2])
        axes.axvspan(no_fmr / 2, fused.least_fmr, color=_UNSUPPORTED, zorder=0, label=tr("Too rare for this data"))
        axes.minorticks_off()
    histogram.set_title(tr("Distances: {traits}", traits=traits_label(traits).lower()))
    histogram.legend(fontsize="small")
    figure.legend(*roc.get_legend_handles_labels(), loc="outside upper center", ncols=4, fontsize="small")
    for axes in plots.values():
        axes.grid(alpha=0.3)
    figure.savefig(picture := BytesIO(), format="png", dpi=_DOTS_PER_INCH)
    return picture.getvalue()


def _draw_histograms(axes: Axes, tradeoff: Tradeoff) -> None:
    for accepted, name, colour, hatch in (
        (1 - tradeoff.fnmr, tr("Genuine pairs"), "#17693a", ""),
        (tradeoff.fmr, tr("Strangers"), "#b3261e", "////"),
    ):
        shares = 100 * np.diff(accepted[::_BIN])
        axes.stairs(shares, GRID[::_BIN], fill=True, facecolor=(colour, 0.3), edgecolor=colour, hatch=hatch, label=name)
    axes.set(xlabel=tr("Distance (lower is more alike)"), ylabel=tr("Share of pairs, %"), xlim=(0, 0.7))


def _percent_ticks(zero: float) -> tuple[list[float], list[str]]:
    rates = [10.0**power for power in range(round(np.log10(zero)) + 1, 1)]
    return [zero, *rates], ["0", *(f"{100 * rate:g}%" for rate in rates)]
