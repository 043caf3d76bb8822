"""Commands for backups and the audit log."""

import os
from pathlib import Path

import click

from station.cli.context import FILE, PASSPHRASE, Context, echo, echo_records, json_option, progress_bar, secret
from station.domain.listings import AUDIT_FIELDS
from station.errors import InputError


@click.command()
@click.argument("file", type=FILE)
@click.pass_obj
def backup(context: Context, file: Path) -> None:
    """Write an encrypted backup, and read it back."""
    with context.desk() as desk:
        people = desk.admin.back_up(file)
    echo(f"Wrote and checked {file} and {file}.keys. Keep the two together. People: {people:,}.")


@click.command()
@click.argument("file", type=FILE)
@click.option("--yes", is_flag=True, help="Confirm that people's names and samples go back to those in the backup.")
@click.pass_obj
def restore(context: Context, file: Path, yes: bool) -> None:
    """Restore a backup. People erased since stay erased, if the gallery's key file is there."""
    if context.entrance.exists and not yes:
        raise InputError("People's names and samples will go back to those in the backup. Confirm it with --yes.")
    passphrases = secret("The passphrase", PASSPHRASE), os.environ.get("STATION_BACKUP_PASSPHRASE")
    echo(context.entrance.restore(file, context.account, *passphrases, progress_bar))


@click.group(invoke_without_command=True)
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, help="How many entries.")
@click.option("--search", default="", metavar="TEXT", help="Only entries with this text.")
@click.option("--csv", "file", type=FILE, help="Write every such entry to this file instead.")
@json_option
@click.pass_context
def audit(invocation: click.Context, limit: int, search: str, file: Path | None, as_json: bool) -> None:
    """Show or check the log of who did what and when."""
    if not invocation.invoked_subcommand:
        with invocation.obj.desk() as desk:
            if file:
                echo(f"Wrote {desk.admin.export_audit(file, search):,} entries to {file}.")
            else:
                echo_records(desk.admin.audit(limit, search=search), AUDIT_FIELDS, as_json)


@audit.command()
@click.pass_obj
def check(context: Context) -> None:
    """Find edited or removed entries, and a cut-off end."""
    with context.desk() as desk:
        echo(f"The audit log is whole: {desk.admin.check_audit():,} entries.")
