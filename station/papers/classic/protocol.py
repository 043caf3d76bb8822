"""The paper's protocol: each person's samples are halved into references and probes, ten times over."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from station.domain.traits import Subset, Trait
from station.errors import InputError
from station.papers.classic.claims import AllPairs, Claims, coordinates
from station.papers.classic.features import Features
from station.papers.classic.fusion import FusionRules, Method
from station.papers.classic.levels import MOST_DIRECTIONS
from station.papers.classic.projection import discriminant, upright_vectors
from station.support.arrays import Array
from station.support.progress import Progress, silent

REPEATS = 10
# More of a person's samples than this are not used in one repeat.
MOST_SAMPLES = 20
# Beyond about these many, over all repeats, the fit takes a random share of the claims.
_MOST_GENUINE, _MOST_IMPOSTORS = 2_000, 60_000

Scheme = tuple[Method, Subset]


@dataclass(frozen=True)
class Halves:
    """`references` is people×samples, in which a person with fewer has some twice; `probes` lists the other samples."""

    references: Array
    probes: Array

    @classmethod
    def drawn(cls, people: Array, repeat: int) -> Halves:
        """An odd sample goes to the references."""
        random = np.random.default_rng(repeat)
        shuffled = [random.permutation(np.flatnonzero(people == one))[:MOST_SAMPLES] for one in np.unique(people)]
        references, probes = zip(*(np.array_split(rows, 2) for rows in shuffled), strict=True)
        most = max(map(len, references))
        return cls(np.stack([np.resize(rows, most) for rows in references]), np.concatenate(probes))

    def claims(self) -> tuple[Array, Array]:
        """The references and the probe of every probe's claim to be every person."""
        return np.tile(self.references, (len(self.probes), 1)), np.repeat(self.probes, len(self.references))


@dataclass(frozen=True)
class Trial:
    """A list of samples under the protocol. Without `features` it holds another matcher's scores, and has no LDA."""

    people: Array
    compared: AllPairs
    features: Mapping[Trait, Features]

    @classmethod
    def of(cls, people: Array, features: Mapping[Trait, Features]) -> Trial:
        return cls(people, AllPairs.of(features), features)

    def repeats(self, progress: Progress = silent) -> Iterator[tuple[AllPairs, Array, Array]]:
        """For each repeat: the comparison, with LDA fitted on the reference half, and the claims to make of it."""
        for repeat in progress(range(REPEATS), "Repeating"):
            halves = Halves.drawn(self.people, repeat)
            points = {trait: self._projected(trait, np.unique(halves.references)) for trait in self.features}
            yield AllPairs(self.compared.distances, self.compared.turns, points), *halves.claims()

    def _projected(self, trait: Trait, references: Array) -> Array:
        features = self.features[trait]
        references = references[features.present[references]]
        people = self.people[references]
        if not 1 < len(set(people)) < len(people):
            raise InputError(
                f"Too few images of the {trait.label} could be encoded to fit LDA. "
                "Give two people or more, each with three usable rows or more."
            )
        return coordinates(
            features, discriminant(upright_vectors(features[references], people), people, MOST_DIRECTIONS)
        )

    def fit(self, progress: Progress = silent) -> FusionRules:
        """Fix every parameter on these people, with all the repeats' claims together."""
        random, parts, truths = np.random.default_rng(0), [], []
        for comparison, references, probes in self.repeats(progress):
            genuine = self.people[references[:, 0]] == self.people[probes]
            shares = np.where(genuine, _MOST_GENUINE / genuine.sum(), _MOST_IMPOSTORS / len(genuine)) / REPEATS
            kept = random.random(len(genuine)) < shares
            parts.append(comparison.claims(references[kept], probes[kept]))
            truths.append(genuine[kept])
        return FusionRules.fit(Claims.joined(parts), np.concatenate(truths), progress)

    def scores(
        self, fusion: FusionRules, schemes: Sequence[Scheme], progress: Progress = silent
    ) -> dict[Scheme, list[tuple[Array, Array]]]:
        """Each scheme's genuine and impostor scores in each repeat.

        A genuine claim that could not be compared stays, as an error; such an impostor's is dropped.
        """
        results: dict[Scheme, list[tuple[Array, Array]]] = {scheme: [] for scheme in schemes}
        for comparison, references, probes in self.repeats(progress):
            genuine = self.people[references[:, 0]] == self.people[probes]
            batches = [
                [fusion(method, claims.of(subset)) for method, subset in schemes]
                for claims in comparison.batches(references, probes)
            ]
            for scheme, scores in zip(schemes, np.hstack(batches), strict=True):
                results[scheme].append((scores[genuine], scores[~genuine & ~np.isnan(scores)]))
        return results
