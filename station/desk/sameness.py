"""Whether samples are one person's: among themselves, against a record, and against everybody else."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from station.desk.index import Index
from station.desk.stored import Embeddings, hashes_of, make_templates
from station.domain.policy import Policy
from station.domain.reasons import Reason
from station.domain.traits import Trait, eyes_of, subset_of, swapped
from station.domain.verdict import Verdict
from station.errors import EnrolmentError, OddSamplesError
from station.mdhnd.matcher import Matcher
from station.mdhnd.search import nearest, same_eye, same_samples
from station.support.arrays import Array
from station.support.language import tr

# The share of new people whom the search for duplicates may wrongly take for somebody, whatever the gallery's size.
DUPLICATE_FMR = 1e-3


def check_consistent(matcher: Matcher, embeddings: Embeddings) -> None:
    """Each trait needs a sample that all its others match. A chain of likenesses could lead to anybody."""
    for trait, each in embeddings.items():
        links = same_samples(matcher, trait, each, each)
        links |= links.T | np.eye(len(links), dtype=bool)
        if odd := np.flatnonzero(~links[links.sum(axis=1).argmax()]).tolist():
            message = tr(
                "The {trait} samples do not all show one {trait}. Take again or leave out number {numbers}.",
                trait=trait.label,
                numbers=", ".join(str(place + 1) for place in odd),
            )
            raise OddSamplesError(message, trait, odd)


def check_two_eyes(matcher: Matcher, embeddings: Embeddings, flipped: Embeddings) -> None:
    """`flipped` has what `Encoder.flipped` makes of the eyes, since a mirror image would pass for another eye."""
    left, right = (embeddings.get(eye, ()) for eye in eyes_of(Trait))
    if same_eye(matcher, left, [*right, *flipped.get(Trait.RIGHT, ())]) or same_eye(
        matcher, right, flipped.get(Trait.LEFT, ())
    ):
        raise EnrolmentError(Reason.SAME_EYE.words, Reason.SAME_EYE)


def wrong_way_round(matcher: Matcher, record: Embeddings, offered: Embeddings) -> bool:
    def any_matches(shown: Embeddings) -> bool:
        return any(same_eye(matcher, record.get(eye, ()), shown[eye]) for eye in eyes_of(shown))

    return not any_matches(offered) and any_matches(swapped(offered))


def against_record(matcher: Matcher, record: Embeddings, offered: Embeddings, fmr: float, vouched: bool) -> Verdict:
    """The verdict on the worst of the samples, which must match as in a visit and each on its own trait.

    If an administrator has `vouched` for the person, the latter is enough.
    """
    templates = make_templates(matcher, record)
    hashes = hashes_of(matcher, {trait: each for trait, each in offered.items() if trait in record})
    rule = matcher.rule(fmr)
    alone = {
        trait: limit if trait is Trait.FACE else min(limit, rule.threshold)
        for trait, limit in matcher.same_sample_rule.alone.items()
    }
    rule, verdicts = replace(rule, alone=alone, vouched=vouched), []
    for turn in range(max(map(len, hashes.values()))):
        probe = {trait: each[turn % len(each)] for trait, each in hashes.items()}
        verdicts.append(nearest(matcher, {"": templates}, probe, rule).verdict)
    return max(verdicts, key=lambda verdict: (not verdict.matched, verdict.distance))


def look_alikes(index: Index, embeddings: Embeddings, flipped: Embeddings, but: Collection[int]) -> list[str]:
    """The ids of the people, `but` for some keys, whom any one sample matches, or the first of all traits together."""
    matcher, views = index.engine.matcher, _views(embeddings, flipped)
    shown = {trait: [view[trait] for view in views if trait in view] for trait in Trait}
    hashes = hashes_of(matcher, {trait: each for trait, each in shown.items() if each})
    found = []
    for view in views:
        probe = {trait: hashes[trait].pop(0) for trait in view}
        rule = matcher.rule(
            DUPLICATE_FMR / len(views), people=sum(index.searchable(subset_of(probe), Policy.ANY).values())
        )
        shortlist = index.shortlist(probe, Policy.ANY, expired_too=True, but=but, rule=rule)
        found.append(nearest(matcher, shortlist, probe, rule).verdict.person)
    return list(dict.fromkeys(filter(None, found)))


def _views(embeddings: Embeddings, flipped: Embeddings) -> list[Mapping[Trait, Array]]:
    """All that is searched for. An eye may have been enrolled on either side."""
    first = {trait: each[0] for trait, each in embeddings.items()}
    singles = [{trait: one} for lot in (embeddings, flipped) for trait, each in lot.items() for one in each]
    views = [first] * (len(first) > 1) + singles
    return [*views, *(swapped(view) for view in views if eyes_of(view))]
