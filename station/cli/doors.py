"""Commands for the relays and other systems that hear of this desk's events."""

from dataclasses import asdict

import click

from station.cli.context import Context, echo, echo_json, echo_table, json_option, secret
from station.errors import InputError, StationError

name_argument = click.argument("name")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def doors(invocation: click.Context, as_json: bool) -> None:
    """List, add and test the relays and systems that hear of events."""
    if invocation.invoked_subcommand:
        return
    with invocation.obj.desk() as desk:
        receivers = desk.doors.receivers()
    if as_json:
        echo_json(list(map(asdict, receivers)))
    else:
        echo_table(
            ["name", "mode", "sent to", "last try"],
            [[one.name, one.mode, one.target, one.outcome] for one in receivers],
        )


@doors.command()
@name_argument
@click.argument("command", metavar="[-- PROGRAM [ARGUMENT]...]", nargs=-1)
@click.option("--url", metavar="ADDRESS", help="The http or https address to call, in the place of a program.")
@click.option("--get", is_flag=True, help="Call it with GET and without the event, as most relays want.")
@click.option("--user", default="", help="Its user. The password is asked for, or is in STATION_RECEIVER_PASSWORD.")
@click.option("--feed", is_flag=True, help="Send every event, with retries. Never for a relay: any request works it.")
@click.pass_obj
def add(
    context: Context, name: str, command: tuple[str, ...], url: str | None, get: bool, user: str, feed: bool
) -> None:
    """Add a door, which hears only of people who are let through, or a feed."""
    if bool(command) == (url is not None):
        raise InputError("Say where events go: give either --url, or -- and a program.")
    if command and (get or user):
        raise InputError("--get and --user go with --url. Leave them out for a program.")
    mode = "feed" if feed else "door"
    with context.desk() as desk:
        if url is None:
            desk.doors.add_command(name, command, mode)
            echo(f"Added the {mode} {name}.")
        else:
            password = secret("The receiver's password", "STATION_RECEIVER_PASSWORD") if user else ""
            key = desk.doors.add_webhook(name, url, mode, user=user, password=password, get=get)
            echo(f"Added the {mode} {name}.\nSigning secret: {key}\nIt is shown only now. A plain relay needs none.")


@doors.command()
@name_argument
@click.pass_obj
def remove(context: Context, name: str) -> None:
    """Remove a receiver, with the events that wait for it."""
    with context.desk() as desk:
        desk.doors.remove(name)
    echo(f"Removed {name}.")


@doors.command()
@name_argument
@click.pass_obj
def test(context: Context, name: str) -> None:
    """Send a test event. This works a relay, so its door opens."""
    with context.desk() as desk:
        desk.doors.test(name)
    echo(f"{name} took the test event.")


@doors.command()
@click.pass_obj
def deliver(context: Context) -> None:
    """Send the feeds what waits for them, where no window is open to do so."""
    with context.desk() as desk:
        failed = desk.doors.deliver()
    if failed:
        raise StationError(" ".join(f"Events still wait for {one.name}. {one.failure}" for one in failed))
    echo("No events are waiting.")
