"""ROC and CMC figures, written to a file whose suffix (.png, .svg or .pdf) gives the format."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from station.evaluation.rates import Curve
from station.support.arrays import Array

# Curves often coincide, so they differ in dashes as well as in colour.
_DASHES = ("-", "--", "-.", ":")


def write_roc(path: Path, curves: Mapping[str, Curve], title: str) -> None:
    """Each named curve's genuine accept rate against its false accept rate, down to the least that was measured."""
    least = min(curve.fmr[curve.fmr > 0].min() for curve in curves.values())
    rates = np.geomspace(least, 1, 400)
    with _axes(path, title, "False accept rate", "Genuine accept rate (%)") as axes:
        for (name, curve), dashes in zip(curves.items(), cycle(_DASHES)):
            axes.semilogx(rates, [100 * (1 - curve.fnmr_at(rate)) for rate in rates], dashes, label=name)


def write_cmc(path: Path, curves: Mapping[str, Array], title: str) -> None:
    """Each named curve is the share of probes whose person is among the nearest 1, 2, … references."""
    with _axes(path, title, "Rank", "Identification rate (%)") as axes:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        for (name, shares), dashes in zip(curves.items(), cycle(_DASHES)):
            axes.plot(np.arange(len(shares)) + 1, 100 * np.asarray(shares), dashes, label=name)


@contextmanager
def _axes(path: Path, title: str, x_label: str, y_label: str) -> Iterator[Axes]:
    figure = Figure((6.4, 4.4), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.set_title(title, fontsize="medium", wrap=True, parse_math=False)
    axes.grid(alpha=0.3)
    yield axes
    axes.legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=110)
