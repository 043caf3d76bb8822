"""Commands for visitors' passes."""

from pathlib import Path
from typing import Any

import click

from station.cli.cameras import camera_option, capturing
from station.cli.context import FILE, NO_MATCH, REFUSED, Context, echo, echo_json, json_option, reason_option
from station.cli.people import consent_option, override_reason_option, override_reasons
from station.cli.visits import visit_options
from station.domain.traits import Trait
from station.domain.verdict import Decision
from station.errors import InputError

_IMAGE_OPTIONS = [f"--{trait}" for trait in Trait]


class SeveralImages(click.Command):
    """Takes `--face a b` for `--face a --face b`, so that a shell's pattern can name the images."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out, option = list[str](), ""
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
            elif option in _IMAGE_OPTIONS and spelt_out[-1] != option:
                spelt_out.append(option)
            spelt_out.append(argument)
        return super().parse_args(ctx, spelt_out)


@click.group("pass")
def pass_() -> None:
    """Issue, verify or revoke a visitor's pass, of which no biometric is kept."""


@pass_.command(cls=SeveralImages)
@click.option("--name", required=True, help="The visitor's name.")
@click.option("--host", default="", help="Whom the visitor has come to see.")
@consent_option
@click.option("--until", metavar="TIME", help="When the pass ends, as 2027-03-01 or '2027-03-01 17:30', if not today.")
@click.option("--face", type=FILE, metavar="IMG...", multiple=True, help="Images of the face; three are best.")
@click.option("--left", type=FILE, metavar="IMG...", multiple=True, help="Images of the visitor's own left eye.")
@click.option("--right", type=FILE, metavar="IMG...", multiple=True, help="Images of the visitor's own right eye.")
@camera_option
@click.option("--out", type=FILE, required=True, help="The badge to write, ending in .png or .pdf.")
@click.option("--allow-duplicate", is_flag=True, help="Issue it although the visitor is like somebody on record.")
@click.option("--without-challenge", is_flag=True, help="Spare somebody who cannot turn their head.")
@override_reason_option
@click.pass_obj
def issue(
    context: Context, /, camera: bool, allow_duplicate: bool, without_challenge: bool, reason: str | None, **given: Any
) -> None:
    """Issue a pass, and write its badge."""
    reasons = override_reasons(reason, allow_duplicate=allow_duplicate, without_challenge=without_challenge)
    with context.desk(create=True) as desk, capturing(desk, camera) as live:
        issued = desk.passes.issue(consent=True, **given, **reasons, **live)
    holder = issued.holder
    echo(f"Issued pass {holder.id} to {holder.name}, valid {holder.access}. The badge is {given['out']}.")
    for caution in issued.cautions:
        echo(caution)


@pass_.command()
@click.argument("file", type=FILE)
@visit_options
@json_option
@click.pass_obj
def verify(context: Context, /, file: Path, frame: Path | None, camera: bool, as_json: bool, **images: Any) -> int:
    """Check that a visitor is the holder of the pass in FILE, an image or a PDF."""
    waiver = images.pop("without_challenge")
    if frame and any(images.values()):
        raise InputError("A visit takes either --frame or an image of each trait. Leave one out.")
    with context.desk() as desk, capturing(desk, camera) as live:
        verdict = desk.passes.verify(file, **(desk.split(frame) if frame else images), **live, without_challenge=waiver)
    if as_json:
        echo_json(verdict.as_json())
    else:
        echo(verdict)
    return {Decision.MATCH: 0, Decision.NO_MATCH: NO_MATCH}.get(verdict.decision, REFUSED)


@pass_.command()
@click.argument("number")
@reason_option
@click.pass_obj
def revoke(context: Context, number: str, reason: str) -> None:
    """End a pass for good."""
    with context.desk() as desk:
        echo(f"Pass {desk.passes.revoke(number, reason).who} is revoked.")
