"""Commands that decide on a visitor, and the log of their decisions."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click

from station.cli.context import FILE, NO_MATCH, Context, echo_json, echo_table, json_option
from station.traits import Trait
from station.verdict import Verdict


def _only_one(_context: click.Context, _option: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
    if len(paths) > 1:
        raise click.BadParameter("a visit takes one image of each trait.")
    return paths[0] if paths else None


def _visit_options(command: Callable[..., int]) -> Callable[..., int]:
    for trait in reversed(Trait):
        hint = f"An image of the visitor's {trait.label}."
        option = click.option(f"--{trait}", type=FILE, metavar="IMG", multiple=True, callback=_only_one, help=hint)
        command = option(command)
    return command


def _report(verdict: Verdict, as_json: bool) -> int:
    if as_json:
        echo_json(asdict(verdict))
    else:
        click.echo(verdict)
    return 0 if verdict.matched else NO_MATCH


@click.command()
@click.argument("person_id", metavar="ID")
@_visit_options
@json_option
@click.pass_obj
def verify(
    context: Context, person_id: str, face: Path | None, left: Path | None, right: Path | None, as_json: bool
) -> int:
    """Check that a visitor is the person enrolled as ID."""
    with context.desk() as desk:
        return _report(desk.verify(person_id, face=face, left=left, right=right), as_json)


@click.command()
@_visit_options
@json_option
@click.pass_obj
def identify(context: Context, face: Path | None, left: Path | None, right: Path | None, as_json: bool) -> int:
    """Find out who a visitor is, if they are enrolled."""
    with context.desk() as desk:
        return _report(desk.identify(face=face, left=left, right=right), as_json)


@click.command()
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, help="How many attempts.")
@json_option
@click.pass_obj
def log(context: Context, limit: int, as_json: bool) -> None:
    """Show the latest attempts, with their scores."""
    with context.desk() as desk:
        attempts = desk.attempts(limit)
    if as_json:
        echo_json(attempts)
        return
    columns = ("at", "kind", "person", "source", "traits", "decision", "distance", "threshold")
    cells = [[attempt[column] for column in columns] for attempt in attempts]
    echo_table(columns, [[f"{cell:.3f}" if isinstance(cell, float) else cell or "" for cell in row] for row in cells])
