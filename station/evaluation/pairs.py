"""Encoding a manifest's rows, and comparing each with every other."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from station.capture.manifest import Row
from station.domain.traits import Subset, Trait, subset_of, subsets
from station.errors import CaptureError, InputError
from station.evaluation.matchers import Problem, RowMatcher, Scored, Setup
from station.mdhnd.decision import decide
from station.mdhnd.matcher import Matcher
from station.mdhnd.scoring import Probe, Scorer
from station.pipeline.encoder import Encoder, Sample, network_input
from station.pipeline.one_frame import split
from station.runtime import hardware
from station.runtime.batching import at_once, batch_map
from station.support.arrays import Array, slices, upright_turn
from station.support.cores import parallel_map
from station.support.language import tr
from station.support.progress import Progress, silent

_PROBES_AT_ONCE, _REFERENCES_AT_ONCE = 32, 256


@dataclass
class EncodedRow:
    """For each image of a row: its embedding, or why it has none; and why the desk would refuse it."""

    row: Row
    embeddings: dict[Trait, Array] = field(default_factory=dict)
    failures: dict[Trait, str] = field(default_factory=dict)
    refusals: dict[Trait, str] = field(default_factory=dict)
    kept: dict[Trait, Array] = field(default_factory=dict)

    def probe(self, scorer: Scorer) -> Probe:
        return {trait: scorer.hash(trait, embedding) for trait, embedding in self.embeddings.items()}


def check_files(rows: Sequence[Row], traits: Subset) -> None:
    for row in rows:
        for trait in traits:
            if trait in row.images and not row.images[trait].is_file():
                raise InputError(f"Line {row.line}: there is no file {row.images[trait]}. Paths start at the list.")


def read_row(encoder: Encoder, row: Row, traits: Subset) -> tuple[dict[Trait, Sample], dict[Trait, str]]:
    """A row's samples, and why each other image gave none."""
    samples, failures, wanted = {}, {}, subset_of(row.images.keys() & traits)
    try:
        images = split(encoder, row.images[Trait.FACE]) if row.frame else row.images
    except (CaptureError, InputError) as error:
        return {}, dict.fromkeys(wanted, str(error))
    for trait in wanted:
        try:
            if trait not in images:
                raise CaptureError(f"The frame does not show the {trait.label}.")
            samples[trait] = encoder.read(trait, images[trait])
        except (CaptureError, InputError) as error:
            failures[trait] = str(error)
    return samples, failures


def encode_rows(
    encoder: Encoder,
    rows: Sequence[Row],
    traits: Subset,
    progress: Progress = silent,
    keep: Callable[[Sample], Array] | None = None,
) -> list[EncodedRow]:
    """`keep` makes what else is wanted of each sample, for the row's `kept`."""
    check_files(rows, traits)

    def encoded(row: Row) -> EncodedRow:
        samples, failures = read_row(encoder, row, traits)
        embeddings = {trait: sample.embedding for trait, sample in samples.items()}
        refusals = {trait: sample.quality.problem for trait, sample in samples.items() if sample.quality.problem}
        kept = {trait: keep(sample) for trait, sample in samples.items()} if keep else {}
        return EncodedRow(row, embeddings, failures, refusals, kept)

    with closing(batch_map(encoded, rows)) as results:
        return [item for _, item in zip(progress(rows, tr("Encoding")), results, strict=True)]


def encoded_once(setup: Setup, rows: Sequence[Row], traits: Subset, inputs: bool = False) -> list[EncodedRow]:
    """Rows encoded for all the matchers of a run. With `inputs`, they keep what the networks saw."""
    key = ("encoded", setup.pack, *(tuple(row.images.get(trait) for trait in traits) for row in rows))
    made: dict[bool, list[EncodedRow]] = setup.once(key, dict)
    if True not in made and inputs not in made:
        encoder = Encoder(setup.files, setup.pack)
        made[inputs] = encode_rows(encoder, rows, traits, setup.progress, network_input if inputs else None)
    return made[max(made)]


def problems(encoded: Sequence[EncodedRow]) -> tuple[list[Problem], list[Problem]]:
    """The failures to encode, and the quality gate's refusals."""
    failures = [Problem(item.row.line, *failure) for item in encoded for failure in item.failures.items()]
    return failures, [Problem(item.row.line, *refusal) for item in encoded for refusal in item.refusals.items()]


def desk_matcher(setup: Setup) -> RowMatcher:
    matcher = Matcher(setup.files, setup.pack)
    return lambda rows, traits: desk_scores(matcher, encoded_once(setup, rows, traits), setup.progress)


def desk_scores(matcher: Matcher, encoded: Sequence[EncodedRow], progress: Progress = silent) -> Scored:
    """As the desk would decide, with its default threshold and its minimums."""
    distances, accepted = compare_all(matcher, encoded, progress)
    return Scored(distances, *problems(encoded), matcher.rule().threshold, accepted)


def compare_all(matcher: Matcher, encoded: Sequence[EncodedRow], progress: Progress = silent) -> tuple[Array, Array]:
    """The N×N distances, reference by probe, NaN where two rows share no trait; and which pairs the desk accepts."""
    groups: dict[Subset, list[int]] = defaultdict(list)
    for index, item in enumerate(encoded):
        if item.embeddings:
            groups[subset_of(item.embeddings)].append(index)
    references, scorer = {}, matcher.scorer
    for traits, members in groups.items():
        parts = []
        for part in slices(len(members), _REFERENCES_AT_ONCE):
            upright = {
                trait: scorer.hash(
                    trait, np.stack([upright_turn(encoded[index].embeddings[trait]) for index in members[part]])
                )
                for trait in traits
            }
            parts.append({subset: scorer.anchor(upright, subset) for subset in subsets(traits)})
        references[traits] = {subset: np.concatenate([part[subset] for part in parts]) for subset in parts[0]}

    distances = np.full((len(encoded), len(encoded)), np.nan, np.float32)
    accepted = np.zeros(distances.shape, bool)
    batches = [members[part] for members in groups.values() for part in slices(len(members), at_once(_PROBES_AT_ONCE))]

    def compare(columns: list[int]) -> None:
        probes = scorer.probes([encoded[index].embeddings for index in columns])
        for traits, members in groups.items():
            if shared := subset_of(probes[0].keys() & traits):
                found = matcher.compare(references[traits], probes, shared).distances
                distances[np.ix_(members, columns)] = found.fused
                accepted[np.ix_(members, columns)] = decide(found, matcher.rule()).accepted

    list(
        parallel_map(
            lambda batch: hardware.device().attempt(partial(compare, batch)), progress(batches, tr("Comparing"))
        )
    )
    return distances, accepted
