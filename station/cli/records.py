"""Commands for a person's record: its fields, its access, and corrections."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from station.cli.context import FILE, Context, echo, echo_json, id_argument, json_option, reason_option
from station.domain.people import Kind, Person
from station.domain.traits import Trait

Command = Callable[..., Any]
_trait_argument = click.argument("trait", type=click.Choice([trait.value for trait in Trait]))
_number_argument = click.argument("number", type=int)
_TIME = "as 2027-03-01, '2027-03-01 17:30', today or none"
_PROFILE = {
    "organisation": "The person's organisation or department.",
    "host": "Whom a visitor has come to see.",
    "note": "A line of free text.",
    "access-from": f"When the person may first come in, {_TIME}.",
    "access-until": f"When the person may last come in, {_TIME}.",
}


def profile_options(command: Command) -> Command:
    """The command gets the options that were given as one argument, `profile`."""

    @wraps(command)
    def gathered(*given: Any, **options: Any) -> Any:
        fields = {name: options.pop(name) for name in ("kind", *(one.replace("-", "_") for one in _PROFILE))}
        return command(*given, profile={name: value for name, value in fields.items() if value is not None}, **options)

    decorated: Command = gathered
    for name, hint in reversed(_PROFILE.items()):
        decorated = click.option(f"--{name}", metavar="TIME" if "access" in name else "TEXT", help=hint)(decorated)
    kinds = click.Choice([Kind.STAFF.value, Kind.VISITOR.value])
    return click.option("--kind", type=kinds, help="A visitor's access ends today unless it is given.")(decorated)


def _echo_person(person: Person, as_json: bool = False) -> None:
    if as_json:
        echo_json(person.as_json())
    else:
        echo(f"{person.who}: {person.kind}. Access: {person.access}. Samples: {person.summary}.")


@click.command()
@click.argument("person_id", metavar="[ID]", required=False)
@click.option("--name", default="", help="The person's name.")
@profile_options
@json_option
@click.pass_obj
def register(context: Context, person_id: str | None, name: str, profile: dict[str, str], as_json: bool) -> None:
    """Add a person without samples or, with no ID, a visitor for today."""
    with context.desk(create=True) as desk:
        _echo_person(desk.records.register(person_id, name=name, **profile), as_json)


@click.command()
@id_argument
@profile_options
@json_option
@click.pass_obj
def edit(context: Context, person_id: str, profile: dict[str, str], as_json: bool) -> None:
    """Change the fields or the access of a record."""
    with context.desk() as desk:
        _echo_person(desk.records.amend(person_id, **profile), as_json)


@click.command()
@id_argument
@reason_option
@click.pass_obj
def bar(context: Context, person_id: str, reason: str) -> None:
    """Keep a person out, from this moment on."""
    with context.desk() as desk:
        echo(f"{desk.records.bar(person_id, reason).who} is barred.")


@click.command()
@id_argument
@click.option("--reason", default="", help="Why, for the audit log.")
@click.pass_obj
def unbar(context: Context, person_id: str, reason: str) -> None:
    """Lift a person's bar."""
    with context.desk() as desk:
        person = desk.records.unbar(person_id, reason)
    echo(f"{person.who} is not barred. Access: {person.access}.")


@click.command("change-id")
@click.argument("old")
@click.argument("new")
@click.pass_obj
def change_id(context: Context, old: str, new: str) -> None:
    """Give a person another id."""
    with context.desk() as desk:
        echo(f"{old} is now {desk.corrections.change_id(old, new).who}.")


@click.command("remove-sample")
@id_argument
@_trait_argument
@_number_argument
@reason_option
@click.pass_obj
def remove_sample(context: Context, person_id: str, trait: str, number: int, reason: str) -> None:
    """Remove a sample, by its number from 1 within its trait."""
    with context.desk() as desk:
        _echo_person(desk.corrections.remove_sample(person_id, trait, number, reason))


@click.command("replace-sample")
@id_argument
@_trait_argument
@_number_argument
@click.argument("image", metavar="IMG", type=FILE)
@reason_option
@click.pass_obj
def replace_sample(context: Context, person_id: str, trait: str, number: int, image: Path, reason: str) -> None:
    """Put a new image in the place of a sample."""
    with context.desk() as desk:
        _echo_person(desk.corrections.replace_sample(person_id, trait, number, image, reason))


@click.command("swap-eyes")
@id_argument
@reason_option
@click.pass_obj
def swap_eyes(context: Context, person_id: str, reason: str) -> None:
    """Exchange eyes that were enrolled the wrong way round."""
    with context.desk() as desk:
        _echo_person(desk.corrections.swap_eyes(person_id, reason))
