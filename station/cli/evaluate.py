"""The command that measures error rates."""

from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

import click

from station.cli.context import FILE, Context, echo, echo_json, json_option, progress_bar
from station.domain.traits import Subset, Trait, in_words, subset_of
from station.errors import InputError
from station.evaluation.matchers import DEFAULT_MATCHER, MATCHERS, Setup
from station.mdhnd.codes import CODES
from station.papers.mdhnd.variants import PACK, VARIANTS
from station.runtime.model_files import PACKS, ModelFiles

if TYPE_CHECKING:
    from station.evaluation.report import Report


def _traits(_context: click.Context, _option: click.Parameter, text: str) -> Subset:
    try:
        return subset_of(Trait(name.strip().lower()) for name in text.split(","))
    except ValueError:
        raise click.BadParameter("give any of face, left and right, with commas between them.") from None


def _matcher(_context: click.Context, _option: click.Parameter, name: str) -> str:
    if name not in MATCHERS:
        near = get_close_matches(name.lower(), MATCHERS, 1)
        raise click.BadParameter(f"there is no matcher called {name}.{''.join(f' Try {one}.' for one in near)}")
    return name


def _check_target(path: Path | None, what: str, suffixes: tuple[str, ...]) -> None:
    if path and (path.suffix not in suffixes or not path.parent.is_dir()):
        raise InputError(f"Cannot write {what} to {path}. Name a {' or '.join(suffixes)} file in a folder that exists.")


traits_option = click.option(
    "--traits", default="face,left,right", show_default=True, callback=_traits, help="The traits to use."
)
_FIGURES = (".png", ".svg", ".pdf")
_MATCHER_HELP = (
    f"One of {', '.join(name for name in MATCHERS if name not in VARIANTS)}; or ROW-CODE from the MDHND paper, with "
    f"the row one of {', '.join(dict.fromkeys(variant.row for variant in VARIANTS.values()))} and the code one of "
    f"{', '.join(CODES)}."
)


@click.command()
@click.argument("manifest", type=FILE)
@traits_option
@click.option(
    "--matcher", metavar="NAME", default=DEFAULT_MATCHER, show_default=True, callback=_matcher, help=_MATCHER_HELP
)
@click.option("--pack", type=click.Choice(PACKS), help="The face pack, if not the one a gallery has or would get.")
@click.option("--scores", type=FILE, metavar="FILE.npy", help="Write the N×N distances, reference by probe.")
@click.option("--roc", type=FILE, help="Draw the ROC curve in a .png, .svg or .pdf file.")
@click.option("--cmc", type=FILE, help="Draw the CMC curve likewise.")
@json_option
@click.pass_obj
def evaluate(
    context: Context,
    manifest: Path,
    traits: Subset,
    matcher: str,
    pack: str | None,
    scores: Path | None,
    roc: Path | None,
    cmc: Path | None,
    as_json: bool,
) -> None:
    """Measure verification and identification over all pairs of a manifest's rows."""
    _check_target(scores, "the scores", (".npy",))
    _check_target(roc, "the ROC curve", _FIGURES)
    _check_target(cmc, "the CMC curve", _FIGURES)
    if matcher in VARIANTS:
        if pack not in (None, PACK):
            raise InputError(f"The matcher {matcher} works with the {PACK} pack alone. Leave out --pack.")
        pack = PACK
    import numpy as np

    from station.evaluation import report as reports

    files = ModelFiles(context.models)
    setup = Setup(files, pack or context.pack or files.default_pack(progress_bar), progress_bar)
    evaluation = reports.evaluate(manifest, setup, traits, matcher)
    report = evaluation.report
    if as_json:
        echo_json({"matcher": matcher, **asdict(report)})
    else:
        _echo_report(matcher, report)
    if scores:
        np.save(scores, evaluation.distances, allow_pickle=False)
    if roc or cmc:
        from station.evaluation import figures

        if roc:
            figures.write_roc(roc, {matcher: evaluation.curve}, manifest.name)
        if cmc:
            figures.write_cmc(cmc, {matcher: np.array(report.cmc)}, manifest.name)


def _echo_report(matcher: str, report: "Report") -> None:
    def rate(value: float | None, name: str, digits: int = 3) -> str:
        return "{:.{n}%} ({:.{n}%} to {:.{n}%})".format(value, *report.intervals[name], n=digits)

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
    for failure in report.failures:
        echo("Line {line}, {trait}: {reason}".format(**failure))
