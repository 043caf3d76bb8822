"""Comparing one visitor with one enrolled person or with many."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from station.mdhnd.matcher import EYES_MINIMUM, Matcher, parts_of
from station.mdhnd.scoring import Probe
from station.mdhnd.templates import from_bytes
from station.traits import Subset, subset_of
from station.verdict import MATCH, NO_MATCH, Verdict

# For each person's id, their template of each subset of their traits.
Candidates = Mapping[str, Mapping[Subset, bytes]]


def enrolled_traits(templates: Mapping[Subset, bytes]) -> Subset:
    return max(templates, key=len)


def best_verdict(matcher: Matcher, candidates: Candidates, probe: Probe, threshold: float) -> Verdict:
    """The nearest match, else the nearest miss. Each candidate is compared on the traits shared with the probe."""
    by_enrolment: dict[Subset, list[str]] = defaultdict(list)
    for person, templates in candidates.items():
        by_enrolment[enrolled_traits(templates)].append(person)
    verdicts = [
        _best_of(matcher, candidates, people, probe, subset_of(probe.keys() & enrolled), threshold)
        for enrolled, people in by_enrolment.items()
    ]
    nobody = Verdict(NO_MATCH, threshold, subset_of(probe), reason="Nobody is enrolled.")
    return min(verdicts, key=lambda verdict: (not verdict.matched, verdict.distance), default=nobody)


def _best_of(
    matcher: Matcher, candidates: Candidates, people: list[str], probe: Probe, subset: Subset, threshold: float
) -> Verdict:
    references = {part: from_bytes([candidates[person][part] for person in people]) for part in parts_of(subset)}
    comparison = matcher.compare(references, [probe], subset)
    accepted = matcher.accepts(comparison, threshold)[:, 0]
    row = int(np.argmin(comparison.distance[:, 0] - accepted))
    distance = float(comparison.distance[row, 0])
    face, eyes = (None if part is None else float(part[row, 0]) for part in (comparison.face, comparison.eyes))
    before, after = matcher.bit_errors(references[subset], probe, comparison, row)
    if accepted[row]:
        reason = None
    elif distance > threshold:
        reason = "The distance is above the threshold."
    else:
        reason = "The eyes do not match." if eyes is not None and eyes > EYES_MINIMUM else "The face does not match."
    return Verdict(
        NO_MATCH if reason else MATCH,
        threshold,
        subset,
        distance,
        person=None if reason else people[row],
        face_distance=face,
        eyes_distance=eyes,
        errors_before=before,
        errors_after=after,
        reason=reason,
    )
