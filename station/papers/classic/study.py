"""The paper's experiments on a manifest: every scheme under its protocol, as written and with a rotation search."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from station.capture.manifest import Row, read_manifest
from station.domain.traits import Subset, Trait, eyes_of, subset_of, subsets
from station.errors import InputError
from station.evaluation.matchers import Problem, Setup
from station.evaluation.pairs import check_files
from station.evaluation.rates import people_of
from station.papers.classic.fusion import ON_SCORES, FusionRules, Method
from station.papers.classic.protocol import Scheme, Trial
from station.papers.classic.reading import NormalisedRows, trait_by_trait
from station.papers.loading import load_matcher
from station.support.arrays import Array

AS_WRITTEN, TURNED = "as written", "rotation search"
# Every probe claims to be every person, ten times over.
MAX_ROWS, MAX_PEOPLE = 3000, 200
# The paper fixes its parameters on 52 of its 142 people.
_VALIDATION_SHARE = 52 / 142


@dataclass(frozen=True)
class SchemeScores:
    """`scores` has each scheme's genuine and impostor scores in each repeat."""

    fusion: FusionRules
    scores: dict[Scheme, list[tuple[Array, Array]]]


@dataclass(frozen=True)
class Experiments:
    """`outcomes` are under AS_WRITTEN, TURNED, and the name of any other matcher whose scores were fused."""

    traits: Subset
    validation: Sequence[Row]
    rows: Sequence[Row]
    failures: Sequence[Problem]
    outcomes: dict[str, SchemeScores]


def run_study(
    manifest: Path, validation: Path | None, setup: Setup, hough: bool = False, deep: str | None = None
) -> Experiments:
    """Without a `validation` manifest, some of this one's people are set aside to fix the parameters."""
    rows = read_manifest(manifest)
    lists = (read_manifest(validation), rows) if validation else _set_aside(rows)
    traits = subset_of(trait for row in rows for trait in row.images)
    _check(lists, (validation or manifest, manifest), traits)
    if deep:
        load_matcher(deep, setup)
    readings = [NormalisedRows.of(setup, part, traits, hough) for part in lists]
    people = [people_of(part) for part in lists]

    outcomes = {}
    for name in (AS_WRITTEN, TURNED):
        fitted, tested = (
            Trial.of(labels, reading.features(turning=name == TURNED))
            for labels, reading in zip(people, readings, strict=True)
        )
        outcomes[name] = _outcome(fitted, tested, list(Method), setup)
    if deep:
        fitted, tested = (
            Trial(labels, trait_by_trait(deep, setup, part, traits)[0], {})
            for labels, part in zip(people, lists, strict=True)
        )
        outcomes[deep] = _outcome(fitted, tested, ON_SCORES, setup)
    return Experiments(traits, *lists, readings[1].failures, outcomes)


def _outcome(fitted: Trial, tested: Trial, methods: Sequence[Method], setup: Setup) -> SchemeScores:
    fusion, traits = fitted.fit(setup.progress), tuple(tested.compared.distances)
    levels = (Method.UNSELECTED, Method.FEATURE, *ON_SCORES)
    schemes: list[Scheme] = [(Method.SCORE, (trait,)) for trait in traits]
    schemes += [(method, part) for method in methods if method in levels for part in with_face(traits)]
    schemes += [(method, traits) for method in methods if method not in (*levels, Method.PSO)]
    return SchemeScores(fusion, tested.scores(fusion, schemes, setup.progress))


def with_face(traits: Subset) -> list[Subset]:
    """The face with the left eye, with the right eye, and with both."""
    return [(Trait.FACE, *eyes) for eyes in subsets(eyes_of(traits))]


def _set_aside(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    people = sorted({row.person for row in rows})
    aside = set(np.random.default_rng(0).permutation(people)[: max(2, round(len(people) * _VALIDATION_SHARE))])
    return [row for row in rows if row.person in aside], [row for row in rows if row.person not in aside]


def _check(lists: Sequence[Sequence[Row]], paths: Sequence[Path], traits: Subset) -> None:
    for rows, path in zip(lists, paths, strict=True):
        counts = Counter(row.person for row in rows)
        if len(rows) > MAX_ROWS or len(counts) > MAX_PEOPLE:
            raise InputError(
                f"{path} has more than {MAX_ROWS:,} rows or {MAX_PEOPLE} people for the paper's protocol. Split it."
            )
        if Trait.FACE not in traits or not eyes_of(traits):
            raise InputError(f"{paths[-1]} lacks faces or eyes, and the tables fuse the two. Use station evaluate.")
        if lacking := set(traits).difference(*(row.images for row in rows)):
            raise InputError(f"{path} has no {min(lacking).label} to fix the parameters on. Give other --validation.")
        if sum(count >= 3 for count in counts.values()) < 2:
            raise InputError(
                f"{path} is too small for the paper's protocol. Give two people to test and two to fix the "
                "parameters on, or more, each with three rows or more."
            )
        check_files(rows, traits)
    fitted, tested = ({image.resolve() for row in rows for image in row.images.values()} for rows in lists)
    if shared := fitted & tested:
        raise InputError(f"{min(shared)} is among both the validation and the tested people. Keep them apart.")
