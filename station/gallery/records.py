"""What goes into a gallery and comes out of it."""

import unicodedata
from dataclasses import dataclass

from station.errors import InputError
from station.text import tidied
from station.traits import Subset, Trait, subset_of

MAX_ID = 64
MAX_NAME = 200


@dataclass(frozen=True)
class Person:
    """`samples` counts the stored samples of each enrolled trait."""

    id: str
    name: str
    enrolled_at: str
    samples: dict[Trait, int]

    @property
    def traits(self) -> Subset:
        return subset_of(self.samples)

    @property
    def summary(self) -> str:
        return ", ".join(f"{trait.label} {count}" for trait, count in self.samples.items())


@dataclass(frozen=True)
class StoredSample:
    """A source crop as PNG. An eye also has its pupil and limbus as JSON, and its mask as PNG."""

    trait: Trait
    crop: bytes
    circles: str | None = None
    mask: bytes | None = None


def clean_id(text: str) -> str:
    if cleaned := _cleaned(text, "An id", MAX_ID):
        return cleaned
    raise InputError("The id is empty. Give the person an id, such as a badge number.")


def clean_name(text: str) -> str:
    return _cleaned(text, "A name", MAX_NAME)


def _cleaned(text: str, what: str, longest: int) -> str:
    text = tidied(text)
    if len(text) > longest or any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in text):
        raise InputError(f"{what} must be one line of at most {longest} characters, without control characters.")
    return text
