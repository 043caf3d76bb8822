"""Which of their enrolled traits a visitor must present."""

from collections.abc import Collection
from enum import StrEnum

from station.domain.reasons import Reason
from station.domain.traits import Subset, Trait, eyes_of, in_words, subset_of
from station.support.language import tr


class Policy(StrEnum):
    """From the strictest on."""

    EVERY = "every"
    FACE_AND_EYE = "face-and-eye"
    EYE = "eye"
    ANY = "any"

    @property
    def meaning(self) -> str:
        return {
            Policy.EVERY: tr("a visitor presents every trait that they enrolled"),
            Policy.FACE_AND_EYE: tr("a visitor presents the face and either eye, as far as they enrolled them"),
            Policy.EYE: tr("a visitor who enrolled an eye presents an enrolled eye"),
            Policy.ANY: tr("any one enrolled trait will do, so a photograph of the face can pass"),
        }[self]

    def lacking(self, enrolled: Subset, presented: Subset) -> str | None:
        """In words, what else must be presented; None if nothing."""
        shared = subset_of(set(enrolled) & set(presented))
        if self is Policy.EVERY and shared != enrolled:
            return in_words(set(enrolled) - set(shared))
        face = self is Policy.FACE_AND_EYE and Trait.FACE in enrolled and Trait.FACE not in shared
        if self is not Policy.ANY and eyes_of(enrolled) and not eyes_of(shared):
            eye = in_words(eyes_of(enrolled), "or")
            return tr("face and the {eye}", eye=eye) if face else eye
        if face:
            return Trait.FACE.label
        return None if shared else in_words(enrolled, "or")

    def require(self, enrolments: Collection[Subset], presented: Subset) -> None:
        """Raises CaptureError if what is presented is enough for none of these enrolments."""
        lacking = [self.lacking(traits, presented) for traits in sorted(enrolments, key=len)]
        if lacking and all(lacking):
            raise Reason.TOO_FEW_TRAITS.refusal(
                tr("Not enough was presented: {rule}. Add the {traits}.", rule=self.meaning, traits=lacking[0])
            )
