"""Running `station evaluate`, and showing its figures."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from station.cli.context import echo, echo_json
from station.domain.traits import Subset, in_words
from station.evaluation import figures
from station.evaluation.matchers import Setup
from station.evaluation.report import Report, evaluate
from station.papers.loading import load_matcher


def run(
    manifest: Path, setup: Setup, traits: Subset, matcher: str, files: Mapping[str, Path | None], as_json: bool
) -> None:
    """`files` says where the `scores`, the `roc` and the `cmc` go, if anywhere."""
    evaluation = evaluate(manifest, setup, traits, partial(load_matcher, matcher))
    report = evaluation.report
    if as_json:
        echo_json({"matcher": matcher, **asdict(report)})
    else:
        _echo_report(matcher, report)
    if path := files["scores"]:
        np.save(path, evaluation.distances, allow_pickle=False)
    if path := files["roc"]:
        figures.write_roc(path, {matcher: evaluation.curve}, manifest.name)
    if path := files["cmc"]:
        figures.write_cmc(path, {matcher: np.array(report.cmc)}, manifest.name)


def _echo_report(matcher: str, report: Report) -> None:
    def rate(value: float | None, name: str, digits: int = 3) -> str:
        low, high = report.intervals[name]
        # Enough digits that the upper end never reads as zero.
        digits = max(digits, math.ceil(-math.log10(100 * high)))
        if value == 0:
            return f"{value:.{digits}%} (no errors; at most {high:.{digits}%})"
        return f"{value:.{digits}%} ({low:.{digits}%} to {high:.{digits}%})"

    lines = {
        "Matcher": f"{matcher}, {report.pack} face pack; {in_words(report.traits)}",
        "Samples": f"{report.rows:,} rows of {report.people:,} people",
        "Failed to encode": f"{report.failed_to_encode} of {report.images:,} images",
        "Quality gate would refuse": f"{report.refused_by_quality} more, scored all the same",
        "Pairs": f"{report.genuine_pairs:,} genuine, {report.impostor_pairs:,} impostor",
        "Equal error rate": rate(report.eer, "eer"),
        **{
            f"False non-matches at FMR {fmr}": rate(fnmr, f"fnmr_at_fmr.{fmr}")
            for fmr, fnmr in report.fnmr_at_fmr.items()
        },
    }
    if report.threshold is not None:
        lines["Threshold"] = f"{report.threshold:.3f}"
        lines["False matches at it"] = rate(report.fmr, "fmr", 4)
        lines["False non-matches at it"] = rate(report.fnmr, "fnmr")
    lines |= {
        "Searches": f"{report.probes:,}, with each person's first row enrolled",
        "Found at rank 1": rate(report.rank1, "rank1"),
        **{f"Found by rank {rank}": f"{report.cmc[rank - 1]:.3%}" for rank in (5, 10) if rank < len(report.cmc)},
        **{
            f"Open set: misses at FPIR {fpir}": rate(fnir, f"fnir_at_fpir.{fpir}")
            for fpir, fnir in report.fnir_at_fpir.items()
        },
    }
    for label, value in lines.items():
        echo(f"{label:33}{value}")
    echo("In brackets: 95% confidence intervals, from resampling people.")
    if 0 in (report.eer, report.fmr, report.fnmr, 1 - report.rank1):
        echo("With no errors, the bound counts each person once or, for false matches, each two people.")
    for failure in report.failures:
        echo("Line {line}, {trait}: {reason}".format(**failure))
