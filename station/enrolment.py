"""The checks that keep one record to one person, and one person to one record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from station.arrays import Array
from station.encoder import Sample
from station.errors import DuplicateError, EnrolmentError
from station.gallery.records import Person, StoredSample, check_room
from station.gallery.store import Gallery
from station.index import Index
from station.language import tr
from station.mdhnd.matcher import EYES_MINIMUM, Matcher
from station.policy import Policy
from station.search import Bar, Templates, nearest, pair_distances, same_eye
from station.stored import Embeddings, by_trait, embed_stored, hashes_of, make_templates, to_stored
from station.traits import Trait, eyes_of, other_eye, subset_of


@dataclass(frozen=True)
class Addition:
    """Checked samples that are not stored yet, and the templates that go with the record as `person` had it."""

    person: Person | None
    samples: list[StoredSample]
    model: str
    templates: Templates


def prepare(
    gallery: Gallery, index: Index, person_id: str, samples: Mapping[Trait, Sequence[Sample]], allow_duplicate: bool
) -> Addition:
    """Raises EnrolmentError unless the stored and the new samples are all one person's, and nobody else's."""
    matcher = index.engine.matcher
    with gallery.db.transaction(write=False):
        person = gallery.people.find(person_id)
        stored = gallery.people.samples(person.key) if person else []
    unique = {(trait, sample.origin): sample for trait, each in samples.items() for sample in each}
    offered = {to_stored(trait, sample): sample.embedding for (trait, _), sample in unique.items()}
    known = {(sample.trait, sample.origin) for sample in stored}
    new = {sample: one for sample, one in offered.items() if (sample.trait, sample.origin) not in known}
    if not new:
        return Addition(person, [], matcher.digest, {})
    held = embed_stored(index.engine.encoder, stored)
    union = by_trait(held | new)
    check_room(union)
    if held:
        _check_same_person(matcher, by_trait(held), by_trait(offered), gallery.settings.policy)
    _check_consistent(matcher, by_trait(held), by_trait(offered))
    if not person and not allow_duplicate:
        _check_not_enrolled(index, union)
    return Addition(person, list(new), matcher.digest, make_templates(matcher, union))


def _check_consistent(matcher: Matcher, stored: Embeddings, new: Embeddings) -> None:
    for trait in subset_of(new.keys() - stored.keys()):
        limit = matcher.calibration.face_minimum if trait is Trait.FACE else EYES_MINIMUM
        if apart := _standing_apart(pair_distances(matcher, trait, new[trait], new[trait]) <= limit):
            raise EnrolmentError(
                tr(
                    "The {trait} samples do not all show one {trait}. Take again or leave out number {numbers}.",
                    trait=trait.label,
                    numbers=", ".join(str(place + 1) for place in apart),
                )
            )
    if same_eye(matcher, *([*stored.get(eye, ()), *new.get(eye, ())] for eye in eyes_of(Trait))):
        raise EnrolmentError(tr("The same eye is given as both left and right. Take each eye again."))


def _check_same_person(matcher: Matcher, stored: Embeddings, new: Embeddings, policy: Policy) -> None:
    # A new trait is a new way in, so it takes all that a visit takes. More samples of a known trait take only a match.
    rule = policy if new.keys() - stored.keys() else Policy.ANY
    if lacking := rule.lacking(subset_of(stored), subset_of(new)):
        raise EnrolmentError(
            tr("This id is enrolled already. To add samples to it, include the person's {traits}.", traits=lacking)
        )
    record, hashes = {"": make_templates(matcher, stored)}, hashes_of(matcher, new)
    shared = new.keys() & stored.keys()
    for index in range(max(len(hashes[trait]) for trait in shared)):
        visit = {trait: hashes[trait][index % len(hashes[trait])] for trait in shared}
        # One good eye would carry a stranger's other eye through a fused comparison.
        for probe in (visit, *({eye: visit[eye]} for eye in eyes_of(visit))):
            if not nearest(matcher, record, probe, Bar()).verdict.matched:
                raise EnrolmentError(
                    tr("The samples do not match the person enrolled under this id. Check the id, or use a new one.")
                )


def _check_not_enrolled(index: Index, embeddings: Embeddings) -> None:
    """Whichever traits the earlier record has, and whichever way round its eyes are."""
    matcher, first = index.engine.matcher, {trait: each[0] for trait, each in embeddings.items()}
    swapped = {other_eye(eye): first[eye] for eye in eyes_of(first)}
    for shown in filter(None, (first, swapped)):
        probe = {trait: matcher.scorer.hash(trait, embedding) for trait, embedding in shown.items()}
        bar = Bar(people=sum(index.searchable(subset_of(probe), Policy.ANY).values()))
        if person := nearest(matcher, index.shortlist(probe, Policy.ANY, expired_too=True), probe, bar).verdict.person:
            raise DuplicateError(
                tr(
                    "This person is enrolled already, as {id!r}. Add the samples to that id or, for a look-alike, "
                    "allow the duplicate (--allow-duplicate).",
                    id=person,
                ),
                person,
            )


def _standing_apart(links: Array) -> list[int]:
    """The samples outside the largest group in which matches lead from each to every other, if only through a third."""
    reach = np.linalg.matrix_power(links | links.T | np.eye(len(links), dtype=bool), len(links))
    return np.flatnonzero(~reach[reach.sum(axis=1).argmax()]).tolist()
