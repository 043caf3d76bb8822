"""The attempts, the events and the audit log of a shared gallery.

They only grow, so their latest rows and one person's are fetched on their own. Any other listing brings the whole log.
"""

from typing import Any

from station.domain.listings import EVERY_ATTEMPT, AttemptFilter, Excerpt
from station.domain.site import Event
from station.gallery.postgres.mirror import Mirror
from station.gallery.postgres.schema import ROWS
from station.gallery.postgres.sealing import damaged
from station.gallery.postgres.shelves import (
    ATTEMPTS,
    AUDIT,
    AUDIT_KEY,
    EVENTS,
    LAST_ENTRY,
    NOTES,
    PEOPLE,
    SOLE,
    WAITS,
    Shelf,
)
from station.gallery.sqlite.attempts import AttemptTable
from station.gallery.sqlite.audit import AuditTable
from station.gallery.sqlite.events import EventTable
from station.gallery.store import AuditEntry, Failures, Fields

_OF_PERSON = "tag = $1 AND tag != 0"


class SharedAttempts(AttemptTable):
    def __init__(self, mirror: Mirror) -> None:
        super().__init__(mirror.db)
        self._mirror, self._ledger = mirror, mirror.ledger

    def add(self, attempt: Fields) -> None:
        with self._mirror.writing():
            self._ledger.amend(last_attempt=(number := self._ledger.head.last_attempt + 1))
            super().add({**attempt, "id": number})
            self._mirror.stage(ATTEMPTS, number)

    def count(self, wanted: AttemptFilter) -> int:
        with self._mirror.reading():
            if wanted == EVERY_ATTEMPT and ATTEMPTS not in self._mirror.whole:
                return _count(self._mirror, ATTEMPTS)
            self._bring(wanted)
            return super().count(wanted)

    def listed(self, wanted: AttemptFilter, excerpt: Excerpt) -> list[dict[str, Any]]:
        with self._mirror.reading():
            if wanted == EVERY_ATTEMPT and (reach := _reach_back(excerpt, "at")):
                _bring(self._mirror, ATTEMPTS, "at != '' ORDER BY at DESC, slot DESC LIMIT $1", reach)
            else:
                self._bring(wanted)
            return super().listed(wanted, excerpt)

    def _bring(self, wanted: AttemptFilter) -> None:
        if wanted.person:
            _bring(self._mirror, ATTEMPTS, _OF_PERSON, wanted.person)
        else:
            self._mirror.hold_whole(PEOPLE, WAITS, ATTEMPTS)

    def of_person(self, person_key: int) -> list[dict[str, Any]]:
        with self._mirror.reading():
            self._bring(AttemptFilter(person=person_key))
            return super().of_person(person_key)

    def scored(self, model: str) -> list[tuple[float, float | None, int]]:
        with self._mirror.reading():
            self._bring(EVERY_ATTEMPT)
            return super().scored(model)

    def any_before(self, stamp: str) -> bool:
        with self._mirror.reading():
            _bring(self._mirror, ATTEMPTS, "at != '' ORDER BY at LIMIT $1", 1)
            return super().any_before(stamp)

    def remove_before(self, stamp: str) -> None:
        with self._mirror.writing():
            super().remove_before(stamp)
            _prune(self._mirror, ATTEMPTS, stamp)

    def failures(self, subject: int) -> Failures | None:
        with self._mirror.reading():
            if WAITS not in self._mirror.whole:
                self._mirror.hold([subject])
            return super().failures(subject)

    def set_failures(self, subject: int, failures: Failures | None) -> None:
        with self._mirror.writing():
            if failures != self.failures(subject):
                super().set_failures(subject, failures)
                self._mirror.stage(WAITS, subject)


class SharedEvents(EventTable):
    def __init__(self, mirror: Mirror) -> None:
        super().__init__(mirror.db)
        self._mirror, self._ledger = mirror, mirror.ledger

    def add(self, event: Event, person_key: int | None) -> None:
        with self._mirror.writing():
            super().add(event, person_key)
            self._mirror.stage(EVENTS, event.number)
            self._ledger.amend(last_event=max(event.number, self._ledger.head.last_event))

    def since(self, number: int, limit: int) -> list[Event]:
        """A door is told of this desk's own event, which is here, without a round trip."""
        with self._mirror.reading():
            here, numbers = super().since(number, limit), range(number + 1, self.latest() + 1)[:limit]
            if len(here) == len(numbers) and all(event.number in numbers for event in here):
                return here
            _bring(self._mirror, EVENTS, "slot > $1 ORDER BY slot LIMIT $2", number, limit)
            return super().since(number, limit)

    def latest(self) -> int:
        with self._mirror.reading():
            return self._ledger.head.last_event

    def remove_before(self, stamp: str) -> None:
        with self._mirror.writing():
            super().remove_before(stamp)
            _prune(self._mirror, EVENTS, stamp)


