"""Which of their enrolled traits a visitor must present."""

from enum import StrEnum

from station.language import tr
from station.traits import Subset, eyes_of, in_words, subset_of


class Policy(StrEnum):
    EVERY = "every"
    EYE = "eye"
    ANY = "any"

    @property
    def meaning(self) -> str:
        return {
            Policy.EVERY: tr("a visitor presents every trait that they enrolled"),
            Policy.EYE: tr("a visitor who enrolled an eye presents an enrolled eye"),
            Policy.ANY: tr("any one enrolled trait will do, so a photograph of the face can pass"),
        }[self]

    def lacking(self, enrolled: Subset, presented: Subset) -> str | None:
        """In words, what else must be presented; None if nothing."""
        shared = subset_of(set(enrolled) & set(presented))
        if self is Policy.EVERY and shared != enrolled:
            return in_words(set(enrolled) - set(shared))
        if self is Policy.EYE and eyes_of(enrolled) and not eyes_of(shared):
            return in_words(eyes_of(enrolled), "or")
        return None if shared else in_words(enrolled, "or")
