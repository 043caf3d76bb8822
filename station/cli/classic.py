"""The command that runs the classic paper's experiments."""

from pathlib import Path

import click

from station.cli.context import FILE, Context, echo, progress_bar
from station.domain.packs import PACKS
from station.errors import InputError
from station.evaluation.matchers import Setup
from station.runtime.model_files import ModelFiles


@click.command("classic-tables")
@click.argument("manifest", type=FILE)
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", required=True, help="The folder to write into.")
@click.option("--validation", type=FILE, help="Other people, to fix the parameters on. Else 37% are set aside.")
@click.option(
    "--segmenter",
    type=click.Choice(["network", "hough"]),
    default="network",
    show_default=True,
    help="What outlines the irises.",
)
@click.option("--deep", metavar="MATCHER", help="Also fuse this matcher's scores, at the score and decision levels.")
@click.option("--pack", type=click.Choice(PACKS), default="builtin", show_default=True, help="The face pack.")
@click.pass_obj
def classic_tables(
    context: Context, manifest: Path, out: Path, validation: Path | None, segmenter: str, deep: str | None, pack: str
) -> None:
    """Write the tables and ROC figures of the classic fusion paper for a manifest."""
    if not (out.is_dir() or (out.parent.is_dir() and not out.exists())):
        raise InputError(f"Cannot write into {out}. Name a folder, or a new one inside a folder that exists.")
    from station.papers.classic.tables import write_tables

    setup = Setup(ModelFiles(context.models), pack, progress_bar)
    echo(write_tables(manifest, validation, setup, segmenter == "hough", deep, out), nl=False)
