"""Commands for backups and the audit log."""

import os
from dataclasses import asdict
from pathlib import Path

import click

from station.cli.context import (
    FILE,
    PASSPHRASE,
    REFUSED,
    Context,
    echo,
    echo_json,
    echo_records,
    json_option,
    progress_bar,
    secret,
)
from station.domain.listings import AUDIT_FIELDS
from station.errors import InputError


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--status", is_flag=True, help="Show the schedule and the last backup's age. Status 2 if one is overdue.")
@click.option("--due", is_flag=True, help="Make the scheduled backup if it is due. Any account may.")
@click.option("--schedule", "folder", metavar="FOLDER", help="From now on, back up into this folder.")
@click.option("--every", "hours", type=int, metavar="HOURS", help="With --schedule: how often. At first 24.")
@click.option("--keep", type=int, metavar="COUNT", help="With --schedule: how many to keep. At first 7.")
@click.option("--stop", is_flag=True, help="End the schedule. Its backups stay.")
@click.option("--forget-missing", is_flag=True, help="Stop waiting to erase people in earlier folders that are gone.")
@json_option
@click.pass_obj
def backup(
    context: Context,
    file: Path | None,
    status: bool,
    due: bool,
    folder: str | None,
    hours: int | None,
    keep: int | None,
    stop: bool,
    forget_missing: bool,
    as_json: bool,
) -> int:
    """Write an encrypted backup and read it back, now or on a schedule."""
    if sum((file is not None, status, due, folder is not None, stop, forget_missing)) != 1:
        raise InputError("Name a file, or give one of --status, --due, --schedule, --stop and --forget-missing.")
    if folder is None and (hours, keep) != (None, None):
        raise InputError("--every and --keep go with --schedule. Give it, with the folder.")
    with context.desk() as desk:
        said = ""
        if file:
            people = desk.admin.back_up(file)
            said = f"Wrote and checked {file} and {file}.keys. Keep the two together. People: {people:,}."
        elif folder is not None:
            desk.backups.schedule(folder, hours, keep)
        elif stop:
            desk.backups.stop()
        elif forget_missing:
            said = f"Forgot {', '.join(map(str, desk.backups.forget_missing())) or 'no folder'}."
        if (due or folder is not None) and (made := desk.backups.run_due()):
            said = f"Wrote and checked {made}."
        state = desk.backups.state()
    if due and not state.folder:
        raise InputError("No backup is scheduled. Have an administrator run `station backup --schedule FOLDER`.")
    if as_json:
        echo_json(asdict(state) | {"folder": state.folder and str(state.folder), "owed": list(map(str, state.owed))})
    else:
        echo(said if file else f"{said} {state.summary} {state.trouble}".strip())
    return REFUSED if status and state.overdue else 0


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
