"""What goes into a gallery and comes out of it."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from station import clock
from station.errors import EnrolmentError, InputError
from station.language import tr
from station.text import tidied
from station.traits import Subset, Trait, subset_of

MAX_ID = 64
MAX_NAME = 200
MAX_REASON = 500
MAX_SAMPLES = 20
# Beside a template for each subset of a person's traits, their sketch is kept under the empty one.
SKETCH: Subset = ()


@dataclass(frozen=True)
class Consent:
    """To which text, when, before which account, and the last day on which it holds."""

    version: str
    at: str
    by: str
    until: str

    @property
    def expired(self) -> bool:
        return self.until < clock.today().isoformat()


@dataclass(frozen=True)
class Person:
    """`samples` counts the samples of each enrolled trait, and `exceptions` says why a trait could not be captured.

    `key` is the random number by which the other tables know the person. `model` is the digest of what made their
    templates, and `revision` rises whenever those change.
    """

    id: str
    name: str
    enrolled_at: str
    samples: dict[Trait, int]
    exceptions: dict[Trait, str]
    consent: Consent
    key: int
    model: str
    revision: int

    @property
    def traits(self) -> Subset:
        return subset_of(self.samples)

    @property
    def summary(self) -> str:
        return ", ".join(f"{trait.label} {self.samples[trait]}" for trait in self.traits)

    def as_json(self) -> dict[str, Any]:
        public = {name: value for name, value in asdict(self).items() if name not in ("key", "model", "revision")}
        return public | {"expired": self.consent.expired}


@dataclass(frozen=True)
class StoredSample:
    """A source crop as PNG, and the digest of its frame. An eye also has its circles as JSON, and its mask as PNG."""

    trait: Trait
    origin: bytes
    crop: bytes
    circles: bytes = b""
    mask: bytes = b""


@dataclass(frozen=True)
class Window:
    """Which rows of a listing to fetch, and in which order."""

    order: str
    descending: bool = False
    offset: int = 0
    limit: int = -1

    def sql(self, columns: dict[str, str], tiebreak: str) -> str:
        way = "DESC" if self.descending else "ASC"
        return f"ORDER BY {columns[self.order]} {way}, {tiebreak} {way} LIMIT {self.limit:d} OFFSET {self.offset:d}"


def check_room(samples: Mapping[Trait, Sequence[object]]) -> None:
    for trait, each in samples.items():
        if len(each) > MAX_SAMPLES:
            raise EnrolmentError(
                tr(
                    "A person holds at most {most} samples of the {trait}. Give fewer.",
                    most=MAX_SAMPLES,
                    trait=trait.label,
                )
            )


def clean_id(text: str) -> str:
    return _required(text, MAX_ID, tr("The id is empty. Give the person an id, such as a badge number."))


def clean_name(text: str) -> str:
    return _cleaned(text, MAX_NAME)


def clean_account(text: str) -> str:
    return _required(text, MAX_ID, tr("The account has no name. Give it one."))


def clean_reason(text: str) -> str:
    return _required(text, MAX_REASON, tr("The reason is empty. Say why, for the record."))


def _required(text: str, longest: int, if_empty: str) -> str:
    if cleaned := _cleaned(text, longest):
        return cleaned
    raise InputError(if_empty)


def _cleaned(text: str, longest: int) -> str:
    text = tidied(text)
    if len(text) > longest or any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in text):
        raise InputError(
            tr(
                "{text!r} must be one line of at most {longest} characters, without control characters.",
                text=text[:40],
                longest=longest,
            )
        )
    return text
