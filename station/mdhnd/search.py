"""Comparing one visitor with a few enrolled people in full."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from station.domain.traits import Subset, Trait, subset_of
from station.domain.verdict import MATCH, NO_MATCH, Verdict
from station.mdhnd.calibration import DEFAULT_FMR, threshold_for
from station.mdhnd.matcher import EYES_MINIMUM, Matcher, parts_of
from station.mdhnd.scoring import Probe
from station.mdhnd.targets import fmr_at
from station.mdhnd.templates import from_bytes
from station.support.arrays import Array
from station.support.cores import one_blas_thread
from station.support.language import tr

# Two eyes whose embeddings have a cosine below this at every turn are far from a match, and need not be hashed.
_UNLIKE = 0.27

# A person's template of each subset of their traits.
Templates = Mapping[Subset, bytes]


@dataclass(frozen=True)
class Threshold:
    """What a comparison must clear, if an attempt of so many tries at so many people is to keep to `fmr`."""

    fmr: float = DEFAULT_FMR
    tries: int = 1
    people: int = 1

    @property
    def threshold(self) -> float:
        return threshold_for(self.fmr / self.tries / max(1, self.people))

    @property
    def eyes(self) -> float:
        """Somebody who holds up a photograph of the face gets every try at the eyes."""
        return min(EYES_MINIMUM, threshold_for(DEFAULT_FMR / self.tries))


@dataclass(frozen=True)
class Candidate:
    """`needed_fmr` is the strictest setting that accepts this comparison; None if a minimum refuses it at any."""

    verdict: Verdict
    needed_fmr: float | None = None

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.verdict.matched, 1 if self.verdict.distance is None else self.verdict.distance


@one_blas_thread
def nearest(matcher: Matcher, candidates: Mapping[str, Templates], probe: Probe, bar: Threshold) -> Candidate:
    """The nearest match, else the nearest miss. Each candidate is compared on the traits shared with the probe."""
    nobody = Candidate(
        Verdict(
            NO_MATCH,
            bar.threshold,
            subset_of(probe),
            reason=tr("Nobody is enrolled, or their consent has ended.") if bar.people else tr("Nobody is enrolled."),
        )
    )
    groups: dict[Subset, dict[str, Templates]] = defaultdict(dict)
    for person, templates in candidates.items():
        groups[subset_of(trait for trait in probe if (trait,) in templates)][person] = templates
    findings = (_best(matcher, group, probe, subset, bar) for subset, group in groups.items())
    return min(findings, key=lambda finding: finding.rank, default=nobody)


def distance_alone(matcher: Matcher, templates: Templates, trait: Trait, hashed: Array) -> float:
    return float(matcher.before_decoding(from_bytes([templates[trait,]]), [{trait: hashed}], (trait,))[0, 0])


def pair_distances(matcher: Matcher, trait: Trait, references: Sequence[Array], probes: Sequence[Array]) -> Array:
    """The distance of each single embedding to each other, all taken as `trait`."""
    hashes = matcher.scorer.hash(trait, np.stack([*references, *probes]))
    templates = np.stack([matcher.scorer.template({trait: [one]}, (trait,)) for one in hashes[: len(references)]])
    return matcher.before_decoding(templates, [{trait: one} for one in hashes[len(references) :]], (trait,))


def same_eye(matcher: Matcher, some: Sequence[Array], others: Sequence[Array]) -> bool:
    """Whether any embedding of the one lot shows the eye of any of the other."""
    alike = any(
        (other @ one[len(one) // 2]).max() > _UNLIKE * np.linalg.norm(one[0]) * np.linalg.norm(other[0])
        for one in some
        for other in others
    )
    return alike and bool(pair_distances(matcher, Trait.LEFT, some, others).min() <= EYES_MINIMUM)


def mismatch(part: Subset) -> str:
    return tr("The eyes do not match.") if len(part) > 1 else tr("The {trait} does not match.", trait=part[0].label)


def _best(matcher: Matcher, group: Mapping[str, Templates], probe: Probe, subset: Subset, bar: Threshold) -> Candidate:
    references = {part: from_bytes([templates[part] for templates in group.values()]) for part in parts_of(subset)}
    comparison = matcher.compare(references, [probe], subset)
    minimums, distances = matcher.minimums(comparison, bar.eyes), comparison.distance[:, 0]
    accepted = np.all([distances <= bar.threshold, *(met[:, 0] for met in minimums.values())], axis=0)
    row = int(np.lexsort((distances, ~accepted))[0])
    (person, templates), distance = list(group.items())[row], float(distances[row])
    face, eyes = (None if part is None else float(part[row, 0]) for part in (comparison.face, comparison.eyes))
    before, after = (tuple(bits.tolist()) for bits in matcher.wrong_bits(references[subset], probe, comparison, row))
    shortfall = next((mismatch(part) for part, met in minimums.items() if not met[row, 0]), "")
    reason = tr("The distance is above the threshold.") if not distance <= bar.threshold else shortfall
    verdict = Verdict(
        NO_MATCH,
        bar.threshold,
        subset,
        distance,
        face_distance=face,
        eyes_distance=eyes,
        trait_distances={trait: distance_alone(matcher, templates, trait, probe[trait]) for trait in subset},
        errors_before=sum(before),
        errors_after=sum(after),
        reason=reason or None,
        wrong_bits=before,
        wrong_bits_after=after,
    )
    needed_fmr = None if shortfall else fmr_at(distance) * bar.tries * max(1, bar.people)
    return Candidate(verdict if reason else replace(verdict, decision=MATCH, person=person), needed_fmr)
