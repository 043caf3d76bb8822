"""The people of a gallery file, with their samples and templates.

Each person's samples and templates are sealed with a secret in the person's row. Erasure then has to make sure of that
one small table, rather than rewrite the whole file.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from station.domain.access import Access
from station.domain.listings import EVERYBODY, Excerpt, PeopleFilter
from station.domain.people import SKETCH, Consent, Kind, Person, StoredSample
from station.domain.site import Passage
from station.domain.traits import Subset, Trait, from_key, key
from station.gallery.crypto import new_key, sealed, unsealed
from station.gallery.sqlite.database import Database, ordered, where
from station.gallery.store import Fields
from station.support import clock
from station.support.text import searchable

ORDERS = {
    name: name
    for name in (
        "key",
        "id",
        "traits",
        "enrolled_at",
        "consent_until",
        "kind",
        "organisation",
        "access_until",
        "passage_at",
    )
} | {"name": "folded_name"}
MATCHES_SEARCH = "(instr(folded_id, ?) OR instr(folded_name, ?))"
_PLAIN = ("id", "name", "enrolled_at", "model", "organisation", "host", "note")
_SEALED = ("origin", "crop", "circles", "mask")
_ROWS_AT_ONCE = 5000


class PeopleTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(self, person_id: str) -> Person | None:
        return next(iter(self._select("WHERE id = ?", person_id)), None)

    def by_key(self, person_key: int) -> Person | None:
        return next(iter(self._select("WHERE key = ?", person_key)), None)

    def expect(self, keys: Collection[int], templates: bool = False) -> None:
        """In a file, everybody is at hand."""

    def count(self, wanted: PeopleFilter = EVERYBODY) -> int:
        clause, values = _where(wanted)
        return self._db.value(f"SELECT count(*) FROM people {clause}", *values)

    def listed(self, wanted: PeopleFilter = EVERYBODY, excerpt: Excerpt | None = None) -> list[Person]:
        clause, values = _where(wanted)
        return self._select(f"{clause} {ordered(excerpt or Excerpt('id'), ORDERS, 'key')}", *values)

    def _select(self, clauses: str, *values: object) -> list[Person]:
        pack = "(SELECT value FROM settings WHERE settings.name = 'pack') AS pack"
        return [_person(row) for row in self._db.rows(f"SELECT *, {pack} FROM people {clauses}", *values)]

    def put(self, person: Person) -> None:
        if self._secret(person.key):
            self._db.update("people", person.key, _columns(person))
        else:
            self._db.insert("people", _columns(person) | {"key": person.key, "revision": 0, "secret": new_key()})

    def erase(self, person_key: int, id_digest: bytes | None = None) -> None:
        self._db.run("INSERT OR IGNORE INTO erased VALUES (?, ?, ?)", person_key, self._next_revision(), id_digest)
        self.remove(person_key)

    def remove(self, person_key: int) -> None:
        """All of an erasure but its record."""
        for table in ("samples", "templates", "attempts", "events", "waits"):
            self._db.run(f"DELETE FROM {table} WHERE person = ?", person_key)
        self._db.run("DELETE FROM notes WHERE entry IN (SELECT id FROM audit WHERE person = ?)", person_key)
        self._db.run("DELETE FROM people WHERE key = ?", person_key)

    def was_erased(self, id_digest: bytes) -> bool:
        return bool(self._db.value("SELECT 1 FROM erased WHERE id_digest = ?", id_digest))

    def erased(self) -> set[int]:
        return {person for (person,) in self._db.run("SELECT person FROM erased")}

    def samples(self, person_key: int) -> list[StoredSample]:
        rows = self._db.rows(
            "SELECT secret, samples.* FROM samples JOIN people ON key = person WHERE key = ? ORDER BY samples.id",
            person_key,
        )
        return [_sample(row) for row in rows]

    def set_samples(self, person_key: int, samples: Sequence[StoredSample]) -> None:
        secret = self._secret(person_key)
        self._db.run("DELETE FROM samples WHERE person = ?", person_key)
        for sample in samples:
            boxes = {column: sealed(secret, getattr(sample, column)) for column in _SEALED}
            self._db.insert("samples", {"person": person_key, "trait": sample.trait, "added": sample.added} | boxes)

    def templates(self, person_key: int, model: str) -> dict[Subset, bytes]:
        rows = self._db.run(
            "SELECT t.traits, secret, data FROM templates t JOIN people ON key = person WHERE key = ? AND model = ?",
            person_key,
            model,
        )
        return {from_key(traits): unsealed(secret, box) for traits, secret, box in rows}

    def set_templates(self, person_key: int, model: str, templates: Mapping[Subset, bytes]) -> None:
        secret = self._secret(person_key)
        self._db.run("DELETE FROM templates WHERE person = ?", person_key)
        for subset, data in templates.items():
            self._db.insert("templates", {"traits": key(subset), "person": person_key, "data": sealed(secret, data)})
        self._db.update("people", person_key, {"model": model, "revision": self._next_revision()})

    def outdated(self, model: str) -> list[int]:
        # Two ranges use the index, which "not equal" would not.
        sql = "SELECT key FROM people WHERE (model < ? OR model > ?) AND samples != '{}'"
        return [person for (person,) in self._db.run(sql, model, model)]

    def enrolments(self, model: str) -> dict[Subset, int]:
        rows = self._db.run("SELECT traits, count(*) FROM people WHERE model = ? GROUP BY traits", model)
        return {from_key(traits): count for traits, count in rows}

    @property
    def revision(self) -> int:
        (latest,) = self._db.run("SELECT (SELECT max(revision) FROM people), (SELECT max(revision) FROM erased)")
        return max(revision or 0 for revision in latest)

    def _next_revision(self) -> int:
        return self.revision + 1

    def changed_since(self, revision: int) -> list[int]:
        sql = "SELECT key FROM people WHERE revision > ? UNION ALL SELECT person FROM erased WHERE revision > ?"
        return [person for (person,) in self._db.run(sql, revision, revision)]

    def sketches(self, after: int, until: int, model: str) -> Iterator[tuple[Subset, list[int], bytes]]:
        """Each batch is read on its own, so that a large gallery is not locked against writers meanwhile."""
        # The unary plus keeps SQLite to the order of the keys, in which both tables lie, unless few people changed.
        changed, order = ("revision", "+key") if after else ("+revision", "key")
        sql = f"""SELECT people.traits, key, secret, data FROM people
            CROSS JOIN templates ON person = key AND templates.traits = ?
            WHERE {changed} > ? AND {changed} <= ? AND +model = ? AND {order} > ?
            ORDER BY {order} LIMIT {_ROWS_AT_ONCE}"""
        last = 0
        while rows := self._db.run(sql, key(SKETCH), after, until, model, last):
            last = rows[-1][1]
            for traits, group in groupby(sorted(rows, key=itemgetter(0)), itemgetter(0)):
                _, keys, own_secrets, boxes = zip(*group, strict=True)
                yield from_key(traits), list(keys), b"".join(map(unsealed, own_secrets, boxes, strict=True))

    def _secret(self, person_key: int) -> bytes:
        return self._db.value("SELECT secret FROM people WHERE key = ?", person_key)


def searched_for(text: str) -> list[str] | None:
    """The values of MATCHES_SEARCH."""
    search = searchable(text).encode(errors="replace").decode()
    return [search, search] if search else None


def _where(wanted: PeopleFilter) -> tuple[str, list[object]]:
    today = [clock.today().isoformat()]
    return where(
        {
            MATCHES_SEARCH: searched_for(wanted.search),
            "consent_until > '' AND consent_until < ?": today if wanted.expired else None,
            "consent_until >= ?": today if wanted.consenting else None,
            "passage_direction = 'in'": [] if wanted.on_site else None,
            "kind != 'staff' AND access_until < ? AND access_bar = ''": [wanted.ended_before]
            if wanted.ended_before
            else None,
            "unusable != '{}'": [] if wanted.needing_samples else None,
        }
    )


def _columns(person: Person) -> dict[str, object]:
    """The column `traits` groups the sketches, so it has only the traits that can be compared."""
    return {
        **{name: getattr(person, name) for name in (*_PLAIN, "kind")},
        **{name: json.dumps(getattr(person, name)) for name in ("samples", "exceptions", "unusable")},
        **{
            f"{part}_{name}": value
            for part in ("consent", "access", "passage")
            for name, value in vars(getattr(person, part)).items()
        },
        "folded_id": searchable(person.id),
        "folded_name": searchable(person.name),
        "traits": key(person.usable),
    }


def _person(row: Fields) -> Person:
    by_trait: dict[str, Any] = {
        column: {Trait(trait): value for trait, value in json.loads(row[column]).items()}
        for column in ("samples", "exceptions", "unusable")
    }
    version, at, by, until = (row[f"consent_{name}"] for name in ("version", "at", "by", "until"))
    return Person(
        consent=Consent(version, at, by, until, bool(row["consent_fixed"])),
        pack=json.loads(row["pack"]),
        kind=Kind(row["kind"]),
        access=Access(row["access_start"], row["access_until"], row["access_bar"]),
        passage=Passage(row["passage_direction"], row["passage_at"], row["passage_desk"]),
        **{name: row[name] for name in (*_PLAIN, "key", "revision")},
        **by_trait,
    )


def _sample(row: Fields) -> StoredSample:
    parts = {column: unsealed(row["secret"], row[column]) for column in _SEALED}
    return StoredSample(Trait(row["trait"]), added=bool(row["added"]), **parts)
