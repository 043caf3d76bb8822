"""What the commands share: the global options, progress bars and output."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import click

from station.errors import StationError
from station.progress import Item, Progress

if TYPE_CHECKING:
    from station.desk import Desk

NO_MATCH, REFUSED = 1, 2
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def progress_bar(items: Sequence[Item], description: str, /) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


@dataclass(frozen=True)
class Context:
    gallery: Path | None
    models: Path | None

    @property
    def has_gallery(self) -> bool:
        from station.desk import default_gallery
        from station.gallery.store import exists

        return exists(self.gallery or default_gallery())

    def desk(self, create: bool = False, progress: Progress = progress_bar) -> Desk:
        from station.desk import Desk

        if create and not self.has_gallery:
            return self.new_desk(progress=progress)
        return Desk.open(self.gallery, self.models, progress)

    def new_desk(self, pack: str | None = None, progress: Progress = progress_bar) -> Desk:
        from station.desk import Desk

        desk = Desk.create(self.gallery, self.models, pack, progress)
        other = "builtin" if desk.pack == "opencv" else "opencv"
        why = " The more accurate opencv pack could not be fetched." if not pack and other == "opencv" else ""
        click.echo(
            f"Created {desk.gallery.path} with the {desk.pack} face pack.{why} To change: station models use {other}",
            err=True,
        )
        return desk


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def echo_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)))


def start_window() -> ModuleType:
    """The window's module, or a plain message if Qt's system libraries are missing."""
    try:
        from station.gui import app
    except ImportError as error:
        raise StationError(f"Qt cannot load ({error}). Install its system libraries, as the README says.") from error
    return app
