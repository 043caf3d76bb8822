"""Commands that set a gallery up and check it."""

from dataclasses import asdict
from pathlib import Path

import click

from station.cli.context import FILE, Context, echo, echo_json, json_option
from station.domain.packs import PACKS
from station.domain.policy import Policy
from station.domain.settings import ChallengeRule
from station.errors import InputError, StationError
from station.runtime.model_files import ModelFiles, install


@click.command()
@click.option("--pack", type=click.Choice(PACKS), help="The face pack. By default opencv, if it can be fetched.")
@click.pass_obj
def init(context: Context, pack: str | None) -> None:
    """Create a new gallery and its first administrator."""
    context.new_desk(pack).close()


@click.group(invoke_without_command=True)
@click.pass_context
def models(invocation: click.Context) -> None:
    """Show, fetch or change the face pack."""
    if invocation.invoked_subcommand:
        return
    context: Context = invocation.obj
    files, in_use = ModelFiles(context.models), context.pack
    for pack in PACKS:
        state = "ready" if files.at_hand(pack) else f"not at hand; `station models use {pack}` fetches it"
        echo(f"{pack:8} {'in use, ' if pack == in_use else ''}{state}")


@models.command()
@click.argument("pack", type=click.Choice(PACKS))
@click.option(
    "--from",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Take the pack's files from this folder, and keep a copy.",
)
@click.pass_obj
def use(context: Context, pack: str, folder: Path | None) -> None:
    """Change to a face pack, fetched if need be, and to the weights of --models; and re-encode everybody."""
    if folder:
        install(pack, folder)
    with context.desk() if context.entrance.exists else context.new_desk(pack) as desk:
        desk.admin.use_models(pack)
        desk.refresh()
        needing = desk.count_people(needing_samples=True)
    echo(f"The gallery uses the {pack} face pack.")
    if needing:
        echo(f"People who need new samples: {needing:,}. See `station list --needing-samples`.")


@click.command()
@click.option("--policy", type=click.Choice([rule.value for rule in Policy]), help="Which traits a visitor presents.")
@click.option("--fmr", type=float, help="The false match rate that an attempt aims at, such as 1e-5.")
@click.option("--consent-days", type=int, help="How long a new consent lasts.")
@click.option("--consent-text", type=FILE, help="A UTF-8 file with the text that people consent to.")
@click.option("--idle-minutes", type=int, help="After how long without use the window locks.")
@click.option(
    "--challenge", type=click.Choice([rule.value for rule in ChallengeRule]), help="Who must turn their head."
)
@click.option("--site", help="The site's name, for reports and receipts.")
@click.option("--visitor-days", type=int, help="How long after their access ends visitors are erased.")
@click.option("--attempt-days", type=int, help="How long attempts and events are kept; 0 is for ever.")
@click.option("--reason", default="", help="Why, for the audit log.")
@json_option
@click.pass_obj
def settings(context: Context, /, as_json: bool, reason: str, consent_text: Path | None, **options: object) -> None:
    """Show or change the gallery's settings."""
    changes = {name: value for name, value in options.items() if value is not None}
    if consent_text:
        try:
            changes["consent_text"] = consent_text.read_text(encoding="utf-8-sig").strip()
        except UnicodeDecodeError:
            raise InputError(f"{consent_text} is not UTF-8 text. Save it as UTF-8.") from None
    with context.desk() as desk:
        current = asdict(desk.admin.change(reason, **changes) if changes else desk.settings)
    if as_json:
        echo_json(current)
        return
    for rule in ("policy", "challenge"):
        current[rule] += f": {current[rule].meaning}"
    for name, value in current.items():
        echo(f"{name.replace('_', '-'):14}{value}")


@click.command()
@json_option
@click.pass_obj
def doctor(context: Context, as_json: bool) -> None:
    """Check the models, the device, the cameras, Qt and the gallery."""
    api, checks = context.api, []
    # A server that is away is one of the findings.
    open_desk = context.desk if context.entrance.shared or context.entrance.exists else None
    for check in api.doctor.examine(api.Engines(context.models), open_desk):
        checks.append(check)
        if not as_json:
            echo(f"{check.subject:9}{check.state:7}{check.finding}")
    if as_json:
        echo_json([asdict(check) for check in checks])
    if fault := next((check for check in checks if check.state == api.doctor.FAULT), None):
        raise StationError(fault.finding)
