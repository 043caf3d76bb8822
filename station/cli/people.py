"""Commands that add, show, change and remove people."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from station.capture.columns import FIELDS
from station.capture.dates import DateOrder
from station.cli.cameras import camera_option, capturing
from station.cli.context import FILE, Context, echo, echo_json, echo_table, id_argument, json_option, progress_bar
from station.cli.records import profile_options
from station.domain.people import Person
from station.domain.traits import Trait
from station.errors import ConsentError, EnrolmentError, InputError

if TYPE_CHECKING:
    from station.desk import Desk

Images = tuple[Path, ...]


def _consented(_context: click.Context, _option: click.Parameter, given: bool) -> None:
    if not given:
        raise ConsentError("This needs the consent of each person. Ask for it, and confirm it with --consent.")


consent_option = click.option(
    "--consent", is_flag=True, expose_value=False, callback=_consented, help="Confirm that consent was given."
)
_until_option = click.option("--until", type=click.DateTime(["%Y-%m-%d"]), help="The last day of the consent.")
_duplicate_option = click.option(
    "--allow-duplicate", is_flag=True, help="Enroll a person who matches another id, such as a twin."
)
override_reason_option = click.option("--reason", help="A supervisor's reason for setting a check aside.")


def override_reasons(reason: str | None, **flags: bool) -> dict[str, Any]:
    """The reason under the name of each flag that is set."""
    if any(flags.values()) != (reason is not None):
        options = " or ".join(f"--{name.replace('_', '-')}" for name in flags)
        raise InputError(f"{options} goes with --reason, which says why for the audit log. Give both or neither.")
    return {name: reason if given else None for name, given in flags.items()}


@click.command()
@id_argument
@click.option("--name", default="", help="The person's name.")
@profile_options
@consent_option
@_until_option
@click.option("--face", type=FILE, metavar="IMG", multiple=True, help="An image of the face; repeat for more.")
@click.option("--left", type=FILE, metavar="IMG", multiple=True, help="An image of the person's own left eye.")
@click.option("--right", type=FILE, metavar="IMG", multiple=True, help="An image of the person's own right eye.")
@click.option("--frame", type=FILE, metavar="IMG", multiple=True, help="One large image of the face and both eyes.")
@camera_option
@click.option(
    "--cannot",
    type=(click.Choice([trait.value for trait in Trait]), str),
    metavar="TRAIT REASON",
    multiple=True,
    help="Record why a trait cannot be captured.",
)
@_duplicate_option
@click.option("--vouch", is_flag=True, help="Vouch that this is the person, whose stored samples cannot be used.")
@click.option("--without-challenge", is_flag=True, help="Spare somebody who cannot turn their head.")
@override_reason_option
@click.pass_obj
def enroll(
    context: Context,
    /,
    person_id: str,
    name: str,
    profile: dict[str, str],
    until: datetime | None,
    frame: Images,
    camera: bool,
    cannot: tuple[tuple[str, str], ...],
    allow_duplicate: bool,
    vouch: bool,
    without_challenge: bool,
    reason: str | None,
    **images: Images,
) -> None:
    """Enroll a person, or add samples to one whom they match."""
    reasons = override_reasons(
        reason, allow_duplicate=allow_duplicate, vouch=vouch, without_challenge=without_challenge
    )
    with context.desk(create=True) as desk, capturing(desk, camera) as live:
        consent = desk.take_consent(until)
        person = desk.enroll(
            person_id,
            name=name,
            profile=profile,
            consent=consent,
            face=images["face"],
            left=images["left"],
            right=images["right"],
            frames=frame,
            exceptions={Trait(trait): why for trait, why in cannot},
            **reasons,
            **live,
        )
    echo(f"Enrolled {person.id}. Samples held: {person.summary}.")
    if person.consent.fixed and person.consent.until < consent.until:
        echo(f"The consent still ends on {person.consent.until}, as it was set. `station renew` changes that.")
    for caution in person.cautions:
        echo(caution)


def _columns(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if odd := [one for one in given if "=" not in one]:
        raise InputError(f"--column takes FIELD=HEADER, such as person=Badge, and not {odd[0]!r}.")
    return {field.strip().lower(): header.strip() for field, _, header in (one.partition("=") for one in given)}


@contextmanager
def _desk_for_import(context: Context, dry_run: bool) -> Iterator[Desk]:
    """A dry run makes no gallery. If there is none, it is tried on an empty one that is thrown away."""
    if dry_run and not context.entrance.exists:
        with (
            TemporaryDirectory() as folder,
            context.api.Desk.create(
                Path(folder, "empty.db"), context.models, passphrase=secrets.token_hex(), progress=progress_bar
            ) as desk,
        ):
            yield desk
    else:
        with context.desk(create=True) as desk:
            yield desk


@click.command("import")
@click.argument("source", metavar="LIST|FOLDER", type=click.Path(readable=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--consent", is_flag=True, help="Confirm that everybody with a photo has consented.")
@_until_option
@click.option(
    "--column",
    "columns",
    metavar="FIELD=HEADER",
    multiple=True,
    callback=_columns,
    help=f"Say which column holds a field, or with no header that none does. The fields: {', '.join(FIELDS)}.",
)
@click.option("--dates", type=click.Choice([one.value for one in DateOrder]), help="The order of day, month and year.")
@click.option("--allow-erased", is_flag=True, help="Bring back people who were erased.")
@click.option("--allow-partial", is_flag=True, help="Enroll people without a trait that failed, as an exception.")
@_duplicate_option
@override_reason_option
@json_option
@click.pass_obj
def import_(
    context: Context,
    /,
    source: Path,
    consent: bool,
    until: datetime | None,
    allow_duplicate: bool,
    reason: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Register, update and enroll the people in a staff list, a manifest or a folder of photos."""
    options |= override_reasons(reason, allow_duplicate=allow_duplicate)
    dry_run = options["dry_run"]
    if until and not (consent or dry_run):
        raise InputError("--until is the last day of the consent, and goes with --consent. Access ends by the list.")
    if not context.entrance.exists:
        # So that no gallery is made for an import that cannot begin.
        context.api.importing.read_source(source, consent or dry_run, options["columns"], options["dates"])
    with _desk_for_import(context, dry_run) as desk:
        report = desk.import_people(source, consent=(consent or dry_run) and desk.take_consent(until), **options)
    if as_json:
        echo_json(report.as_json())
    else:
        echo(report)
    if report.refused and dry_run:
        raise EnrolmentError("Some rows would be refused. Mend the rows listed, or import the rest.")
    if report.refused:
        raise EnrolmentError("Some rows were refused; the rest are imported. Mend the rows listed, and import again.")


