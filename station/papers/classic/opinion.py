"""A second opinion on an attempt, from the classic combined scheme. It advises and never decides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from station.domain.traits import Trait, subset_of
from station.errors import CaptureError
from station.mdhnd.calibration import distance_at
from station.papers.classic.claims import AllPairs
from station.papers.classic.features import Features, image_of
from station.papers.classic.fit_file import FitFile
from station.papers.classic.fusion import Method
from station.papers.classic.shipped import Shipped, or_threshold
from station.pipeline.checks import Held
from station.pipeline.encoder import Sample
from station.runtime.model_files import ModelFiles
from station.support.language import tr

COMBINED = tr("Combined scheme")


@dataclass(frozen=True)
class Opinion:
    """`agrees_match` is whether the combined scheme would accept the probe.

    `scores` gives the distance and the threshold of that scheme, and then of each trait alone.
    """

    agrees_match: bool
    scores: dict[str, tuple[float, float]]


class SecondOpinion:
    def __init__(self, files: ModelFiles) -> None:
        self._shipped = Shipped.load(FitFile(files))

    def compare(self, references: Mapping[Trait, Sequence[Sample]], probe: Mapping[Trait, Sample]) -> Opinion:
        """On the traits that both have. Raises CaptureError if there is none that can be compared."""
        shared = subset_of(trait for trait in probe if references.get(trait))
        if not shared:
            raise CaptureError(tr("The attempt has no trait that this person enrolled. Capture one that they did."))
        count = max(len(references[trait]) for trait in shared)
        features = {}
        for trait in shared:
            samples = [*references[trait], probe[trait]]
            # A trait with fewer references has some twice. The probe comes last.
            order = np.r_[np.arange(count) % len(references[trait]), -1]
            features[trait] = Features.of(trait, [image_of(sample) for sample in samples], turning=True)[order]
        claim = AllPairs.of(features, self._shipped.lda).claims(np.arange(count)[None], np.array([count]))

        fusion, threshold = self._shipped.fusion, or_threshold(count)
        deviations = {COMBINED: fusion(Method.COMBINED, claim)[0]}
        deviations |= {trait.heading: fusion(Method.DECISION, claim.of((trait,)))[0] for trait in shared}
        scores = {
            label: (float(distance_at(-value)), threshold) for label, value in deviations.items() if not np.isnan(value)
        }
        if COMBINED not in scores:
            raise CaptureError(
                tr("Too little of the iris shows for a second opinion. Capture the eye again, wide open.")
            )
        return Opinion(scores[COMBINED][0] <= threshold, scores)


def classic_opinion(files: ModelFiles, references: Held, probe: Mapping[Trait, Sample]) -> Opinion:
    """The adviser for `Desk.second_opinion`."""
    return SecondOpinion(files).compare(references, probe)
