"""The command that shows the station on drawn people."""

from pathlib import Path

import click

from station.cli.context import Context


@click.command()
@click.option(
    "--export",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the drawn people's images and a manifest, and stop.",
)
@click.pass_obj
def demo(context: Context, folder: Path | None) -> None:
    """Try the station on a throwaway gallery of drawn people."""
    from station.cli import demonstration

    if folder:
        demonstration.export_cast(folder)
    else:
        demonstration.run(context.models)
