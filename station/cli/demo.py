"""The command that shows the station on drawn people."""

import shlex
import tempfile
from pathlib import Path

import click

from station.cli.context import Context, echo, progress_bar, start_window

PICTURE = Path("station-demo.png")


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
    if folder:
        _export(folder)
        return
    from station.desk.engine import Engines
    from station.gui.demo import script

    window = start_window()
    with tempfile.TemporaryDirectory(prefix="station-demo-") as scratch:
        gallery, engines = Path(scratch) / "gallery.db", Engines(context.models)
        if window.has_display():
            window.run(window.open_demo(gallery, engines))
            return
        echo("There is no display, so the demo runs here. All these people are drawn.")
        with script.make_gallery(gallery, engines, progress_bar) as desk:
            for person in desk.people():
                echo(f"Enrolled {person.id} ({person.name}): {person.summary}.")
            for story, outcome in script.visits(desk):
                echo(f"{story}\n    {outcome}")
        window.picture_of_demo(desk.gallery.session, engines, PICTURE)
    echo(f"Saved a picture of the window: {PICTURE.resolve()}")


def _export(folder: Path) -> None:
    from station.synthetic.people import CAST, export

    manifest = export(CAST, folder)
    station = ["station", "--gallery", str(folder / "gallery.db")]
    visit = [
        part for trait in ("face", "left", "right") for part in (f"--{trait}", f"{folder / CAST[0].id / trait}-4.png")
    ]
    echo(f"Wrote the images of {len(CAST)} drawn people, and {manifest}. Try:")
    for command in (
        # The opencv pack knows only real faces, and takes most drawn ones for duplicates of one another.
        ["init", "--pack", "builtin"],
        ["import", str(manifest), "--consent"],
        ["verify", CAST[0].id, *visit],
        ["evaluate", str(manifest)],
    ):
        echo(f"  {shlex.join(station + command)}")
