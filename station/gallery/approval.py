"""A supervisor's approval, given with their own passphrase while an operator stays signed in."""

from dataclasses import dataclass, field
from typing import Self

from station.domain.accounts import Account, Permission
from station.domain.names import clean_account
from station.gallery.keyring import Keyring, KeySlot, wrong_passphrase
from station.support import clock

# Long enough to finish an enrolment.
APPROVAL_SECONDS = 600


@dataclass(frozen=True)
class Approval:
    account: Account
    slot: KeySlot = field(repr=False)
    at: str = field(default_factory=clock.stamp)

    @classmethod
    def given(cls, keyring: Keyring, name: str, passphrase: str) -> Self:
        """An account that does not exist takes as long to refuse as a wrong passphrase."""
        account = keyring.named(clean_account(name))
        slot = keyring.slots[account or next(iter(keyring.slots))]
        slot.unlock(passphrase)
        if not account:
            raise wrong_passphrase()
        account.require(Permission.OVERRIDE)
        return cls(account, slot)

    def holds(self, keyring: Keyring) -> bool:
        current = keyring.slots.get(self.account) == self.slot and self.account.may(Permission.OVERRIDE)
        return current and clock.seconds_since(self.at) < APPROVAL_SECONDS
