"""A gallery's templates under one model: kept current from the stored crops, and searched."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from station.desk import pinning
from station.desk.engine import Engine
from station.desk.stored import Embeddings, by_trait, embed_stored, make_templates
from station.domain.people import Person, StoredSample
from station.domain.policy import Policy
from station.domain.traits import Subset, Trait, subset_of
from station.gallery.gallery import Gallery
from station.mdhnd.decision import AcceptRule
from station.mdhnd.scoring import Probe
from station.mdhnd.search import Templates, hopeless
from station.mdhnd.sketches import Sketches
from station.runtime.batching import batch_map
from station.support.language import tr
from station.support.progress import Progress

# At most so many of the nearest people with the same traits are compared in full, with the decoder and the minimums.
SHORTLIST = 8
# Whoever agrees less than this share of what the nearest person does cannot be the nearest in full.
_WITHIN_REACH = 0.6
# After more changes than this, reading everybody afresh is as quick.
_MOST_CHANGES = 5000

# A person as they were read, their new templates, and how many samples those had to do without.
_Reencoded = tuple[Person, Templates, dict[Trait, int]]


class Index:
    """What it holds in memory only ranks people. Whoever it ranks first is then read from the gallery afresh."""

    def __init__(self, gallery: Gallery, engine: Engine) -> None:
        self.engine, self._gallery, self._people = engine, gallery, gallery.people
        self._model = engine.matcher.digest
        self._groups: dict[Subset, Sketches] = {}
        self._revision = 0

    def templates(self, person_key: int) -> Templates:
        """A person's templates, re-encoded first if another model made them.

        They cover only the usable traits, and are empty if there is none or the person is gone.
        """
        while not (templates := self._people.templates(person_key, self._model)):
            person = self._people.by_key(person_key)
            if not person or not person.samples or (person.model == self._model and not person.usable):
                break
            self._save(*self._reencoded(person, self._people.samples(person.key)))
        return templates

    def _reencoded(self, person: Person, stored: Sequence[StoredSample]) -> _Reencoded:
        usable = embed_stored(self.engine.encoder, stored)
        return person, self.templates_from(by_trait(usable)), left_out(stored, usable)

    def _save(self, person: Person, templates: Templates, unusable: dict[Trait, int]) -> None:
        """Re-encoding holds no lock, so its result is dropped if the person has changed meanwhile."""
        with self._gallery.transaction():
            pinning.require(self._gallery, self.engine)
            if person.samples and self._people.by_key(person.key) == person:
                if not templates and not unusable:
                    raise self._gallery.store.damaged()
                self.store(person, templates, unusable)

    def templates_from(self, embeddings: Embeddings) -> Templates:
        return make_templates(self.engine.matcher, embeddings) if embeddings else {}

    def store(self, person: Person, templates: Templates, unusable: dict[Trait, int]) -> None:
        """Inside a transaction. `unusable` counts the stored samples that the templates had to do without."""
        self._people.put(replace(person, unusable=unusable))
        self._people.set_templates(person.key, self._model, templates)
        if unusable != person.unusable:
            counts = ", ".join(f"{trait} {count}" for trait, count in unusable.items())
            self._gallery.record("needs new samples" if unusable else "samples usable", person.key, counts)

    def refresh(self, progress: Progress) -> None:
        """Re-encode everybody who needs it. Each person is saved when done, so an interrupted run resumes."""
        if outdated := self._people.outdated(self._model):
            held = ((self._people.by_key(key), self._people.samples(key)) for key in outdated)

            def reencoded(record: tuple[Person | None, Sequence[StoredSample]]) -> _Reencoded | None:
                person, stored = record
                return self._reencoded(person, stored) if person else None

            with closing(batch_map(reencoded, held)) as results:
                for key, result in zip(progress(outdated, tr("Re-encoding")), results, strict=True):
                    if result:
                        self._save(*result)
                    # Whoever changed meanwhile is done again.
                    self.templates(key)

    def enrolments(self) -> dict[Subset, int]:
        """How many people have each subset of traits. This brings the sketches in memory up to date."""
        if (revision := self._people.revision) != self._revision:
            # Until all is read, a failure must leave the next call to start afresh.
            since, groups, self._revision, self._groups = self._revision, self._groups, 0, {}
            if since and len(changed := np.array(self._people.changed_since(since))) < _MOST_CHANGES:
                for group in groups.values():
                    group.remove(changed)
            else:
                since, counts = 0, self._people.enrolments(self._model)
                groups = {traits: Sketches(traits, count + _MOST_CHANGES) for traits, count in counts.items()}
            for traits, keys, records in self._people.sketches(since, revision, self._model):
                groups.setdefault(traits, Sketches(traits, 0)).add(np.array(keys), records)
            self._revision, self._groups = revision, groups
        return {traits: group.count for traits, group in self._groups.items() if group.count}

    def searchable(self, presented: Subset, policy: Policy) -> dict[Subset, int]:
        """How many people of each subset of traits may, by the policy, be matched on what is presented."""
        return {traits: count for traits, count in self.enrolments().items() if not policy.lacking(traits, presented)}

    def shortlist(
        self,
        probe: Probe,
        policy: Policy,
        expired_too: bool = False,
        but: Collection[int] = (),
        rule: AcceptRule | None = None,
    ) -> dict[str, Templates]:
        """The templates of the nearest people, by id. `but` are the keys of people to pass over.

        So are those who cannot match under `rule`, but for the nearest, who gives the distance.
        """
        presented, found = subset_of(probe), dict[str, Templates]()
        for enrolled in self.searchable(presented, policy):
            shared = subset_of(probe.keys() & enrolled)
            least = hopeless(self.engine.matcher, shared, rule) if rule else 0
            taken: list[float] = []
            keys, agreements = self._groups[enrolled].nearest(probe, self.engine.matcher.scorer.shares(shared))
            with self._gallery.transaction(write=False):
                self._people.expect(keys[:SHORTLIST].tolist(), templates=True)
                for key, agreement in zip(keys.tolist(), agreements, strict=True):
                    if len(taken) == SHORTLIST or (taken and agreement < max(_WITHIN_REACH * taken[0], least)):
                        break
                    person = self._people.by_key(key)
                    if (
                        not person
                        or key in but
                        or policy.lacking(person.traits, subset_of(probe.keys() & person.usable))
                        or (person.consent.expired and not expired_too)
                    ):
                        continue
                    if templates := self._people.templates(key, self._model):
                        found[person.id] = templates
                        taken.append(agreement)
        return found

    def drop_erased(self) -> None:
        """Leave no sketch of an erased person in memory. Searches do so by themselves."""
        if self._revision:
            self.enrolments()


def left_out(stored: Iterable[StoredSample], usable: Iterable[StoredSample]) -> dict[Trait, int]:
    return dict(Counter(sample.trait for sample in stored) - Counter(sample.trait for sample in usable))
