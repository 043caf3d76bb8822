"""A person's record: who they are, their consent and their samples."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from station.domain.access import Access
from station.domain.site import Passage
from station.domain.traits import FACE_ALONE, Subset, Trait, in_words, subset_of
from station.errors import EnrolmentError
from station.support import clock
from station.support.language import tr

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

    def after(self, earlier: Consent) -> Consent:
        """As it holds when it comes with new samples, which never extend a date that somebody set."""
        return replace(self, until=min(self.until, earlier.until), fixed=True) if earlier.fixed else self

    @property
    def expired(self) -> bool:
        return self.given and self.until < clock.today().isoformat()

    @property
    def given(self) -> bool:
        return bool(self.until)


# That of a person who is registered without samples.
NO_CONSENT = Consent("", "", "", "")


class Kind(StrEnum):
    """A visitor's access always ends, and they are erased some time after. So is that of the holder of a pass."""

    STAFF = "staff"
    VISITOR = "visitor"
    PASS = "pass"

    @property
    def label(self) -> str:
        return {Kind.STAFF: tr("Staff"), Kind.VISITOR: tr("Visitor"), Kind.PASS: tr("Pass")}[self]


@dataclass(frozen=True)
class Person:
    """`samples` counts the samples of each enrolled trait, and `exceptions` says why a trait could not be captured.

    `unusable` counts the samples that are stored but that the models can make nothing of. `key` is the random number
    by which the other tables know the person. `model` is the digest of what made their templates, `revision` rises
    whenever those change, and `pack` is the gallery's face pack.
    """

    id: str
    consent: Consent = NO_CONSENT
    name: str = ""
    enrolled_at: str = field(default_factory=clock.stamp)
    samples: dict[Trait, int] = field(default_factory=dict)
    exceptions: dict[Trait, str] = field(default_factory=dict)
    unusable: dict[Trait, int] = field(default_factory=dict)
    key: int = field(default_factory=lambda: 1 + secrets.randbits(62))
    model: str = ""
    revision: int = 0
    pack: str = ""
    kind: Kind = Kind.STAFF
    organisation: str = ""
    host: str = ""
    note: str = ""
    access: Access = field(default_factory=Access)
    passage: Passage = field(default_factory=Passage)

    def __post_init__(self) -> None:
        if self.samples:
            self.check_enrollable()

    def check_enrollable(self) -> None:
        if self.holds_pass:
            raise EnrolmentError(
                tr("{id} is a pass, whose holder was promised that no sample is kept. Use another id.", id=self.id)
            )

    @property
    def holds_pass(self) -> bool:
        return self.kind is Kind.PASS

    @property
    def is_only_registered(self) -> bool:
        """Whether there is nothing to verify them by."""
        return not (self.samples or self.holds_pass)

    @property
    def revoked(self) -> bool:
        """A revoked pass's access begins as it ends, so that neither a restore nor a slow clock brings it back."""
        return self.holds_pass and self.access.start == self.access.until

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
        return ", ".join(f"{trait.label} {self.samples[trait]}" for trait in self.traits) or tr("none")

    def as_json(self) -> dict[str, Any]:
        own = ("key", "model", "revision", "pack")
        public = {name: value for name, value in asdict(self).items() if name not in own}
        return public | {
            "consent": public["consent"] if self.consent.given else None,
            "expired": self.consent.expired,
            "cautions": self.cautions,
            "access": self.access.as_json(),
            "passage": public["passage"] if self.passage.at else None,
        }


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


def counted(samples: Iterable[StoredSample]) -> dict[Trait, int]:
    return dict(sorted(Counter(sample.trait for sample in samples).items()))
