"""Running `station demo`: in a window, in the terminal where there is no display, or into a folder."""

import shlex
import tempfile
from itertools import chain
from pathlib import Path

from station.cli.context import echo, progress_bar, start_window
from station.desk.engine import Engines
from station.domain.traits import Trait
from station.gui.demo import script
from station.synthetic.people import CAST, export

PICTURE = Path("station-demo.png")


def run(models: Path | None) -> None:
    window = start_window()
    with tempfile.TemporaryDirectory(prefix="station-demo-") as scratch:
        gallery, engines = Path(scratch) / "gallery.db", Engines(models)
        if window.has_display():
            window.run(window.open_demo(gallery, engines))
            return
        echo("There is no display, so the demo runs here. All these people are drawn.")
        with script.make_gallery(gallery, engines, progress_bar) as desk:
            for person in desk.people():
                echo(f"Enrolled {person.id} ({person.name}): {person.summary}.")
            for story, outcome in chain(script.visits(desk), script.challenges(desk)):
                echo(f"{story}\n    {outcome}")
        window.picture_of_demo(desk.session, engines, PICTURE)
    echo(f"Saved a picture of the window: {PICTURE.resolve()}")


def export_cast(folder: Path) -> None:
    manifest = export(CAST, folder)
    station = ["station", "--gallery", str(folder / "gallery.db")]
    visit = [part for trait in Trait for part in (f"--{trait}", f"{folder / CAST[0].id / trait}-4.png")]
    echo(f"Wrote the images of {len(CAST)} drawn people, and {manifest}. Try:")
    for command in (
        # The opencv pack knows only real faces, and takes most drawn ones for duplicates of one another.
        ["init", "--pack", "builtin"],
        ["import", str(manifest), "--consent"],
        ["verify", CAST[0].id, *visit],
        ["evaluate", str(manifest)],
    ):
        echo(f"  {shlex.join(station + command)}")
