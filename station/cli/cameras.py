"""Commands that choose this computer's cameras, and what the commands that capture share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from station.cli.context import Context, echo, echo_records, json_option

if TYPE_CHECKING:
    from station.desk import Desk
    from station.pipeline.session import Guidance

camera_option = click.option("--camera", is_flag=True, help="Capture each trait that has no image from its camera.")


class Prompter:
    """Prints each new instruction, for the operator to pass on."""

    def __init__(self) -> None:
        self._said = ""

    def __call__(self, guidance: Guidance) -> None:
        words = f"{guidance.trait.heading}: {guidance.instruction or 'Hold still'}"
        if words != self._said:
            self._said = words
            echo(words, err=True)


@contextmanager
def capturing(desk: Desk, wanted: bool) -> Iterator[dict[str, Any]]:
    """The arguments that make `enroll`, `verify` and `identify` use the cameras, which are open meanwhile."""
    if not wanted:
        yield {}
        return
    with desk.cameras() as opened:
        yield {"cameras": opened, "guide": Prompter()}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def cameras(invocation: click.Context, as_json: bool) -> None:
    """List or choose this computer's cameras."""
    if not invocation.invoked_subcommand:
        rig = invocation.obj.api.Cameras()
        records = [
            {"id": one.place, "name": one.name, "kind": one.kind, "used for": " and ".join(rig.roles_of(one))}
            for one in rig.available()
        ]
        echo_records(records, ("id", "name", "kind", "used for"), as_json)


@cameras.command()
@click.argument("role", type=click.Choice(["face", "iris"]))
@click.argument("place", metavar="CAMERA")
@click.pass_obj
def use(context: Context, role: str, place: str) -> None:
    """Choose a camera by its id, a video or a folder of images that stands in for one, or `none`."""
    with context.desk() as desk:
        rig = desk.cameras()
        rig.choose(role, choice := None if place == "none" else rig.named(place))
    echo(f"The {role} camera is {choice.name}." if choice else f"There is no {role} camera.")
