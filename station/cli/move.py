"""The command that moves a gallery to a server."""

import click

from station.cli.context import Context, echo


@click.command()
@click.argument("url")
@click.pass_obj
def move(context: Context, url: str) -> None:
    """Move the gallery to an empty PostgreSQL database, where several desks can share it."""
    context.api.Entrance.at_server(url).require_none()
    with context.desk() as desk:
        people = desk.admin.move(url)
    file, default = context.entrance.path, context.api.Entrance().path
    use = "This computer now uses it" if str(default) == url.strip() else "Name it with --gallery or STATION_GALLERY"
    echo(
        f"Copied and checked the gallery at {url}, with its accounts and logs. People: {people:,}.\n"
        f"{use}. This desk is still {desk.session.desk!r}, and the passphrases and the recovery key are the same.\n"
        f"The file {file} is closed for good, and no erasure reaches it. Make a backup with `station backup`, "
        f"and then delete that file and {file}.keys."
    )