@click.command("list")
@click.option("--search", default="", metavar="TEXT", help="Only people with this in their id or name.")
@click.option("--expired", is_flag=True, help="Only people whose consent has ended.")
@click.option("--needing-samples", is_flag=True, help="Only people with stored samples that cannot be used.")
@json_option
@click.pass_obj
def list_(context: Context, search: str, expired: bool, needing_samples: bool, as_json: bool) -> None:
    """List the people in the gallery."""
    with context.desk() as desk:
        people = desk.people(search, expired, needing_samples=needing_samples)
    if as_json:
        echo_json([person.as_json() for person in people])
    elif people:
        rows = [
            [one.id, one.name, *(_count(one, trait) for trait in Trait), one.consent.until, str(one.access)]
            for one in people
        ]
        echo_table(["id", "name", *Trait, "consent until", "access"], rows)
    else:
        echo("Nobody is listed." if search or expired or needing_samples else "Nobody is enrolled.")


def _count(person: Person, trait: Trait) -> str:
    unusable = f" ({person.unusable[trait]} unusable)" if trait in person.unusable else ""
    return f"{person.samples.get(trait, 0)}{unusable}"


@click.command()
@id_argument
@click.argument("name")
@click.pass_obj
def rename(context: Context, person_id: str, name: str) -> None:
    """Change a person's name."""
    with context.desk() as desk:
        echo(f"{person_id} is named {desk.rename(person_id, name).name!r}.")


@click.command()
@id_argument
@consent_option
@_until_option
@click.pass_obj
def renew(context: Context, person_id: str, until: datetime | None) -> None:
    """Record a person's new consent."""
    with context.desk() as desk:
        person = desk.renew_consent(person_id, desk.take_consent(until))
    echo(f"{person.id} has consented until {person.consent.until}.")


@click.command()
@id_argument
@click.argument("file", type=FILE)
@click.option("--iso", is_flag=True, help="Add each sample as an ISO/IEC 19794 record of 2011.")
@click.pass_obj
def export(context: Context, person_id: str, file: Path, iso: bool) -> None:
    """Write all that is held on a person to a ZIP file."""
    with context.desk() as desk:
        desk.admin.export_person(person_id, file, iso)
    echo(f"Wrote {file}. It is not encrypted: hand it over, and delete it.")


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
            echo(f"Erased {', '.join(desk.admin.erase_expired()) or 'nobody'}.")
        else:
            receipt = desk.erase(*person_ids)
            echo(f"Erased {', '.join(person_ids)}.\n\n{receipt}")
