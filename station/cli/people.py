"""Commands that add, show and remove people."""

from dataclasses import asdict
from pathlib import Path

import click

from station.cli.context import FILE, Context, echo_json, echo_table, json_option, progress_bar
from station.errors import EnrolmentError, InputError
from station.traits import Trait

Images = tuple[Path, ...]


@click.command()
@click.argument("person_id", metavar="ID")
@click.option("--name", default="", help="The person's name.")
@click.option("--consent", is_flag=True, help="Confirm that the person has consented.")
@click.option("--face", type=FILE, metavar="IMG", multiple=True, help="An image of the face; repeat for more.")
@click.option("--left", type=FILE, metavar="IMG", multiple=True, help="An image of the person's own left eye.")
@click.option("--right", type=FILE, metavar="IMG", multiple=True, help="An image of the person's own right eye.")
@click.pass_obj
def enroll(
    context: Context, person_id: str, name: str, consent: bool, face: Images, left: Images, right: Images
) -> None:
    """Enroll a person, or add samples to one whom they match."""
    with context.desk(create=True) as desk:
        person = desk.enroll(person_id, name=name, consent=consent, face=face, left=left, right=right)
    click.echo(f"Enrolled {person.id}. Samples held: {person.summary}.")


@click.command("import")
@click.argument("manifest", type=FILE)
@click.option("--consent", is_flag=True, help="Confirm that everybody in the manifest has consented.")
@click.pass_obj
def import_(context: Context, manifest: Path, consent: bool) -> None:
    """Enroll everybody in a manifest."""
    from station.bulk import import_manifest

    with context.desk(create=True) as desk:
        report = import_manifest(desk, manifest, consent=consent, progress=progress_bar)
    for line, reason in sorted(report.refused.items()):
        click.echo(f"Line {line}: {reason}")
    click.echo(f"People enrolled: {len(report.enrolled)}. Rows refused: {len(report.refused)}.")
    if report.refused:
        raise EnrolmentError("Some rows were refused; the rest are enrolled. Mend the rows listed, and import again.")


@click.command("list")
@json_option
@click.pass_obj
def list_(context: Context, as_json: bool) -> None:
    """List the people in the gallery."""
    with context.desk() as desk:
        people = desk.people()
    if as_json:
        echo_json([asdict(person) for person in people])
    elif people:
        rows = [[one.id, one.name, *(str(one.samples.get(trait, 0)) for trait in Trait)] for one in people]
        echo_table(["id", "name", *Trait], rows)
    else:
        click.echo("Nobody is enrolled.")


@click.command()
@click.argument("person_id", metavar="ID")
@click.option("--yes", is_flag=True, help="Confirm the erasure, which cannot be undone.")
@click.pass_obj
def erase(context: Context, person_id: str, yes: bool) -> None:
    """Erase a person, with their crops, templates and attempts."""
    if not yes:
        raise InputError("Erasure cannot be undone. Confirm it with --yes.")
    with context.desk() as desk:
        desk.erase(person_id)
    click.echo(f"Erased {person_id}.")
