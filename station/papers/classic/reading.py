"""A manifest's rows, read for the classic matchers by the station's own encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

from station.capture.manifest import Row
from station.domain.traits import Subset, Trait
from station.evaluation.matchers import Problem, Scored, Setup
from station.evaluation.pairs import encode_rows, problems
from station.papers.classic.claims import AllPairs
from station.papers.classic.features import Features, image_of
from station.papers.classic.locator import Locator
from station.papers.loading import load_matcher
from station.support.arrays import Image


@dataclass(frozen=True, eq=False)
class NormalisedRows:
    """Each trait's normalised image for each row, or None."""

    images: dict[Trait, list[Image | None]]
    failures: Sequence[Problem]
    refusals: Sequence[Problem]

    @classmethod
    def of(cls, setup: Setup, rows: Sequence[Row], traits: Subset, hough: bool = False) -> NormalisedRows:
        def read() -> NormalisedRows:
            encoder = Locator(setup.files, setup.pack, hough)
            encoded = encode_rows(encoder, rows, traits, setup.progress, keep=image_of)
            return cls({trait: [item.kept.get(trait) for item in encoded] for trait in traits}, *problems(encoded))

        return setup.once(("classic", setup.pack, hough, traits, repr(rows)), read)

    def features(self, turning: bool) -> dict[Trait, Features]:
        return {trait: Features.of(trait, images, turning) for trait, images in self.images.items()}


def trait_by_trait(name: str, setup: Setup, rows: Sequence[Row], traits: Subset) -> tuple[AllPairs, list[Scored]]:
    """Any matcher's distances on each trait alone, for fusion at the score and decision levels."""
    matcher = load_matcher(name, setup)
    results = [matcher(rows, (trait,)) for trait in traits]
    return AllPairs({trait: scored.distances for trait, scored in zip(traits, results, strict=True)}), results
