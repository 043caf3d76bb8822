"""The `station` command: a thin shell over the desk. What is slow to import waits until a command runs."""

import io
import os
import sys
import traceback
from pathlib import Path
from typing import Any

import click

from station.cli import (
    access,
    cameras,
    classic,
    demo,
    doors,
    evaluate,
    mdhnd_tables,
    move,
    passes,
    people,
    records,
    safekeeping,
    setup,
    site,
    train,
    visits,
)
from station.cli.context import JSON_DUE, PASSPHRASE, REFUSED, Context, echo, echo_json, start_window
from station.errors import StationError

SECTIONS: dict[str, tuple[click.Command, ...]] = {
    "Setting up": (demo.demo, setup.init, cameras.cameras, site.desk_, setup.models, setup.settings, setup.doctor),
    "People": (
        people.enroll,
        records.register,
        people.import_,
        people.list_,
        records.edit,
        people.rename,
        people.renew,
        people.export,
        people.erase,
    ),
    "Bars and corrections": (
        records.bar,
        records.unbar,
        records.change_id,
        records.remove_sample,
        records.replace_sample,
        records.swap_eyes,
    ),
    "Visits": (visits.verify, visits.identify, passes.pass_, visits.log, visits.lift, visits.admit),
    "The site": (site.sign_in, site.sign_out, site.roll_call, site.events, doors.doors),
    "Accounts": (access.accounts, access.passphrase, access.recover),
    "Safekeeping": (safekeeping.backup, safekeeping.restore, move.move, safekeeping.audit),
    "Measuring and training": (evaluate.evaluate, train.train, mdhnd_tables.mdhnd_tables, classic.classic_tables),
}


class StationGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, self.commands))
        for heading, commands in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{one.name:{widest}}", one.get_short_help_str(200)) for one in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StationError as error:
            if ctx.meta.get(JSON_DUE):
                echo_json({"error": str(error), "kind": error.kind, "code": error.code})
            raise


@click.group(
    cls=StationGroup,
    commands=[command for commands in SECTIONS.values() for command in commands],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--gallery",
    metavar="PLACE",
    envvar="STATION_GALLERY",
    show_envvar=True,
    help="A gallery file or a postgresql:// URL, if not this computer's usual gallery.",
)
@click.option(
    "--models",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="STATION_MODELS",
    show_envvar=True,
    help="A folder whose weight files are used before the shipped and the downloaded ones.",
)
@click.option(
    "--account", envvar="STATION_ACCOUNT", show_envvar=True, help="Who signs in, if not the first administrator."
)
@click.option(
    "--desk", envvar="STATION_DESK", show_envvar=True, help="This desk's name, if not the one that this computer keeps."
)
@click.version_option(package_name="station")
@click.pass_context
def station(
    invocation: click.Context, gallery: str | None, models: Path | None, account: str | None, desk: str | None
) -> None:
    """Enroll and verify people by face and iris. With no command, open the window.

    Exit status: 0 done or match, 1 no match, 2 refused.
    """
    invocation.obj = context = Context(gallery, models and models.expanduser(), account, desk)
    if invocation.invoked_subcommand is None:
        launch = start_window()
        launch.run(launch.open_window(context.entrance, context.models, account, os.environ.get(PASSPHRASE)))


def main(arguments: list[str] | None = None) -> None:
    """Every failure ends with status 2, because 1 would be read as "no match"."""
    # The libraries' threads otherwise spin while they wait, which is many times slower when the cores are shared.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    for stream in (sys.stdout, sys.stderr):
        # A pipe's encoding may lack the letters of a name.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        sys.exit(station.main(arguments, "station", standalone_mode=False) or 0)
    except click.UsageError as error:
        message = f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'station'} --help`."
    except (StationError, OSError) as error:
        message = str(error)
    except click.Abort:
        message = "Interrupted."
    except Exception:
        traceback.print_exc()
        message = "This is a fault in the station. Please report it with the lines above."
    echo(f"station: {' '.join(message.splitlines())}", err=True)
    sys.exit(REFUSED)
