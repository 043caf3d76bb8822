"""Commands for this desk's place in the site: who is in the building, and what other systems hear."""

import json
import time
from collections.abc import Mapping
from typing import Any

import click

from station.cli.context import Context, echo, echo_json, echo_table, id_argument, json_option
from station.domain.site import Direction
from station.support import clock

_FOLLOW_SECONDS = 0.1


@click.command("desk")
@click.option("--name", help="This computer's desk, as the logs name it.")
@click.option("--direction", type=click.Choice([one.value for one in Direction]), help="Which way people pass here.")
@json_option
@click.pass_obj
def desk_(context: Context, name: str | None, direction: str | None, as_json: bool) -> None:
    """Show or change this desk's name and direction."""
    with context.desk() as desk:
        if name is not None or direction:
            desk.site.set_up(name, direction)
        name, direction = desk.site.desk()
    if as_json:
        echo_json({"name": name, "direction": direction})
    else:
        echo(f"This desk is {name!r}, and its direction is {direction}.")


@click.command("sign-in")
@id_argument
@click.pass_obj
def sign_in(context: Context, person_id: str) -> None:
    """Let in somebody who is registered without samples."""
    with context.desk() as desk:
        echo(f"{desk.site.sign_in(person_id).who} is signed in.")


@click.command("sign-out")
@id_argument
@click.pass_obj
def sign_out(context: Context, person_id: str) -> None:
    """Take somebody off the roll call."""
    with context.desk() as desk:
        echo(f"{desk.site.sign_out(person_id).who} is signed out.")


@click.command("roll-call")
@json_option
@click.pass_obj
def roll_call(context: Context, as_json: bool) -> None:
    """List who is on site."""
    with context.desk() as desk:
        people = desk.site.roll_call()
    if as_json:
        echo_json([person.as_json() for person in people])
        return
    rows = [
        [one.name, one.id, one.kind, one.organisation, one.host, clock.local(one.passage.at), one.passage.desk]
        for one in people
    ]
    echo_table(["name", "id", "kind", "organisation", "host", "in since", "desk"], rows)
    echo(f"On site: {len(people):,}.")


@click.command()
@click.option(
    "--since", type=click.IntRange(0), help="Only events after this number. With --follow, by default only new ones."
)
@click.option("--follow", is_flag=True, help="Go on, and print each new event as it happens.")
@json_option
@click.pass_obj
def events(context: Context, since: int | None, follow: bool, as_json: bool) -> None:
    """Print verdicts and changes, one to a line."""
    with context.desk() as desk:
        if since is None:
            since = desk.site.latest_event() if follow else 0
        while True:
            # One at a time, since a reader that is slow must not be handed an `open` that has gone stale meanwhile.
            if found := desk.site.events(since, limit=1):
                since = found[0]["number"]
                _echo_event(found[0], as_json)
            elif follow:
                time.sleep(_FOLLOW_SECONDS)
            else:
                return


def _echo_event(event: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(event))
        return
    words = (event[name] for name in ("desk", "kind", "person", "decision", "direction"))
    echo(
        "  ".join(
            [str(event["number"]), clock.local(event["at"]), *filter(None, words), "open" * event["open"]]
        ).strip()
    )
