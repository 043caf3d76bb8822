"""The people of a gallery, with their samples and templates.

Each person's samples and templates are sealed with a secret in the person's row. Erasure then has to make sure of that
one small table, rather than rewrite the whole file.
"""

import json
import secrets
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from operator import itemgetter

from station.domain.people import SKETCH, Consent, Excerpt, Person, StoredSample, clean_id
from station.domain.traits import Subset, Trait, from_key, key, subset_of
from station.errors import InputError
from station.gallery.crypto import new_key, sealed, unsealed
from station.gallery.database import Database, Row
from station.support import clock
from station.support.arguments import of_type
from station.support.language import tr
from station.support.text import folded

ORDERS = {name: name for name in ("traits", "enrolled_at", "consent_until")} | {"id": "id", "name": "folded_name"}
MATCHES_SEARCH = "(instr(folded_id, ?) OR instr(folded_name, ?))"
_NEEDS_SAMPLES = "unusable != '{}'"
_SEALED = ("origin", "crop", "circles", "mask")
_ROWS_AT_ONCE = 5000


class People:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(self, person_id: str) -> Person | None:
        return next(iter(self._select("WHERE id = ?", clean_id(person_id))), None)

    def get(self, person_id: str) -> Person:
        if person := self.find(person_id):
            return person
        raise InputError(tr("Nobody is enrolled as {id!r}. Check the id against the list of people.", id=person_id))

    def by_key(self, person_key: int) -> Person | None:
        return next(iter(self._select("WHERE key = ?", person_key)), None)

    def count(self, search: str = "", expired: bool = False, needing_samples: bool = False) -> int:
        where, values = _filter(search, expired, needing_samples)
        return self._db.value(f"SELECT count(*) FROM people {where}", *values)

    def listed(
        self, search: str = "", expired: bool = False, window: Excerpt | None = None, needing_samples: bool = False
    ) -> list[Person]:
        where, values = _filter(search, expired, needing_samples)
        return self._select(f"{where} {(window or Excerpt('id')).sql(ORDERS, 'key')}", *values)

    def sampled(self, count: int) -> list[Person]:
        """Some people whose consent holds: a fair sample, as keys are random, and one that changes little."""
        return self._select("WHERE consent_until >= ? ORDER BY key LIMIT ?", clock.today().isoformat(), count)

    def outdated(self, model: str) -> list[int]:
        """The keys of the people whose templates another model made."""
        sql = "SELECT key FROM people WHERE model < ? OR model > ?"
        return [person for (person,) in self._db.run(sql, model, model)]

    def enrolments(self, model: str) -> dict[Subset, int]:
        """How many people have each subset of usable traits."""
        rows = self._db.run("SELECT traits, count(*) FROM people WHERE model = ? GROUP BY traits", model)
        return {from_key(traits): count for traits, count in rows}

    @property
    def revision(self) -> int:
        return self._db.value("SELECT max(revision) FROM people") or 0

    @property
    def erasures(self) -> int:
        return self._db.value("SELECT count(*) FROM erased")

    def _select(self, clauses: str, *values: object) -> list[Person]:
        pack = "(SELECT value FROM settings WHERE settings.name = 'pack') AS pack"
        return [_person(row) for row in self._db.rows(f"SELECT *, {pack} FROM people {clauses}", *values)]

    def create(self, person_id: str, consent: Consent) -> int:
        """The key of a new person, who must get samples and templates in the same transaction."""
        person_key = 1 + secrets.randbits(62)
        empty = {"name": "", "folded_name": "", "traits": "", "samples": "{}", "exceptions": "{}", "model": ""}
        own = {"key": person_key, "id": person_id, "folded_id": folded(person_id), "enrolled_at": clock.stamp()}
        self._db.insert("people", own | empty | _columns(consent) | {"revision": 0, "secret": new_key()})
        return person_key

    def set_name(self, person_key: int, name: str) -> None:
        self._db.update("people", person_key, {"name": name, "folded_name": folded(name)})

    def set_consent(self, person_key: int, consent: Consent) -> None:
        self._db.update("people", person_key, _columns(consent))

    def set_exceptions(self, person_key: int, exceptions: Mapping[Trait, str]) -> None:
        self._db.update("people", person_key, {"exceptions": json.dumps(exceptions)})

    def add_samples(self, person_key: int, samples: Sequence[StoredSample]) -> None:
        secret = self._secret(person_key)
        for sample in samples:
            boxes = {column: sealed(secret, getattr(sample, column)) for column in _SEALED}
            own = {"person": person_key, "trait": sample.trait.value, "added": sample.added}
            self._db.insert("samples", own | boxes)
        counts = Counter(trait for (trait,) in self._db.run("SELECT trait FROM samples WHERE person = ?", person_key))
        self._db.update("people", person_key, {"samples": json.dumps(counts), "traits": key(subset_of(counts))})

    def remove_samples(self, person_key: int, samples: Collection[StoredSample]) -> None:
        """Others must be added in the same transaction."""
        rows = self._db.run("SELECT id FROM samples WHERE person = ? ORDER BY id", person_key)
        for (row,), sample in zip(rows, self.samples(person_key), strict=True):
            if sample in samples:
                self._db.run("DELETE FROM samples WHERE id = ?", row)

    def samples(self, person_key: int) -> list[StoredSample]:
        sql = f"SELECT secret, trait, added, {', '.join(_SEALED)} FROM samples JOIN people ON key = person"
        return [
            StoredSample(Trait(trait), origin, crop, circles, mask, bool(added))
            for secret, trait, added, *boxes in self._db.run(f"{sql} WHERE key = ? ORDER BY samples.id", person_key)
            for origin, crop, circles, mask in [[unsealed(secret, box) for box in boxes]]
        ]

    def set_unusable(self, person: Person, counts: Mapping[Trait, int]) -> None:
        """The column `traits` groups the sketches, so it has only the traits that can be compared."""
        usable = replace(person, unusable=dict(counts)).usable
        self._db.update("people", person.key, {"unusable": json.dumps(counts), "traits": key(usable)})

    def set_templates(self, person_key: int, model: str, templates: Mapping[Subset, bytes]) -> None:
        secret = self._secret(person_key)
        self._db.run("DELETE FROM templates WHERE person = ?", person_key)
        for subset, data in templates.items():
            self._db.insert("templates", {"traits": key(subset), "person": person_key, "data": sealed(secret, data)})
        self._db.update("people", person_key, {"model": model, "revision": self.revision + 1})

    def templates(self, person_key: int, model: str) -> dict[Subset, bytes]:
        """None unless `model` made them: templates of different models are never compared."""
        rows = self._db.run(
            "SELECT t.traits, secret, data FROM templates t JOIN people ON key = person WHERE key = ? AND model = ?",
            person_key,
            model,
        )
        return {from_key(traits): unsealed(secret, box) for traits, secret, box in rows}

    def changed_since(self, revision: int) -> list[int]:
        return [person for (person,) in self._db.run("SELECT key FROM people WHERE revision > ?", revision)]

    def sketches(self, after: int, until: int, model: str) -> Iterator[tuple[Subset, list[int], bytes]]:
        """The traits, keys and joined sketches of the people who last changed between two revisions.

        They come in batches, each read on its own, so that a large gallery is not locked against writers meanwhile.
        """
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
                yield from_key(traits), list(keys), b"".join(map(unsealed, own_secrets, boxes))

    def consent_text(self, consent: Consent) -> str | None:
        return self._db.value("SELECT text FROM consent_texts WHERE version = ?", consent.version)

    def _secret(self, person_key: int) -> bytes:
        return self._db.value("SELECT secret FROM people WHERE key = ?", person_key)


def _filter(search: str, expired: bool, needing_samples: bool) -> tuple[str, list[str]]:
    search = folded(of_type(search, str, tr("The search"))).encode(errors="replace").decode()
    terms = {MATCHES_SEARCH: [search] * 2} if search else {}
    if expired:
        terms["consent_until < ?"] = [clock.today().isoformat()]
    if needing_samples:
        terms[_NEEDS_SAMPLES] = []
    return f"WHERE {' AND '.join(terms)}" if terms else "", [value for each in terms.values() for value in each]


def _columns(consent: Consent) -> dict[str, object]:
    return {f"consent_{name}": value for name, value in asdict(consent).items()}


def _person(row: Row) -> Person:
    samples, exceptions, unusable = (
        {Trait(trait): value for trait, value in json.loads(row[column]).items()}
        for column in ("samples", "exceptions", "unusable")
    )
    version, at, by, until = (row[f"consent_{name}"] for name in ("version", "at", "by", "until"))
    return Person(
        row["id"],
        row["name"],
        row["enrolled_at"],
        samples,
        exceptions,
        Consent(version, at, by, until, bool(row["consent_fixed"])),
        unusable,
        row["key"],
        row["model"],
        row["revision"],
        json.loads(row["pack"]),
    )
