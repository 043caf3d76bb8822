"""Comparing one visitor with a few enrolled people in full."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from station.domain.reasons import Reason
from station.domain.thresholds import fmr_at
from station.domain.traits import Subset, Trait, subset_of
from station.domain.verdict import Decision, Verdict
from station.mdhnd.decision import AcceptRule, Distances, decide
from station.mdhnd.matcher import Matcher, parts_of
from station.mdhnd.scoring import Probe
from station.mdhnd.templates import from_bytes
from station.support.arrays import Array, upright_turn
from station.support.cores import one_blas_thread

# Two eyes whose embeddings have a cosine below this at every turn are far from a match, and need not be hashed.
_UNLIKE = 0.27
# A sketch has other bits than a template, so that of a match may agree only this share of what a match must.
_HOPELESS = 0.6

# A person's template of each subset of their traits.
Templates = Mapping[Subset, bytes]


@dataclass(frozen=True)
class Candidate:
    """`needed_fmr` is the strictest setting that accepts this comparison; None if a minimum refuses it at any."""

    verdict: Verdict
    needed_fmr: float | None = None

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.verdict.matched, 1 if self.verdict.distance is None else self.verdict.distance


@one_blas_thread
def nearest(matcher: Matcher, people: Mapping[str, Templates], probe: Probe, rule: AcceptRule) -> Candidate:
    """The nearest match, else the nearest miss. Each person is compared on the traits shared with the probe."""
    groups: dict[Subset, dict[str, Templates]] = defaultdict(dict)
    for person, templates in people.items():
        groups[subset_of(trait for trait in probe if (trait,) in templates)][person] = templates
    if not groups:
        reason = Reason.NOBODY_CONSENTING if rule.people else Reason.NOBODY_ENROLLED
        return Candidate(Verdict(Decision.NO_MATCH, rule.threshold, subset_of(probe), reason_codes=(reason,)))
    candidates = (_nearest_on(subset, matcher, group, probe, rule) for subset, group in groups.items())
    return min(candidates, key=lambda candidate: candidate.rank)


def _nearest_on(
    subset: Subset, matcher: Matcher, people: Mapping[str, Templates], probe: Probe, rule: AcceptRule
) -> Candidate:
    references = {part: from_bytes([templates[part] for templates in people.values()]) for part in parts_of(subset)}
    comparison = matcher.compare(references, [probe], subset)
    distances = comparison.distances
    ruling = decide(distances, rule)
    row = min(range(len(people)), key=lambda row: (not ruling.accepted[row, 0], distances.fused[row, 0]))

    distance, reasons = float(distances.fused[row, 0]), ruling.reasons(row, 0)
    alone = {trait: float(each[row, 0]) for trait, each in distances.alone.items()}
    before, after = matcher.wrong_bits(references[subset], probe, comparison, row)
    verdict = Verdict(
        Decision.NO_MATCH if reasons else Decision.MATCH,
        rule.threshold,
        subset,
        distance,
        person=None if reasons else list(people)[row],
        face_distance=None if distances.eyes is None else alone[Trait.FACE],
        eyes_distance=None if distances.eyes is None else float(distances.eyes[row, 0]),
        trait_distances=alone,
        errors_before=int(before.sum()),
        errors_after=int(after.sum()),
        reason_codes=tuple(reasons[:1]),
        wrong_bits=tuple(before.tolist()),
        wrong_bits_after=tuple(after.tolist()),
    )
    below_a_minimum = any(reason is not Reason.ABOVE_THRESHOLD for reason in reasons)
    return Candidate(verdict, None if below_a_minimum else fmr_at(distance) * rule.chances)


def hopeless(matcher: Matcher, subset: Subset, rule: AcceptRule) -> float:
    """Whoever's sketch agrees less than this cannot match under `rule`."""
    return _HOPELESS * matcher.calibration.least_agreement(subset, rule.threshold)


def distance_alone(matcher: Matcher, templates: Templates, trait: Trait, hashed: Array) -> float:
    return float(matcher.before_decoding(from_bytes([templates[trait,]]), [{trait: hashed}], (trait,))[0, 0])


def pair_distances(matcher: Matcher, trait: Trait, references: Sequence[Array], probes: Sequence[Array]) -> Array:
    """The distance of each single embedding to each other, all taken as `trait`."""
    upright = matcher.scorer.hash(trait, np.stack([upright_turn(one) for one in references]))
    templates, hashes = matcher.scorer.anchor({trait: upright}, (trait,)), matcher.scorer.hash(trait, np.stack(probes))
    return matcher.before_decoding(templates, [{trait: one} for one in hashes], (trait,))


def same_samples(matcher: Matcher, trait: Trait, references: Sequence[Array], probes: Sequence[Array]) -> Array:
    """Whether each single embedding shows the face, or the eye, of each other."""
    distances = pair_distances(matcher, trait, references, probes)
    return decide(Distances(distances, {trait: distances}), matcher.same_sample_rule).accepted


@one_blas_thread
def same_eye(matcher: Matcher, some: Sequence[Array], others: Sequence[Array]) -> bool:
    """Whether any embedding of the one lot shows the eye of any of the other."""
    alike = any(may_be_alike(one, other) for one in some for other in others)
    return alike and bool(same_samples(matcher, Trait.LEFT, some, others).any())


def may_be_alike(one: Array, other: Array) -> bool:
    """Whether the embeddings of two eyes are worth hashing and comparing."""
    return bool((other @ upright_turn(one)).max() > _UNLIKE * np.linalg.norm(one[0]) * np.linalg.norm(other[0]))
