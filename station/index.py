"""A gallery's templates under one model: kept current from the stored crops, and searched."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from station.arrays import Array
from station.engine import Engine
from station.gallery.records import Person
from station.gallery.store import Gallery
from station.language import tr
from station.mdhnd.scoring import Probe
from station.mdhnd.templates import from_bytes
from station.policy import Policy
from station.progress import Progress
from station.search import Templates
from station.stored import by_trait, embed_stored, make_templates
from station.traits import Subset, subset_of

# How many of the nearest people are compared in full, with the decoder and the minimums.
SHORTLIST = 8
_LOOKED_UP = 200


@dataclass
class _Block:
    """One template of each person in a group, up to a revision of the gallery."""

    revision: int
    keys: list[int]
    parts: list[Array]


class Index:
    """What it holds in memory only ranks people. Whoever it ranks first is then read from the gallery afresh."""

    def __init__(self, gallery: Gallery, engine: Engine) -> None:
        self.engine, self._gallery, self._people = engine, gallery, gallery.people
        self._model = engine.matcher.digest
        self._blocks: dict[tuple[Subset, Subset], _Block] = defaultdict(lambda: _Block(0, [], []))
        self._erasures = -1

    def templates(self, person_key: int) -> Templates:
        """A person's templates, re-encoded first if another model made them. Empty if the person is gone."""
        while not (templates := self._people.templates(person_key, self._model)):
            if not (person := self._people.by_key(person_key)):
                break
            self._reencode(person)
        return templates

    def _reencode(self, person: Person) -> None:
        """The slow part holds no lock, so the result is dropped if the person has changed meanwhile."""
        embeddings = embed_stored(self.engine.encoder, self._people.samples(person.key))
        templates = make_templates(self.engine.matcher, by_trait(embeddings))
        with self._gallery.db.transaction():
            if self._people.by_key(person.key) == person:
                if not templates:
                    raise self._gallery.db.damaged()
                self._people.set_templates(person.key, self._model, templates)

    def refresh(self, progress: Progress) -> None:
        """Re-encode everybody who needs it. Each person is saved when done, so an interrupted run resumes."""
        if outdated := self._people.outdated(self._model):
            for person_key in progress(outdated, tr("Re-encoding")):
                self.templates(person_key)

    def searchable(self, presented: Subset, policy: Policy) -> dict[Subset, int]:
        """How many people of each subset of traits may, by the policy, be matched on what is presented."""
        enrolments = self._people.enrolments(self._model)
        return {traits: count for traits, count in enrolments.items() if not policy.lacking(traits, presented)}

    def shortlist(self, probe: Probe, policy: Policy, expired_too: bool = False) -> dict[str, Templates]:
        """The templates of the nearest people, by id."""
        presented, keys, distances = subset_of(probe), [], [np.empty(0)]
        for enrolled in self.searchable(presented, policy):
            compared = subset_of(probe.keys() & enrolled)
            block = self.block(enrolled, compared)
            keys += block.keys
            distances += [self.engine.matcher.before_decoding(part, [probe], compared)[:, 0] for part in block.parts]
        found: dict[str, Templates] = {}
        for row in np.argsort(np.concatenate(distances))[:_LOOKED_UP]:
            with self._gallery.db.transaction(write=False):
                person, templates = self._people.by_key(keys[row]), self._people.templates(keys[row], self._model)
            eligible = person and not policy.lacking(person.traits, presented)
            if person and eligible and templates and (expired_too or not person.consent.expired):
                found[person.id] = templates
            if len(found) == SHORTLIST:
                break
        return found

    def block(self, enrolled: Subset, compared: Subset) -> _Block:
        self.drop_erased()
        block, revision = self._blocks[enrolled, compared], self._people.revision
        if revision != block.revision:
            for batch in self._people.templates_since(block.revision, self._model, enrolled, compared):
                keys, templates = zip(*batch, strict=True)
                part = from_bytes(list(templates))
                if block.parts and len(block.parts[-1]) < 1000:
                    part = np.concatenate([block.parts.pop(), part])
                block.parts.append(part)
                block.keys += keys
            block.revision = revision
        return block

    def drop_erased(self) -> None:
        if (erasures := self._people.erasures) != self._erasures:
            self._blocks.clear()
            self._erasures = erasures
