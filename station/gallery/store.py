"""What a back end does for a gallery. It holds no rule: those are written once, above it.

`tests/test_store.py` is the contract. Every method raises GalleryError if the store cannot be reached or is damaged.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from station.domain.listings import EVERYBODY, AttemptFilter, Excerpt, PeopleFilter
from station.domain.people import Person, StoredSample
from station.domain.settings import Settings
from station.domain.site import Event
from station.domain.traits import Subset
from station.errors import DamageError
from station.gallery.keyring import Keyring

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Failures:
    """How many attempts in a row have failed, and the time of the last."""

    count: float
    at: str


@dataclass(frozen=True)
class AuditEntry:
    """`person` is a key. The `note`, with its `salt`, is erased with the person; its hash stays."""

    number: int
    at: str
    account: str
    action: str
    person: int | None
    detail: str
    note_hash: str | None
    mac: bytes = b""
    salt: bytes | None = None
    note: str | None = None


class PeopleStore(Protocol):
    def find(self, person_id: str) -> Person | None: ...

    def by_key(self, person_key: int) -> Person | None: ...

    def expect(self, keys: Collection[int], templates: bool = False) -> None:
        """A hint that these people are about to be read, for a store that can fetch them all at once."""

    def count(self, wanted: PeopleFilter = EVERYBODY) -> int: ...

    def listed(self, wanted: PeopleFilter = EVERYBODY, excerpt: Excerpt | None = None) -> list[Person]: ...

    def put(self, person: Person) -> None:
        """Add the person, or replace the fields of the one with the same key. The revision is the store's own."""

    def erase(self, person_key: int, id_digest: bytes | None = None) -> None:
        """Inside `Store.erasing`: remove the person, their samples, templates, attempts, events, failures and notes.

        The key is kept, and with it the `id_digest`.
        """

    def was_erased(self, id_digest: bytes) -> bool: ...

    def erased(self) -> set[int]:
        """The keys of all who were ever erased."""

    def samples(self, person_key: int) -> list[StoredSample]:
        """In the order in which they were given."""

    def set_samples(self, person_key: int, samples: Sequence[StoredSample]) -> None: ...

    def templates(self, person_key: int, model: str) -> dict[Subset, bytes]:
        """None unless `model` made them: templates of different models are never compared."""

    def set_templates(self, person_key: int, model: str, templates: Mapping[Subset, bytes]) -> None:
        """This gives the person the next revision."""

    def outdated(self, model: str) -> list[int]:
        """The keys of the people who have samples, and whose templates another model made."""

    def enrolments(self, model: str) -> dict[Subset, int]:
        """How many people have each subset of usable traits."""

    @property
    def revision(self) -> int:
        """A cursor, which rises whenever somebody's templates change or somebody is erased."""

    def changed_since(self, revision: int) -> list[int]:
        """The keys of the people whose templates have changed, or who were erased."""

    def sketches(self, after: int, until: int, model: str) -> Iterator[tuple[Subset, list[int], bytes]]:
        """In batches: the traits, keys and joined sketches of the people who last changed between two revisions."""


class AttemptStore(Protocol):
    def add(self, attempt: Fields) -> None: ...

    def count(self, wanted: AttemptFilter) -> int: ...

    def listed(self, wanted: AttemptFilter, excerpt: Excerpt) -> list[dict[str, Any]]:
        """With the ATTEMPT_FIELDS, in which `person` is an id."""

    def of_person(self, person_key: int) -> list[dict[str, Any]]:
        """As they were added."""

    def scored(self, model: str) -> list[tuple[float, float | None, int]]:
        """This model's decisions, oldest first, each as its distance, the rate it needed, and if it recognised."""

    def any_before(self, stamp: str) -> bool: ...

    def remove_before(self, stamp: str) -> None: ...

    def failures(self, subject: int) -> Failures | None: ...

    def set_failures(self, subject: int, failures: Failures | None) -> None: ...


class AuditStore(Protocol):
    def next_key(self) -> bytes | None: ...

    def last(self) -> AuditEntry | None: ...

    def append(self, entry: AuditEntry, next_key: bytes) -> None: ...

    def entries(self) -> list[AuditEntry]: ...

    def count(self, search: str = "") -> int: ...

    def listed(self, excerpt: Excerpt, person: int | None = None, search: str = "") -> list[dict[str, Any]]:
        """With the AUDIT_FIELDS, in which `person` is an id, or "(erased)"."""


class EventStore(Protocol):
    def add(self, event: Event, person_key: int | None) -> None:
        """Without the event's `person` and `name`, which are looked up by the key."""

    def since(self, number: int, limit: int) -> list[Event]:
        """The first so many after this number."""

    def latest(self) -> int:
        """The highest number, or 0."""

    def remove_before(self, stamp: str) -> None: ...


class Store(Protocol):
    """Use each instance from one thread. Other threads and processes may have the same gallery open."""

    @property
    def people(self) -> PeopleStore: ...

    @property
    def attempts(self) -> AttemptStore: ...

    @property
    def audit(self) -> AuditStore: ...

    @property
    def events(self) -> EventStore: ...

    def refresh(self) -> None:
        """What is read from now on has all that others have committed. Otherwise a read may lag by a moment."""

    def transaction(self, write: bool = True) -> AbstractContextManager[None]:
        """All or nothing, and one writer at a time, whose reads never lag and still hold. It may be nested."""

    def erasing(self) -> AbstractContextManager[None]:
        """A transaction after which nothing that it erased can be read back from the store."""

    @property
    def changes(self) -> object:
        """Differs after any write, by whoever."""

    def settings(self) -> Settings: ...

    def set_settings(self, settings: Settings) -> None: ...

    def consent_texts(self) -> dict[str, str]:
        """By version."""

    def add_consent_text(self, version: str, text: str) -> None: ...

    def pinned(self, name: str) -> str | None:
        """What ties the gallery to a thing outside it, such as its models, a desk or a scanner."""

    def pin(self, name: str, value: str) -> None: ...

    def keyring(self) -> Keyring:
        """The accounts as they are now, whoever changed them. Change only a copy."""

    def set_keyring(self, keyring: Keyring) -> None:
        """Inside a transaction, with which it takes effect or does not."""

    def check(self) -> None:
        """Read everything. Raises DamageError for whatever is not as it was written."""

    def damaged(self) -> DamageError:
        """The error for a store that lacks what it must hold."""

    def copy_to(self, path: Path) -> None:
        """Write a snapshot as a gallery file under the same key, all or nothing, and read it back."""

    def close(self) -> None: ...
