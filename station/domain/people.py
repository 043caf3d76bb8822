"""What goes into a gallery and comes out of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from station.domain.traits import FACE_ALONE, Subset, Trait, in_words, subset_of
from station.errors import EnrolmentError, InputError
from station.support import clock
from station.support.arguments import of_type
from station.support.language import tr
from station.support.text import is_control, is_invisible, reorders, tidied

MAX_ID = 64
MAX_NAME = 200
MAX_REASON = 500
MAX_SAMPLES = 20
# Beside a template for each subset of a person's traits, their sketch is kept under the empty one.
SKETCH: Subset = ()
# The exceptions that are recorded for a trait with neither a sample nor a reason, and for one that an import lost.
NOT_OFFERED, NOT_IMPORTED = "not offered", "no usable sample in the import"


@dataclass(frozen=True)
class Consent:
    """To which text, when, before which account, and the last day on which it holds. `fixed` if somebody set that."""

    version: str
    at: str
    by: str
    until: str
    fixed: bool = False

    def after(self, earlier: "Consent") -> "Consent":
        """As it holds when it comes with new samples, which never extend a date that somebody set."""
        return replace(self, until=min(self.until, earlier.until), fixed=True) if earlier.fixed else self

    @property
    def expired(self) -> bool:
        return self.until < clock.today().isoformat()


@dataclass(frozen=True)
class Person:
    """`samples` counts the samples of each enrolled trait, and `exceptions` says why a trait could not be captured.

    `unusable` counts the samples that are stored but that the models can make nothing of. `key` is the random number
    by which the other tables know the person. `model` is the digest of what made their templates, `revision` rises
    whenever those change, and `pack` is the gallery's face pack.
    """

    id: str
    name: str
    enrolled_at: str
    samples: dict[Trait, int]
    exceptions: dict[Trait, str]
    consent: Consent
    unusable: dict[Trait, int]
    key: int
    model: str
    revision: int
    pack: str

    @property
    def traits(self) -> Subset:
        return subset_of(self.samples)

    @property
    def usable(self) -> Subset:
        """The traits that can be compared. The policy still asks for all that were enrolled."""
        return subset_of(trait for trait, count in self.samples.items() if count > self.unusable.get(trait, 0))

    @property
    def cautions(self) -> list[str]:
        return cautions(self.traits, self.unusable, self.pack)

    @property
    def who(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id

    @property
    def summary(self) -> str:
        return ", ".join(f"{trait.label} {self.samples[trait]}" for trait in self.traits)

    def as_json(self) -> dict[str, Any]:
        own = ("key", "model", "revision", "pack")
        public = {name: value for name, value in asdict(self).items() if name not in own}
        return public | {"expired": self.consent.expired, "cautions": self.cautions}


@dataclass(frozen=True)
class StoredSample:
    """A source crop as PNG, and the digest of its frame. An eye also has its circles as JSON, and its mask as PNG.

    `added` is whether it came after the first enrolment of its trait.
    """

    trait: Trait
    origin: bytes
    crop: bytes
    circles: bytes = b""
    mask: bytes = b""
    added: bool = False


@dataclass(frozen=True)
class Excerpt:
    """Which rows of a listing to fetch, and in which order."""

    order: str
    descending: bool = False
    offset: int = 0
    limit: int = -1

    def sql(self, columns: dict[str, str], tiebreak: str) -> str:
        way = "DESC" if self.descending else "ASC"
        return f"ORDER BY {columns[self.order]} {way}, {tiebreak} {way} LIMIT {self.limit:d} OFFSET {self.offset:d}"


def cautions(traits: Subset, unusable: Mapping[Trait, int], pack: str) -> list[str]:
    """Why the right person may be refused, and the remedy."""
    found = []
    if unusable:
        found.append(tr("Needs new samples of the {traits}: stored ones cannot be used.", traits=in_words(unusable)))
    if traits == FACE_ALONE and pack == "builtin":
        found.append(
            tr(
                "On the face alone, the builtin face pack often refuses the right person. Enroll an eye too, or have "
                "an administrator change to the opencv pack."
            )
        )
    return found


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
    """For looking an id up. A new one must also pass `check_visible`."""
    return _required(text, MAX_ID, tr("The id is empty. Give the person an id, such as a badge number."))


def clean_name(text: str) -> str:
    return _in_order(_cleaned(text, MAX_NAME))


def clean_account(text: str) -> str:
    """For looking an account up. A new one must also pass `check_visible`."""
    return _required(text, MAX_ID, tr("The account has no name. Give it one."))


def clean_reason(text: str) -> str:
    return _in_order(_required(text, MAX_REASON, tr("The reason is empty. Say why, for the record.")))


def check_visible(text: str) -> None:
    """Or two ids could look alike."""
    _refuse_any(text, is_invisible)


def check_consent_text(text: str) -> None:
    _refuse_any(text, lambda letter: reorders(letter) or (is_control(letter) and letter not in "\n\r\t"))


def _in_order(text: str) -> str:
    _refuse_any(text, reorders)
    return text


def _refuse_any(text: str, unwanted: Callable[[str], bool]) -> None:
    if letter := next(filter(unwanted, text), None):
        raise InputError(
            tr(
                "{text!r} holds the invisible character U+{code:04X}. Type it afresh, rather than paste it.",
                text=text[:40],
                code=ord(letter),
            )
        )


def _required(text: str, longest: int, if_empty: str) -> str:
    if cleaned := _cleaned(text, longest):
        return cleaned
    raise InputError(if_empty)


def _cleaned(text: str, longest: int) -> str:
    text = tidied(of_type(text, str, tr("An id, a name or a reason")))
    if len(text) > longest or any(map(is_control, text)):
        raise InputError(
            tr(
                "{text!r} must be one line of at most {longest} characters, without control characters.",
                text=text[:40],
                longest=longest,
            )
        )
    return text
