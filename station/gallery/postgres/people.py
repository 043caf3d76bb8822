"""The people of a shared gallery: each method brings what it needs, and leaves the rest to the file's table."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from station.domain.listings import EVERYBODY, Excerpt, PeopleFilter
from station.domain.people import Kind, Person, StoredSample
from station.domain.traits import Subset
from station.gallery.postgres.mirror import Mirror
from station.gallery.postgres.schema import ROWS
from station.gallery.postgres.sealing import NEVER
from station.gallery.postgres.shelves import (
    ATTEMPTS,
    ERASED,
    EVENTS,
    NOTES,
    PEOPLE,
    SAMPLES,
    SKETCHES,
    TEMPLATES,
    WAITS,
)
from station.gallery.sqlite.database import Database
from station.gallery.sqlite.people import PeopleTable
from station.support import clock

_BY_ID = f"""{ROWS} WHERE shelf IN ({PEOPLE.number}, {WAITS.number}, {SKETCHES.number}, {TEMPLATES.number})
    AND slot = ANY(ARRAY(SELECT slot FROM station_rows WHERE tag = $1 AND tag != 0 AND shelf = {PEOPLE.number}))"""
_ERASING = f"""DELETE FROM station_rows
    WHERE slot = $1 AND shelf IN {tuple(shelf.number for shelf in (PEOPLE, WAITS, SKETCHES, TEMPLATES, SAMPLES))}
    OR tag = $1 AND tag != 0 AND shelf IN {tuple(shelf.number for shelf in (ATTEMPTS, EVENTS, NOTES))}"""


class SharedPeople(PeopleTable):
    def __init__(self, mirror: Mirror) -> None:
        super().__init__(mirror.db)
        self._mirror, self._ledger = mirror, mirror.ledger

    def find(self, person_id: str) -> Person | None:
        mirror = self._mirror
        with mirror.reading():
            if (person := super().find(person_id)) or PEOPLE in mirror.whole:
                return person
            # With all that a visit will ask for next.
            mirror.make_room()
            for key, _ in mirror.fetch(_BY_ID, mirror.sealing.disguised(person_id)).get(PEOPLE, ()):
                mirror.held[PEOPLE].add(key)
                mirror.held[TEMPLATES].add(key)
            return super().find(person_id)

    def by_key(self, person_key: int) -> Person | None:
        with self._mirror.reading():
            self.expect([person_key])
            return super().by_key(person_key)

    def expect(self, keys: Collection[int], templates: bool = False) -> None:
        with self._mirror.reading():
            if templates or PEOPLE not in self._mirror.whole:
                self._mirror.hold(keys, templates)

    def count(self, wanted: PeopleFilter = EVERYBODY) -> int:
        with self._mirror.reading():
            # Every desk asks this on opening, and is spared reading everybody.
            if wanted.ended_before and wanted.ended_before <= self._ledger.head.visitors_end:
                return 0
            self._mirror.hold_whole(PEOPLE, WAITS)
            return super().count(wanted)

    def listed(self, wanted: PeopleFilter = EVERYBODY, excerpt: Excerpt | None = None) -> list[Person]:
        with self._mirror.reading():
            self._mirror.hold_whole(PEOPLE, WAITS)
            return super().listed(wanted, excerpt)

    def put(self, person: Person) -> None:
        with self._mirror.writing():
            self.expect([person.key])
            super().put(person)
            self._mirror.stage(PEOPLE, person.key)
            if person.samples and person.model != self._ledger.head.sole_model:
                self._ledger.amend(sole_model="")
            if person.kind is not Kind.STAFF:
                self._ledger.amend(visitors_end=min(self._ledger.head.visitors_end, person.access.until))
            self._renew_visitors_end()

    def erase(self, person_key: int, id_digest: bytes | None = None) -> None:
        with self._mirror.writing():
            super().erase(person_key, id_digest)
            self._ledger.queue((_ERASING, person_key))
            self._mirror.stage(ERASED, person_key)
            self._renew_visitors_end()

    def _renew_visitors_end(self) -> None:
        if PEOPLE in self._mirror.whole:
            self._ledger.amend(visitors_end=visitors_end(self._db))

    def was_erased(self, id_digest: bytes) -> bool:
        with self._mirror.reading():
            return super().was_erased(id_digest)

    def erased(self) -> set[int]:
        with self._mirror.reading():
            return super().erased()

    def samples(self, person_key: int) -> list[StoredSample]:
        """They are large and seldom read, so none is kept here."""
        with self._mirror.reading():
            sql = f"{ROWS} WHERE shelf IN ({PEOPLE.number}, {SAMPLES.number}) AND slot = $1"
            self._mirror.fetch(sql, person_key)
            samples = super().samples(person_key)
            self._mirror.forget(SAMPLES)
            return samples

    def set_samples(self, person_key: int, samples: Sequence[StoredSample]) -> None:
        with self._mirror.writing():
            self.expect([person_key])
            super().set_samples(person_key, samples)
            self._mirror.stage(SAMPLES, person_key)
            self._mirror.forget(SAMPLES)

    def templates(self, person_key: int, model: str) -> dict[Subset, bytes]:
        with self._mirror.reading():
            self.expect([person_key], templates=True)
            return super().templates(person_key, model)

    def set_templates(self, person_key: int, model: str, templates: Mapping[Subset, bytes]) -> None:
        with self._mirror.writing():
            self.expect([person_key])
            super().set_templates(person_key, model, templates)
            for shelf in (PEOPLE, SKETCHES, TEMPLATES):
                self._mirror.stage(shelf, person_key)
            if model != self._ledger.head.sole_model:
                self._ledger.amend(sole_model=sole_model(self._db) if PEOPLE in self._mirror.whole else "")
            self._mirror.held[TEMPLATES].add(person_key)
            self._mirror.make_room()

    def outdated(self, model: str) -> list[int]:
        with self._mirror.reading():
            if model and model == self._ledger.head.sole_model:
                return []
            self._mirror.hold_whole(PEOPLE, WAITS)
            return super().outdated(model)

    def enrolments(self, model: str) -> dict[Subset, int]:
        with self._mirror.reading():
            self._mirror.hold_whole(PEOPLE, WAITS)
            return super().enrolments(model)

    @property
    def revision(self) -> int:
        with self._mirror.reading():
            return self._ledger.head.revision

    def _next_revision(self) -> int:
        """By the clock, so that a server which has gone back to an older state gives no number again."""
        self._ledger.amend(revision=max(self.revision + 1, int(clock.now().timestamp() * 1000)))
        return self.revision

    def changed_since(self, revision: int) -> list[int]:
        with self._mirror.reading():
            self._mirror.hold_whole(PEOPLE, WAITS)
            return super().changed_since(revision)

    def sketches(self, after: int, until: int, model: str) -> Iterator[tuple[Subset, list[int], bytes]]:
        with self._mirror.reading():
            self._mirror.hold_whole(PEOPLE, WAITS, SKETCHES)
        return super().sketches(after, until, model)


def sole_model(db: Database) -> str:
    """The model that made the templates of everybody who has samples, if one did."""
    sql = "SELECT model FROM people WHERE samples != '{}' ORDER BY model"
    first, last = (db.value(f"{sql} {way} LIMIT 1") for way in ("ASC", "DESC"))
    return first if first and first == last else ""


def visitors_end(db: Database) -> str:
    """The earliest end of access of a visitor whom retention would erase."""
    earliest = db.value("SELECT min(access_until) FROM people WHERE kind != 'staff' AND access_bar = ''")
    return NEVER if earliest is None else earliest
