"""What the commands share: the global options, signing in, progress bars and output."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import click

from station.errors import AccessError, StationError
from station.support.text import shown

if TYPE_CHECKING:
    from station.desk import Desk, Entrance

NO_MATCH, REFUSED = 1, 2
PASSPHRASE = "STATION_PASSPHRASE"
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
# Set in click's `meta` from the `--json` option until the JSON is printed.
JSON_DUE = "station.json"
id_argument = click.argument("person_id", metavar="ID")
reason_option = click.option("--reason", required=True, help="Why, for the audit log.")


def _note_json(invocation: click.Context, _option: click.Parameter, given: bool) -> bool:
    invocation.meta[JSON_DUE] = given
    return given


json_option = click.option("--json", "as_json", is_flag=True, is_eager=True, callback=_note_json, help="Print JSON.")


def progress_bar[Item](items: Sequence[Item], description: str, /) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def secret(prompt: str, variable: str, twice: bool = False) -> str:
    """Never from an option, which other users could read in the list of processes."""
    if value := os.environ.get(variable):
        return value
    if not (sys.stdin and sys.stdin.isatty()):
        raise AccessError(f"{prompt} is needed. Set {variable}, or run this in a terminal.")
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))


def new_passphrase() -> str:
    return secret("A new passphrase", "STATION_NEW_PASSPHRASE", twice=True)


@dataclass(frozen=True)
class Context:
    gallery: str | None
    models: Path | None
    account: str | None
    desk_name: str | None = None

    @cached_property
    def api(self) -> ModuleType:
        """`station.desk`, whose libraries take longer to import than `--help` may."""
        from station import desk

        return desk

    @cached_property
    def entrance(self) -> Entrance:
        return self.api.Entrance(self.gallery, self.desk_name)

    @property
    def pack(self) -> str | None:
        """The gallery's face pack, if that can be had without asking."""
        if not (os.environ.get(PASSPHRASE) and self.entrance.exists):
            return None
        with self.desk() as desk:
            return desk.settings.pack

    def desk(self, create: bool = False) -> Desk:
        # A slip in a URL must not start a second gallery, so a shared one is only made by `init`.
        if create and not self.entrance.shared and not self.entrance.exists:
            return self.new_desk(to_errors=True)
        self.entrance.require()
        return self.api.Desk.open(**self._opening, passphrase=secret("The passphrase", PASSPHRASE))

    @property
    def _opening(self) -> dict[str, Any]:
        place = {"gallery": self.gallery, "models": self.models, "account": self.account, "desk": self.desk_name}
        return place | {"progress": progress_bar}

    def new_desk(self, pack: str | None = None, to_errors: bool = False) -> Desk:
        self.entrance.require_none()
        passphrase = secret("A passphrase for the new gallery", PASSPHRASE, twice=True)
        desk: Desk = self.api.Desk.create(**self._opening, passphrase=passphrase, pack=pack)
        other = "builtin" if desk.settings.pack == "opencv" else "opencv"
        failure = desk.engines.files.fetch_failure
        why = f" The more accurate opencv pack could not be fetched: {failure}." if failure else ""
        echo(
            f"Created {self.entrance.path} with the {desk.settings.pack} face pack.{why} "
            f"To change: station models use {other}\n"
            f"The first administrator is {desk.account.name}.\n"
            f"Recovery key: {desk.recovery_key}\n"
            "It is shown only now, and opens the gallery without a passphrase. Keep it away from this computer.",
            err=to_errors,
        )
        return desk


def echo(text: object, err: bool = False, nl: bool = True) -> None:
    """All output goes through here, as names, paths and texts from users' files must not steer the terminal."""
    click.echo(shown(text), err=err, nl=nl)


def echo_json(value: object) -> None:
    click.get_current_context().meta[JSON_DUE] = False
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def echo_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    rows = [list(map(shown, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    echo("\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in (header, *rows)))


def echo_records(records: Sequence[Mapping[str, object]], columns: Sequence[str], as_json: bool) -> None:
    if as_json:
        echo_json(records)
        return
    rows = [[record[column] for column in columns] for record in records]
    echo_table(
        columns, [[f"{cell:.3f}" if isinstance(cell, float) else str(cell or "") for cell in row] for row in rows]
    )


def start_window() -> ModuleType:
    """The window's module, or a plain message if Qt's system libraries are missing."""
    try:
        from station.gui import launch
    except ImportError as error:
        raise StationError(f"Qt cannot load ({error}). Install its system libraries, as the README says.") from error
    return launch
