"""A visit's other way of comparing: with the pass that the visitor shows, of which the gallery has no template."""

from collections.abc import Collection, Mapping

from station.capture import qr
from station.desk.index import Index
from station.desk.search import Search
from station.domain.passes import PassError, check_rate, pass_hindrance
from station.domain.people import Person
from station.domain.policy import Policy
from station.domain.reasons import Reason
from station.domain.site import Direction
from station.domain.traits import Subset, Trait, in_words, key, subset_of
from station.domain.verdict import Decision, Verdict
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.gallery.pass_sealing import OtherWeightsError, PassContents, open_pass
from station.mdhnd.commitment import Commitment, recover, stretches
from station.mdhnd.scoring import Probe
from station.mdhnd.search import Candidate, nearest
from station.pipeline.encoder import Sample
from station.support.language import tr
from station.support.progress import Progress


class PassSearch(Search):
    """The decoder alone decides, so there is no distance. Of a word that it does not recover, nothing is told."""

    def __init__(self, gallery: Gallery, index: Index, progress: Progress, typed: str, given: Collection[Trait]):
        """Raises PassError, and logs that, unless this gallery issued the pass and still has its record."""
        self._contents, self.holder = _opened(gallery, qr.from_text(typed), index.engine.matcher.digest, given)
        super().__init__(gallery, index, progress, self.holder)
        self._gallery, self.traits = gallery, self._contents.traits
        self._commitment = Commitment.from_bytes(self.traits, self._contents.helper_data)
        self._barred_under_another_id = False

    def check_valid(self, holder: Person) -> None:
        """Whoever is on site is still compared at a desk for leaving, so that the roll call stays true."""
        check_rate(self._settings)
        leaving = holder.passage.on_site and holder.passage.next_at(self._gallery.direction) is Direction.OUT
        if (hindrance := self.hindrance(holder)) in (Reason.PASS_REVOKED, Reason.PASS_ENDED) and not leaving:
            raise _refusal(self._contents.number, hindrance)

    def hindrance(self, person: Person) -> Reason | None:
        if self._barred_under_another_id:
            return Reason.BARRED
        return pass_hindrance(person) or (Reason.PASS_ENDED if self._contents.ended else None)

    def check_enough(self, presented: Subset) -> None:
        if lacking := set(self.traits) - set(presented):
            raise Reason.TOO_FEW_TRAITS.refusal(
                tr("A pass needs every trait that it was made from. Add the {traits}.", traits=in_words(lacking))
            )

    def _nearest(self, probe: Probe, tries: int) -> Candidate:
        self.check_enough(subset_of(probe))
        wrong = recover(self._commitment, probe, self._matcher.scorer.decoder).wrong
        if wrong is None:
            return Candidate(Verdict(Decision.NO_MATCH, None, self.traits, reason_codes=(Reason.NOT_RECOVERED,)))
        self._barred_under_another_id = self._shows_somebody_barred(probe, tries)
        bits = tuple(wrong.tolist())
        verdict = Verdict(
            Decision.MATCH,
            None,
            self.traits,
            person=self.holder.id,
            errors_before=sum(bits),
            errors_after=0,
            wrong_bits=bits,
            wrong_bits_after=(False,) * len(bits),
            wrong_bits_by_trait={trait: bits[stretch] for trait, stretch in stretches(self.traits).items()},
        )
        return Candidate(verdict)

    def _refuse_mirrored(self, face: Probe, samples: Mapping[Trait, Sample], tries: int) -> None:
        """Not looked for: decoding four more words would double the time that a refusal takes."""

    def _shows_somebody_barred(self, probe: Probe, tries: int) -> bool:
        """A holder may have been enrolled and barred since the pass was issued, and no enrolment can see a pass."""
        if not (barred := {person.id: person for person in barred_people(self._gallery) if person.samples}):
            return False
        self._index.refresh(self._progress)
        near = self._index.shortlist(probe, Policy.ANY, expired_too=True)
        suspects = {person_id: templates for person_id, templates in near.items() if person_id in barred}
        return nearest(self._matcher, suspects, probe, self.rule(tries, len(barred))).verdict.matched


def barred_people(gallery: Gallery) -> list[Person]:
    """The key file lists every bar, which spares reading everybody."""
    listed = (gallery.people.by_key(person) for person, (*_, barred) in gallery.keyring.access.items() if barred)
    return [person for person in listed if person and person.access.bar]


def holder_of(gallery: Gallery, number: int | str) -> Person | None:
    person = gallery.find(str(number))
    return person if person and person.holds_pass else None


def _opened(gallery: Gallery, box: bytes, weights: str, given: Collection[Trait]) -> tuple[PassContents, Person]:
    holder = None
    try:
        contents = open_pass(gallery.session.secrets, box, weights)
        if holder := holder_of(gallery, contents.number):
            return contents, holder
        # A holder's record is erased by itself some days after the pass has ended.
        refusal = _refusal(contents.number, Reason.PASS_ENDED if contents.ended else Reason.PASS_ERASED)
    except InputError as error:
        if isinstance(error, OtherWeightsError):
            holder = holder_of(gallery, error.number)
        refusal = PassError(str(error), error.code)
    details = {"traits": key(subset_of(given)), "reason_codes": [refusal.code]}
    gallery.log_attempt("verify", holder, Decision.REFUSED, details)
    raise refusal


def _refusal(number: int, reason: Reason) -> PassError:
    return PassError(tr("Pass {number} is refused. {cause}", number=number, cause=reason.words), reason)
