"""The command that runs the MDHND paper's experiments."""

from pathlib import Path

import click

from station.cli.context import FILE, Context, echo, progress_bar
from station.cli.evaluate import traits_option
from station.domain.traits import Subset
from station.errors import InputError
from station.evaluation.matchers import Setup
from station.papers.mdhnd.variants import PACK
from station.runtime.model_files import ModelFiles


@click.command("mdhnd-tables")
@click.argument("manifest", type=FILE)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The folder to write into."
)
@traits_option
@click.pass_obj
def mdhnd_tables(context: Context, manifest: Path, out: Path, traits: Subset) -> None:
    """Write the tables and ROC figures of the MDHND paper for a manifest."""
    if not out.resolve().parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Create it, or choose another --out.")
    from station.papers.mdhnd.tables import write_tables

    echo(write_tables(manifest, Setup(ModelFiles(context.models), PACK, progress_bar), traits, out), nl=False)
