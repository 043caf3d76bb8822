"""The three traits and their subsets."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cache
from itertools import combinations

from station.support.language import tr


class Trait(StrEnum):
    """Left and right are the person's own sides."""

    FACE = "face"
    LEFT = "left"
    RIGHT = "right"

    @property
    def label(self) -> str:
        return {Trait.FACE: tr("face"), Trait.LEFT: tr("left eye"), Trait.RIGHT: tr("right eye")}[self]

    @property
    def heading(self) -> str:
        return self.label.capitalize()


# Always in the order face, left, right.
Subset = tuple[Trait, ...]
FACE_ALONE: Subset = (Trait.FACE,)


def subset_of(traits: Iterable[Trait]) -> Subset:
    return tuple(sorted(set(traits)))


def subsets(traits: Iterable[Trait]) -> list[Subset]:
    """Every non-empty subset."""
    whole = subset_of(traits)
    return [part for size in range(1, len(whole) + 1) for part in combinations(whole, size)]


def eyes_of(traits: Iterable[Trait]) -> Subset:
    return subset_of(trait for trait in traits if trait is not Trait.FACE)


def traits_label(traits: Subset) -> str:
    """Short enough for a table or a legend."""
    both = len(eyes_of(traits)) == 2
    parts = [trait.label for trait in traits if trait is Trait.FACE or not both] + [tr("both eyes")] * both
    return " + ".join(parts).capitalize()


def other_eye(eye: Trait) -> Trait:
    return Trait.RIGHT if eye is Trait.LEFT else Trait.LEFT


def swapped[Value](by_trait: Mapping[Trait, Value]) -> dict[Trait, Value]:
    """With each eye's on the other side."""
    return {trait if trait is Trait.FACE else other_eye(trait): value for trait, value in by_trait.items()}


def given_traits[Value](face: Value | None, left: Value | None, right: Value | None) -> dict[Trait, Value]:
    """By trait, without those that were left out."""
    return {trait: one for trait, one in zip(Trait, (face, left, right), strict=True) if one is not None}


def key(subset: Subset) -> str:
    return "+".join(subset)


@cache
def from_key(text: str) -> Subset:
    return subset_of(Trait(name) for name in text.split("+") if name)


def in_words(traits: Iterable[Trait], joiner: str = "and") -> str:
    *others, last = (trait.label for trait in subset_of(traits))
    if not others:
        return last
    words = {"others": ", ".join(others), "last": last}
    return tr("{others} and {last}", **words) if joiner == "and" else tr("{others} or {last}", **words)
