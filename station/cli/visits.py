"""Commands that decide on a visitor, and the log of their decisions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from station.cli.cameras import camera_option, capturing
from station.cli.context import (
    FILE,
    NO_MATCH,
    REFUSED,
    Context,
    echo,
    echo_json,
    echo_records,
    id_argument,
    json_option,
    reason_option,
)
from station.domain.traits import Trait
from station.domain.verdict import Decision
from station.errors import InputError


def _only_one(_context: click.Context, _option: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
    if len(paths) > 1:
        raise click.BadParameter("a visit takes one image of each trait.")
    return paths[0] if paths else None


def visit_options(command: Callable[..., int]) -> Callable[..., int]:
    hints = {trait.value: f"An image of the visitor's {trait.label}." for trait in Trait}
    for name, hint in reversed([*hints.items(), ("frame", "One large image of the face and both eyes.")]):
        option = click.option(f"--{name}", type=FILE, metavar="IMG", multiple=True, callback=_only_one, help=hint)
        command = option(command)
    waiver = click.option("--without-challenge", metavar="REASON", help="Spare somebody who cannot turn their head.")
    return camera_option(waiver(command))


def _visit(
    context: Context, claimed: str | None, frame: Path | None, camera: bool, images: dict[str, Any], as_json: bool
) -> int:
    waiver = {"without_challenge": images.pop("without_challenge")}
    if frame and any(images.values()):
        raise InputError("A visit takes either --frame or an image of each trait. Leave one out.")
    with context.desk() as desk, capturing(desk, camera) as live:
        given = {**(desk.split(frame) if frame else images), **live, **waiver}
        verdict = desk.identify(**given) if claimed is None else desk.verify(claimed, **given)
    if as_json:
        echo_json(verdict.as_json())
    else:
        echo(verdict)
    return {Decision.MATCH: 0, Decision.NO_MATCH: NO_MATCH}.get(verdict.decision, REFUSED)


@click.command()
@id_argument
@visit_options
@json_option
@click.pass_obj
def verify(context: Context, /, person_id: str, frame: Path | None, camera: bool, as_json: bool, **images: Path) -> int:
    """Check that a visitor is the person enrolled as ID."""
    return _visit(context, person_id, frame, camera, images, as_json)


@click.command()
@visit_options
@json_option
@click.pass_obj
def identify(context: Context, /, frame: Path | None, camera: bool, as_json: bool, **images: Path) -> int:
    """Find out who a visitor is, if they are enrolled."""
    return _visit(context, None, frame, camera, images, as_json)


@click.command()
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, help="How many attempts.")
@click.option("--csv", "file", type=FILE, help="Write every attempt to this file instead.")
@json_option
@click.pass_obj
def log(context: Context, limit: int, file: Path | None, as_json: bool) -> None:
    """Show the latest attempts, with their scores."""
    with context.desk() as desk:
        if file:
            echo(f"Wrote {desk.admin.export_attempts(file):,} attempts to {file}.")
        else:
            columns = ("at", "account", "kind", "person", "source", "traits", "decision", "distance", "threshold")
            echo_records(desk.attempts(limit), (*columns, "liveness", "desk"), as_json)


@click.command()
@click.argument("person_id", metavar="[ID]", required=False)
@reason_option
@click.pass_obj
def lift(context: Context, person_id: str | None, reason: str) -> None:
    """Lift a person's wait or, with no ID, the wait on identification."""
    with context.desk() as desk:
        desk.admin.lift_wait(person_id, reason)
    echo("The wait is lifted.")


@click.command()
@id_argument
@reason_option
@click.pass_obj
def admit(context: Context, person_id: str, reason: str) -> None:
    """Let somebody through by hand, without a match."""
    with context.desk() as desk:
        desk.admin.admit(person_id, reason)
    echo(f"{person_id} is recorded as admitted by hand.")
