"""The command that measures error rates."""

from dataclasses import asdict
from pathlib import Path

import click

from station.cli.context import FILE, Context, echo_json, json_option, progress_bar
from station.errors import InputError
from station.evaluation.matchers import MATCHERS, Setup
from station.model_files import PACKS, ModelFiles
from station.traits import Subset, Trait, in_words, subset_of


def _traits(_context: click.Context, _option: click.Parameter, text: str) -> Subset:
    try:
        return subset_of(Trait(name.strip().lower()) for name in text.split(","))
    except ValueError:
        raise click.BadParameter("give any of face, left and right, with commas between them.") from None


@click.command()
@click.argument("manifest", type=FILE)
@click.option("--traits", default="face,left,right", show_default=True, callback=_traits, help="The traits to use.")
@click.option("--matcher", type=click.Choice(list(MATCHERS)), default="mdhnd", show_default=True, help="The matcher.")
@click.option("--pack", type=click.Choice(PACKS), help="The face pack, if not the one a gallery has or would get.")
@click.option("--scores", type=FILE, metavar="FILE.npy", help="Write the N×N distances, reference by probe.")
@json_option
@click.pass_obj
def evaluate(
    context: Context, manifest: Path, traits: Subset, matcher: str, pack: str | None, scores: Path | None, as_json: bool
) -> None:
    """Measure error rates over all pairs of a manifest's rows."""
    if scores and (scores.suffix != ".npy" or not scores.parent.is_dir()):
        raise InputError(f"Cannot write the scores to {scores}. Name a .npy file in a folder that exists.")
    import numpy as np

    from station.evaluation import report as reports

    files = ModelFiles(context.models)
    setup = Setup(files, pack or context.pack or files.default_pack(), progress_bar)
    report, distances = reports.evaluate(manifest, setup, traits, matcher)
    if scores:
        np.save(scores, distances, allow_pickle=False)
    if as_json:
        echo_json({"matcher": matcher, **asdict(report)})
        return
    lines = {
        "Matcher": f"{matcher}, {report.pack} face pack; {in_words(report.traits)}",
        "Samples": f"{report.rows:,} rows of {report.people:,} people",
        "Pairs": f"{report.genuine_pairs:,} genuine, {report.impostor_pairs:,} impostor",
        "Failed to encode": f"{report.failed_to_encode} of {report.images:,} images",
        "Quality gate would refuse": f"{report.refused_by_quality} more, scored all the same",
        "Equal error rate": f"{report.eer:.3%}",
        **{f"False non-matches at FMR {fmr}": f"{fnmr:.3%}" for fmr, fnmr in report.fnmr_at_fmr.items()},
    }
    if report.threshold is not None:
        rates = f"false matches {report.fmr:.4%}, non-matches {report.fnmr:.3%}"
        lines[f"At the threshold {report.threshold:.3f}"] = rates
    for label, value in lines.items():
        click.echo(f"{label:33}{value}")
    for failure in report.failures:
        click.echo("Line {line}, {trait}: {reason}".format(**failure))
