"""Commands that choose this computer's cameras, and what the commands that capture share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from station.cli.context import Context, echo, echo_json, echo_records, json_option, secret
from station.support import clock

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
@click.option("--watch", is_flag=True, help="CAMERA is a folder in which a scanner's program saves its pictures.")
@click.option("--user", default="", help="A network camera's user name. Its password is asked for.")
@click.pass_obj
def use(context: Context, role: str, place: str, watch: bool, user: str) -> None:
    """Choose a camera.

    CAMERA is the id of a camera or a scanner, an RTSP or MJPEG address, a video or a folder of images that stands in
    for a camera, or `none`.
    """
    if watch and user:
        raise click.UsageError("--watch is for a folder and --user for an address. Give one of them.")
    with context.desk() as desk:
        rig = desk.cameras()
        password = secret("The camera's password", "STATION_CAMERA_PASSWORD") if user else ""
        rig.choose(role, choice := None if place == "none" else rig.named(place, watch, user, password))
    echo(f"The {role} camera is {choice.name}." if choice else f"There is no {role} camera.")


@cameras.command()
@json_option
@click.pass_obj
def scanners(context: Context, as_json: bool) -> None:
    """Look for MOSIP scanners on this computer, and show their certificates."""
    with context.desk() as desk:
        records = [
            {
                "id": one.id,
                "name": one.name,
                "state": one.state,
                "issuer": one.issuer,
                "valid until": clock.stamp(one.valid_until) if one.valid_until else "",
                "fingerprint": one.fingerprint,
            }
            for one in desk.scanners.find()
        ]
    if as_json:
        echo_json(records)
        return
    # A table would have to cut the fingerprint short.
    paragraphs = ("\n".join(f"{name}: {value}" for name, value in record.items() if value) for record in records)
    echo("\n\n".join(paragraphs) or "No scanner answers. Plug it in, and start its maker's service.")


@cameras.command()
@click.argument("fingerprint")
@click.pass_obj
def approve(context: Context, fingerprint: str) -> None:
    """Trust the captures that a connected scanner signs with this certificate."""
    with context.desk() as desk:
        echo(f"{desk.scanners.approve(fingerprint).name} is approved.")


@cameras.command()
@click.argument("fingerprint")
@click.pass_obj
def revoke(context: Context, fingerprint: str) -> None:
    """Stop trusting a scanner's certificate."""
    with context.desk() as desk:
        desk.scanners.revoke(fingerprint)
    echo("The approval is revoked.")
