"""A gallery that is open to one account: what the account may do, and the changes that have rules of their own."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from station.domain.access import Access
from station.domain.accounts import Account, Permission, Role
from station.domain.listings import AttemptFilter, Excerpt
from station.domain.liveness import Liveness
from station.domain.names import clean_id, clean_reason
from station.domain.people import Consent, Kind, Person
from station.domain.reasons import Reason, explained
from station.domain.settings import Settings
from station.domain.site import Direction, Event, Passage
from station.domain.verdict import Decision
from station.errors import AccessError, GalleryError, InputError
from station.gallery.approval import Approval
from station.gallery.audit import ERASE, AuditLog
from station.gallery.catching_up import catch_up
from station.gallery.crypto import derived, keyed_hash
from station.gallery.keyring import Keyring
from station.gallery.lockouts import Lockouts
from station.gallery.sign_in import Session
from station.gallery.store import Fields
from station.support import clock
from station.support.language import tr

# The pins by which a file knows that a server has taken its place, and the server whose place it took.
MOVED, SUCCEEDS = "moved", "succeeds"


class Gallery:
    """Use each instance from one thread. Another thread opens its own from the same `session`."""

    def __init__(self, session: Session) -> None:
        self.session, self.path = session, session.path
        self.store = store = session.open_store()
        self.people, self.audit, self.lockouts = store.people, AuditLog(store), Lockouts(store.attempts)
        # While it is set, the account may override checks, and the log says who approved.
        self.approval: Approval | None = None
        # Told of this gallery's own events once they are committed. They must neither wait nor raise.
        self.on_event: list[Callable[[Event], object]] = []
        self._untold: list[Event] | None = None
        try:
            self.require(Permission.VIEW)
            catch_up(self)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.store.close()

    def transaction(self, write: bool = True) -> AbstractContextManager[None]:
        return self._telling(self.store.transaction(write))

    def erasing(self) -> AbstractContextManager[None]:
        return self._telling(self.store.erasing())

    @contextmanager
    def _telling(self, transaction: AbstractContextManager[None]) -> Iterator[None]:
        if self._untold is not None:
            with transaction:
                yield
            return
        self._untold = events = list[Event]()
        try:
            with transaction:
                yield
        finally:
            self._untold = None
        for event, listener in product(events, self.on_event):
            listener(event)

    @property
    def desk(self) -> str:
        return self.session.desk

    @property
    def place(self) -> str:
        """The same for a gallery wherever `move` has taken it, and another for any copy of it."""
        if isinstance(self.path, Path):
            return str(self.path)
        return json.loads(self.store.pinned(SUCCEEDS) or "{}").get(self.path.database, self.path.database)

    @property
    def direction(self) -> Direction:
        return Direction(self.desk_setup().get("direction", Direction.IN))

    def desk_setup(self, desk: str | None = None) -> dict[str, Any]:
        """What an administrator has set for this desk or another, such as its direction and its doors."""
        return json.loads(self.store.pinned(f"desk {desk or self.desk}") or "{}")

    def set_desk_setup(self, setup: Fields, desk: str | None = None) -> None:
        self.store.pin(f"desk {desk or self.desk}", json.dumps(setup))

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
        """Every use of a desk begins here, and so sees all that other desks have done until now."""
        self.store.refresh()
        self._refuse_if_moved()
        account = self.account
        if not (permission is Permission.OVERRIDE and self.approval and self.approval.holds(self.keyring)):
            account.require(permission)

    def _refuse_if_moved(self) -> None:
        """Or bars and erasures would part ways. A copy under another name is a backup like any other."""
        if (moved := json.loads(self.store.pinned(MOVED) or "{}")).get("from") == str(self.path):
            message = tr(
                "This gallery has moved to {url}. Use that URL, and delete {path} and its key file.",
                url=moved["to"],
                path=self.path,
            )
            raise GalleryError(message, "moved")

    @contextmanager
    def approved(self, approval: Approval | None) -> Iterator[None]:
        before, self.approval = self.approval, approval
        try:
            yield
        finally:
            self.approval = before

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

    def record(self, action: str, person: int | None = None, detail: str = "", note: str = "", **outcome: Any) -> Event:
        """Add to the audit log and to the events. Every change does, in its own transaction.

        `outcome` has the event's fields for a visit.
        """
        with self.transaction():
            self._refuse_if_moved()
            account = self.account.name
            if self.approval and "approved by" not in detail:
                detail = "; ".join(filter(None, (detail, f"approved by {self.approval.account.name}")))
            number = self.audit.add(account, action, person, detail, note)
            self.store.events.add(event := Event(number, clock.stamp(), action, account, self.desk, **outcome), person)
            assert self._untold is not None
            self._untold.append(event)
        return event

    def log_attempt(
        self, kind: str, person: Person | None, decision: Decision, details: Fields, **outcome: Any
    ) -> None:
        """`outcome` is as for `record`, and may name another `action` than the kind, and give a `note`."""
        key = person.key if person else None
        attempt = {"source": "", "traits": "", "tries": 0, "liveness": Liveness.NOT_CHECKED, **details}
        with self.transaction():
            action = outcome.pop("action", kind)
            event = self.record(action, key, decision, decision=decision, liveness=attempt["liveness"], **outcome)
            shared = {name: getattr(event, name) for name in ("at", "account", "desk", "decision")}
            self.store.attempts.add(attempt | shared | {"kind": kind, "person": key})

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

    def set_access(self, person: Person, access: Access) -> Person:
        """Inside the transaction in which `person` was read. The caller records it."""
        self.people.put(changed := replace(person, access=access))
        self.keep_narrowed_access([(person, access)])
        return changed

    def keep_narrowed_access(self, changes: Sequence[tuple[Person, Access]]) -> None:
        """In the keyring, so that a restore does not widen it again. Each is a person as read, and the new access."""
        held = self.keyring.access
        if kept := {old.key: access for old, access in changes if not old.access.within(access) or old.key in held}:
            with self.changing_keyring() as keyring:
                keyring.access |= {key: (one.start, one.until, bool(one.bar)) for key, one in kept.items()}

    def note_passage(self, person: Person, direction: Direction | None = None) -> Direction:
        """Inside the transaction in which `person` was read. Without a direction, it is this desk's."""
        direction = direction or person.passage.next_at(self.direction)
        self.people.put(replace(person, passage=Passage(direction, clock.stamp(), self.desk)))
        return direction

    def erase(self, keys: Sequence[int], detail: str = "") -> None:
        with self.erasing(), self.changing_keyring() as keyring:
            self.people.expect(keys)
            for key in keys:
                person = self.people.by_key(key)
                # So that next week's staff list does not bring them back unasked.
                self.people.erase(key, self._digest(person.id) if person and person.kind is Kind.STAFF else None)
                if person:
                    self.record(ERASE, key, detail)
                keyring.consents.pop(key, None)
                keyring.access.pop(key, None)
            keyring.erased = sorted({*keyring.erased, *self.people.erased()})

    def was_erased(self, person_id: str) -> bool:
        """Whether a member of staff who had this id was erased."""
        return self.people.was_erased(self._digest(clean_id(person_id)))

    def _digest(self, person_id: str) -> bytes:
        return keyed_hash(derived(self.session.secrets.data, "erased ids"), person_id.encode())
