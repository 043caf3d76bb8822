"""A manifest's rows, read for the classic matchers by the station's own encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

from station.arrays import Image
from station.capture.manifest import Row
from station.classic.claims import Comparison
from station.classic.features import Features, image_of
from station.classic.locator import Locator
from station.evaluation.matchers import Problem, Scored, Setup, load_matcher
from station.evaluation.pairs import encode_rows, problems
from station.traits import Subset, Trait


@dataclass(frozen=True, eq=False)
class Reading:
    """Each trait's normalised image for each row, or None."""

    images: dict[Trait, list[Image | None]]
    failures: Sequence[Problem]
    refusals: Sequence[Problem]

    @classmethod
    def of(cls, setup: Setup, rows: Sequence[Row], traits: Subset, hough: bool = False) -> "Reading":
        def read() -> "Reading":
            encoder = Locator(setup.files, setup.pack, hough)
            encoded = encode_rows(encoder, rows, traits, setup.progress, keep=image_of)
            return cls({trait: [item.kept.get(trait) for item in encoded] for trait in traits}, *problems(encoded))

        return setup.once(("classic", setup.pack, hough, traits, repr(rows)), read)

    def features(self, turning: bool) -> dict[Trait, Features]:
        return {trait: Features.of(trait, images, turning) for trait, images in self.images.items()}


def trait_by_trait(name: str, setup: Setup, rows: Sequence[Row], traits: Subset) -> tuple[Comparison, list[Scored]]:
    """Any matcher's distances on each trait alone, for fusion at the score and decision levels."""
    matcher = load_matcher(name, setup)
    results = [matcher(rows, (trait,)) for trait in traits]
    return Comparison({trait: scored.distances for trait, scored in zip(traits, results, strict=True)}), results