class SharedAudit(AuditTable):
    def __init__(self, mirror: Mirror) -> None:
        super().__init__(mirror.db)
        self._mirror = mirror

    def next_key(self) -> bytes | None:
        with self._mirror.reading():
            return super().next_key()

    def last(self) -> AuditEntry | None:
        with self._mirror.reading():
            last = super().last()
            # Or the next entry would take an earlier one's place.
            if (last.number if last else 0) != self._mirror.ledger.head.last_entry:
                raise damaged(self._mirror.connection.address)
            return last

    def append(self, entry: AuditEntry, next_key: bytes) -> None:
        with self._mirror.writing():
            super().append(entry, next_key)
            self._mirror.ledger.amend(last_entry=entry.number)
            for shelf, key in ((AUDIT, entry.number), (LAST_ENTRY, SOLE), (AUDIT_KEY, SOLE)):
                self._mirror.stage(shelf, key)
            if entry.note is not None:
                self._mirror.stage(NOTES, entry.number)

    def entries(self) -> list[AuditEntry]:
        """Read afresh, since it is the server's copy that is to be checked."""
        with self._mirror.reading():
            try:
                self._mirror.forget(AUDIT, NOTES)
                self._mirror.hold_whole(AUDIT, NOTES)
                return super().entries()
            finally:
                self._mirror.forget(AUDIT, NOTES)
                self._mirror.fetch(f"{ROWS} WHERE shelf = {LAST_ENTRY.number}")

    def count(self, search: str = "") -> int:
        with self._mirror.reading():
            if not search:
                return _count(self._mirror, AUDIT)
            self._mirror.hold_whole(PEOPLE, WAITS, AUDIT, NOTES)
            return super().count(search)

    def listed(self, excerpt: Excerpt, person: int | None = None, search: str = "") -> list[dict[str, Any]]:
        with self._mirror.reading():
            if person:
                _bring(self._mirror, AUDIT, _OF_PERSON, person)
            elif not search and (reach := _reach_back(excerpt, "entry")):
                _bring(self._mirror, AUDIT, "true ORDER BY slot DESC LIMIT $1", reach)
            else:
                self._mirror.hold_whole(PEOPLE, WAITS, AUDIT, NOTES)
            return super().listed(excerpt, person, search)


def _reach_back(excerpt: Excerpt, order: str) -> int | None:
    """How many of the latest rows cover an excerpt, if it is of the latest."""
    if (excerpt.order, excerpt.descending) == (order, True) and excerpt.limit is not None:
        return min(max(1, excerpt.offset + excerpt.limit), 2**62)
    return None


def _bring(mirror: Mirror, shelf: Shelf, which: str, *values: int) -> None:
    """Some rows of a log, with the people whom they are about and, for the audit log, their notes."""
    if shelf not in mirror.whole:
        sql = f"""WITH found AS ({ROWS} WHERE shelf = {shelf.number} AND {which}) SELECT * FROM found
            UNION ALL {ROWS} WHERE shelf = {PEOPLE.number} AND slot = ANY(ARRAY(SELECT DISTINCT tag FROM found))"""
        if shelf is AUDIT:
            sql += f" UNION ALL {ROWS} WHERE shelf = {NOTES.number} AND slot = ANY(ARRAY(SELECT slot FROM found))"
        mirror.fetch(sql, *values)


def _count(mirror: Mirror, shelf: Shelf) -> int:
    return mirror.ask((f"SELECT count(*) FROM station_rows WHERE shelf = {shelf.number}",))[0][0][0]


def _prune(mirror: Mirror, shelf: Shelf, stamp: str) -> None:
    mirror.ledger.queue((f"DELETE FROM station_rows WHERE shelf = {shelf.number} AND at != '' AND at < $1", stamp))
    mirror.ledger.amend(prunings=mirror.ledger.head.prunings + 1)
