"""A gallery that is open to one account: what the account may do, and the changes that have rules of their own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

from station.domain.accounts import Account, Permission, Role
from station.domain.listings import AttemptFilter, Excerpt
from station.domain.names import clean_id, clean_reason
from station.domain.people import Consent, Person
from station.domain.reasons import Reason, explained
from station.domain.settings import Settings
from station.domain.verdict import Decision
from station.errors import AccessError, InputError
from station.gallery.audit import ERASE, AuditLog
from station.gallery.keyring import Keyring
from station.gallery.lockouts import Lockouts
from station.gallery.sign_in import Session
from station.gallery.store import Fields
from station.support import clock
from station.support.language import tr


class Gallery:
    """Use each instance from one thread. Another thread opens its own from the same `session`."""

    def __init__(self, session: Session) -> None:
        self.session, self.path = session, session.path
        self.store = store = session.open_store()
        self.people, self.transaction = store.people, store.transaction
        self.audit, self.lockouts = AuditLog(store), Lockouts(store.attempts)
        try:
            self.require(Permission.VIEW)
            self.catch_up()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.store.close()

    @property
    def settings(self) -> Settings:
        return self.store.settings()

    @property
    def keyring(self) -> Keyring:
        return self.store.keyring()

    @contextmanager
    def changing_keyring(self) -> Iterator[Keyring]:
        """The change is part of the gallery's transaction."""
        with self.transaction():
            keyring = deepcopy(self.keyring)
            yield keyring
            self.store.set_keyring(keyring)

    @property
    def account(self) -> Account:
        """Who is signed in, as the keyring has it at this moment."""
        for account, slot in self.keyring.slots.items():
            if slot == self.session.slot:
                # Any account could write the keyring, but none can come by an administrator's audit key.
                forged = account.role is Role.ADMINISTRATOR and not self.session.secrets.audit
                return replace(account, role=Role.OPERATOR) if forged else account
        raise AccessError(tr("This account was removed, or its passphrase was changed. Sign in again."), "signed_out")

    def require(self, permission: Permission) -> None:
        self.account.require(permission)

    def overriding(self, reason: str | None) -> str:
        """The reason for setting a check aside, which takes the permission to; empty if none is given."""
        if reason is None or reason is False:  # type: ignore[comparison-overlap]
            return ""
        self.require(Permission.OVERRIDE)
        if not isinstance(reason, str):
            raise InputError(tr("Setting a check aside takes a reason. Give it as text."))
        return clean_reason(reason)

    def find(self, person_id: str) -> Person | None:
        return self.people.find(clean_id(person_id))

    def person(self, person_id: str) -> Person:
        if person := self.find(person_id):
            return person
        message = tr("Nobody is enrolled as {id!r}. Check the id against the list of people.", id=person_id)
        raise InputError(message, Reason.UNKNOWN_ID)

    def record(self, action: str, person: int | None = None, detail: str = "", note: str = "") -> None:
        """Add to the audit log. Every change does, in its own transaction, so none outlives its account."""
        self.audit.add(self.account.name, action, person, detail, note)

    def log_attempt(self, kind: str, person: Person | None, decision: Decision, details: Fields) -> None:
        with self.transaction():
            self.record(kind, person.key if person else None, decision)
            self.add_attempt(kind, person, decision, details)

    def add_attempt(self, kind: str, person: Person | None, decision: Decision, details: Fields) -> None:
        own = {"at": clock.stamp(), "account": self.account.name, "kind": kind, "decision": decision}
        unless_given = {"person": person.key if person else None, "source": "", "traits": "", "tries": 0}
        self.store.attempts.add({**own, **unless_given, **details})

    def attempts(self, wanted: AttemptFilter, excerpt: Excerpt) -> list[dict[str, Any]]:
        """Attempts of format 1 have their reason in words alone."""
        listed = self.store.attempts.listed(wanted, excerpt)
        return [attempt | {"reason": attempt["reason"] or explained(attempt["reason_codes"])} for attempt in listed]

    def set_consent(self, person: Person, consent: Consent) -> Person:
        """Inside the transaction in which `person` was read."""
        self.people.put(changed := replace(person, consent=consent))
        self.record("consent", person.key, f"text {consent.version} at {consent.at}, until {consent.until}")
        if consent.until < person.consent.until or person.key in self.keyring.consents:
            with self.changing_keyring() as keyring:
                keyring.consents[person.key] = consent.until
        return changed

    def erase(self, keys: Sequence[int], detail: str = "") -> None:
        with self.store.erasing(), self.changing_keyring() as keyring:
            for person in keys:
                if self.people.by_key(person):
                    self.record(ERASE, person, detail)
                self.people.erase(person)
                keyring.consents.pop(person, None)
            keyring.erased = sorted({*keyring.erased, *self.people.erased()})

    def catch_up(self) -> None:
        """Redo what the key file knows of and the gallery does not, as when an older copy was put back."""
        if pending := set(self.keyring.erased) - self.people.erased():
            self.erase(sorted(pending), "listed as erased in the key file")
        if self._overlong_consents() or self._changed_settings():
            with self.transaction():
                for person, until in self._overlong_consents():
                    self.people.put(replace(person, consent=replace(person.consent, until=until, fixed=True)))
                    self.record("consent", person.key, f"until {until}, as in the key file")
                for name, value in self._changed_settings().items():
                    self.store.set_settings(replace(self.settings, **{name: value}))
                    self.record("change setting", detail=f"{name} = {value}, as in the key file")

    def _overlong_consents(self) -> list[tuple[Person, str]]:
        listed = ((self.people.by_key(key), until) for key, until in self.keyring.consents.items())
        return [(person, until) for person, until in listed if person and person.consent.until > until]

    def _changed_settings(self) -> dict[str, Any]:
        held = self.settings.strictness
        return {name: value for name, value in self.keyring.settings.items() if value != held[name]}
