"""Commands that add, show, change and remove people."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from station.cli.context import FILE, Context, echo_json, echo_table, id_argument, json_option
from station.errors import ConsentError, EnrolmentError, InputError
from station.traits import Trait

if TYPE_CHECKING:
    from station.engine import Source

Images = tuple[Path, ...]


def _consented(_context: click.Context, _option: click.Parameter, given: bool) -> None:
    if not given:
        raise ConsentError("This needs the consent of each person. Ask for it, and confirm it with --consent.")


_consent_option = click.option(
    "--consent", is_flag=True, expose_value=False, callback=_consented, help="Confirm that consent was given."
)
_until_option = click.option("--until", type=click.DateTime(["%Y-%m-%d"]), help="The last day of the consent.")
_duplicate_option = click.option(
    "--allow-duplicate", is_flag=True, help="Enroll a person who matches another id, such as a twin."
)


@click.command()
@id_argument
@click.option("--name", default="", help="The person's name.")
@_consent_option
@_until_option
@click.option("--face", type=FILE, metavar="IMG", multiple=True, help="An image of the face; repeat for more.")
@click.option("--left", type=FILE, metavar="IMG", multiple=True, help="An image of the person's own left eye.")
@click.option("--right", type=FILE, metavar="IMG", multiple=True, help="An image of the person's own right eye.")
@click.option("--frame", type=FILE, metavar="IMG", multiple=True, help="One large image of the face and both eyes.")
@click.option(
    "--cannot",
    type=(click.Choice([trait.value for trait in Trait]), str),
    metavar="TRAIT REASON",
    multiple=True,
    help="Record why a trait cannot be captured.",
)
@_duplicate_option
@click.pass_obj
def enroll(
    context: Context,
    /,
    person_id: str,
    name: str,
    until: datetime | None,
    frame: Images,
    cannot: tuple[tuple[str, str], ...],
    allow_duplicate: bool,
    **images: Images,
) -> None:
    """Enroll a person, or add samples to one whom they match."""
    with context.desk(create=True) as desk:
        consent, parts = desk.take_consent(until and until.date()), [desk.split(one) for one in frame]
        sources: list[list[Source]] = [
            [*images[trait], *(part[trait] for part in parts if trait in part)] for trait in Trait
        ]
        face, left, right = sources
        person = desk.enroll(
            person_id,
            name=name,
            consent=consent,
            face=face,
            left=left,
            right=right,
            exceptions={Trait(trait): reason for trait, reason in cannot},
            allow_duplicate=allow_duplicate,
        )
    click.echo(f"Enrolled {person.id}. Samples held: {person.summary}.")


@click.command("import")
@click.argument("source", metavar="MANIFEST", type=click.Path(readable=False, path_type=Path))
@_consent_option
@_until_option
@_duplicate_option
@json_option
@click.pass_obj
def import_(context: Context, source: Path, until: datetime | None, allow_duplicate: bool, as_json: bool) -> None:
    """Enroll everybody in a manifest, or in a folder with a subfolder for each person."""
    from station.bulk import import_people

    with context.desk(create=True) as desk:
        consent = desk.take_consent(until and until.date())
        report = import_people(desk, source, consent=consent, allow_duplicate=allow_duplicate)
    if as_json:
        echo_json(vars(report))
    else:
        click.echo(report)
    if report.refused:
        raise EnrolmentError("Some rows were refused; the rest are enrolled. Mend the rows listed, and import again.")


@click.command("list")
@click.option("--search", default="", metavar="TEXT", help="Only people with this in their id or name.")
@click.option("--expired", is_flag=True, help="Only people whose consent has ended.")
@json_option
@click.pass_obj
def list_(context: Context, search: str, expired: bool, as_json: bool) -> None:
    """List the people in the gallery."""
    with context.desk() as desk:
        people = desk.people(search, expired)
    if as_json:
        echo_json([person.as_json() for person in people])
    elif people:
        rows = [
            [one.id, one.name, *(str(one.samples.get(trait, 0)) for trait in Trait), one.consent.until]
            for one in people
        ]
        echo_table(["id", "name", *Trait, "consent until"], rows)
    else:
        click.echo("Nobody is listed." if search or expired else "Nobody is enrolled.")


@click.command()
@id_argument
@click.argument("name")
@click.pass_obj
def rename(context: Context, person_id: str, name: str) -> None:
    """Change a person's name."""
    with context.desk() as desk:
        click.echo(f"{person_id} is named {desk.rename(person_id, name).name!r}.")


@click.command()
@id_argument
@_consent_option
@_until_option
@click.pass_obj
def renew(context: Context, person_id: str, until: datetime | None) -> None:
    """Record a person's new consent."""
    with context.desk() as desk:
        person = desk.renew_consent(person_id, desk.take_consent(until and until.date()))
    click.echo(f"{person.id} has consented until {person.consent.until}.")


@click.command()
@id_argument
@click.argument("file", type=FILE)
@click.pass_obj
def export(context: Context, person_id: str, file: Path) -> None:
    """Write all that is held on a person to a ZIP file."""
    with context.desk() as desk:
        desk.admin.export_person(person_id, file)
    click.echo(f"Wrote {file}. It is not encrypted: hand it over, and delete it.")


@click.command()
@click.argument("person_ids", metavar="[ID]...", nargs=-1)
@click.option("--expired", is_flag=True, help="Erase everybody whose consent has ended.")
@click.option("--yes", is_flag=True, help="Confirm the erasure, which cannot be undone.")
@click.pass_obj
def erase(context: Context, person_ids: tuple[str, ...], expired: bool, yes: bool) -> None:
    """Erase people, with their crops, templates and attempts."""
    if bool(person_ids) == expired:
        raise InputError("Say whom to erase: give either ids or --expired.")
    if not yes:
        raise InputError("Erasure cannot be undone. Confirm it with --yes.")
    with context.desk() as desk:
        if expired:
            person_ids = tuple(desk.admin.erase_expired())
        else:
            desk.erase(*person_ids)
    click.echo(f"Erased {', '.join(person_ids) or 'nobody'}.")
