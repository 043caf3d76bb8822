"""Commands that set a gallery up."""

import click

from station.cli.context import Context
from station.model_files import PACKS, ModelFiles
from station.policy import Policy


@click.command()
@click.option("--pack", type=click.Choice(PACKS), help="The face pack. By default opencv, if it can be fetched.")
@click.pass_obj
def init(context: Context, pack: str | None) -> None:
    """Create a new gallery."""
    context.new_desk(pack).close()


@click.group(invoke_without_command=True)
@click.pass_context
def models(invocation: click.Context) -> None:
    """Show, fetch or change the face pack."""
    if invocation.invoked_subcommand:
        return
    context: Context = invocation.obj
    files, in_use = ModelFiles(context.models), None
    if context.has_gallery:
        with context.desk() as desk:
            in_use = desk.pack
    for pack in PACKS:
        state = "ready" if files.at_hand(pack) else f"not at hand; `station models use {pack}` fetches it"
        click.echo(f"{pack:8} {'in use, ' if pack == in_use else ''}{state}")


@models.command()
@click.argument("pack", type=click.Choice(PACKS))
@click.pass_obj
def use(context: Context, pack: str) -> None:
    """Fetch a face pack if need be, change to it, and re-encode everybody."""
    with context.desk() if context.has_gallery else context.new_desk(pack) as desk:
        desk.use_pack(pack)
    click.echo(f"The gallery uses the {pack} face pack.")


@click.command()
@click.argument("rule", type=click.Choice([rule.value for rule in Policy]), required=False)
@click.pass_obj
def policy(context: Context, rule: str | None) -> None:
    """Show or set which of their traits a visitor must present."""
    with context.desk() as desk:
        if rule:
            desk.use_policy(rule)
        click.echo(f"{desk.policy}: {desk.policy.meaning}.")
