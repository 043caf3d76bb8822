"""Commands for accounts and passphrases."""

from dataclasses import asdict

import click

from station.cli.context import Context, echo, echo_records, json_option, new_passphrase, secret
from station.domain.accounts import Role


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def accounts(invocation: click.Context, as_json: bool) -> None:
    """List, add or remove accounts."""
    if not invocation.invoked_subcommand:
        with invocation.obj.desk() as desk:
            echo_records([asdict(account) for account in desk.admin.accounts()], ("name", "role"), as_json)


@accounts.command()
@click.argument("name")
@click.option("--role", type=click.Choice([role.value for role in Role]), default="operator", show_default=True)
@click.pass_obj
def add(context: Context, name: str, role: str) -> None:
    """Add an account."""
    with context.desk() as desk:
        desk.admin.add_account(name, new_passphrase(), role)
    echo(f"Added the {role} {name}.")


@accounts.command()
@click.argument("name")
@click.pass_obj
def remove(context: Context, name: str) -> None:
    """Remove an account, and end its sign-ins."""
    with context.desk() as desk:
        desk.admin.remove_account(name)
    echo(f"Removed {name}.")


@accounts.command()
@click.argument("name")
@click.pass_obj
def reset(context: Context, name: str) -> None:
    """Give another account a new passphrase."""
    with context.desk() as desk:
        desk.admin.reset_passphrase(name, new_passphrase())
    echo(f"{name} has a new passphrase.")


@click.command()
@click.pass_obj
def passphrase(context: Context) -> None:
    """Change your own passphrase."""
    with context.desk() as desk:
        desk.change_passphrase(new_passphrase())
    echo("Your passphrase is changed.")


@click.command()
@click.pass_obj
def recover(context: Context) -> None:
    """Give an administrator a new passphrase, with the recovery key."""
    context.entrance.require()
    key = secret("The recovery key", "STATION_RECOVERY_KEY")
    with context.api.Desk(context.entrance.recover(key, context.account, new_passphrase())) as desk:
        echo(f"The administrator {desk.account.name} has the new passphrase.")
