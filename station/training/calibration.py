"""Recipe: a face pack's weight in the fusion, its impostor tails, its face minimum and its ruined faces."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from statistics import NormalDist

import numpy as np

from station.capture.manifest import Row, read_manifest
from station.domain.thresholds import DEFAULT_FMR, SAFETY
from station.domain.traits import FACE_ALONE, Subset, Trait, eyes_of, key, subset_of, subsets
from station.evaluation.pairs import EncodedRow, encode_rows
from station.evaluation.rates import Curve, split_pairs
from station.mdhnd.calibration import Calibration, distance_at, strength
from station.mdhnd.matcher import Matcher
from station.mdhnd.scoring import DECODER_CREDIT, DECODER_REACH, Probe, Scorer
from station.pipeline.encoder import Encoder
from station.runtime.model_files import CALIBRATION, ModelFiles
from station.support.arrays import Array, upright_turn
from station.training.face_labels import in_studio
from station.training.face_ruins import measure_ruins
from station.training.lists import members, read_list
from station.training.loop import RecipeFolders, log

FACE_WEIGHTS = (0.15, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4)
MOST_SAMPLES = 5
# With fewer people than this, a site's rows say nothing of a subset's tail.
LEAST_PEOPLE = 4
# The share of impostor pairs, nearest first, that a tail is fitted to.
TAIL = 0.05
# The face minimum is at the face's equal error rate, but refuses no more than this share of genuine faces.
FACE_MINIMUM_REFUSES = 0.04
_AIM = -NormalDist().inv_cdf(DEFAULT_FMR / SAFETY)
_ONE_EYE = (Trait.LEFT,)
# Two eyes whose images are typically nearer than this raw distance are one eye under two labels.
_MISLABELLED = 0.3
_OTHER_SIDE = {Trait.FACE: Trait.FACE, Trait.LEFT: Trait.RIGHT, Trait.RIGHT: Trait.LEFT}


@dataclass(frozen=True)
class _Trial:
    """The validation rows that have every trait, and each one's person and iris sensor."""

    scorer: Scorer
    probes: Sequence[Probe]
    people: Array
    sensors: Array

    def templates(self, subset: Subset, samples: int) -> Array:
        """For each row, a template of it and the person's next rows."""
        made = {}
        for rows in members(self.people):
            for start, row in enumerate(rows):
                chosen = np.roll(rows, -start)[:samples]
                hashes = {trait: [self.probes[one][trait] for one in chosen] for trait in subset}
                made[row] = self.scorer.template(hashes, subset)
        return np.stack([made[row] for row in sorted(made)])

    def soft(self, subset: Subset, samples: int) -> Array:
        return self.scorer.scores(self.templates(subset, samples), self.probes, subset).soft

    def tail(self, subset: Subset, matrices: Sequence[Array]) -> tuple[float, float]:
        """The strictest of the sensors' tails: strangers look most alike through one sensor, as at a desk."""
        strangers = self.people[:, None] != self.people
        groups = [self.sensors == sensor for sensor in np.unique(self.sensors)] if eyes_of(subset) else [np.True_]
        fits = [
            fit_tail(np.concatenate([matrix[strangers & np.outer(group, group)] for matrix in matrices]))
            for group in groups
        ]
        mean, deviation = max(fits, key=lambda fit: _reach(*fit))
        return round(mean, 6), round((_past_decoding(_reach(mean, deviation)) - mean) / _AIM, 6)


def fit_tail(impostors: Array) -> tuple[float, float]:
    """From raw distances, the mean and deviation of the normal curve that follows the strongest impostors."""
    nearest = strength(np.sort(impostors)[: round(TAIL * len(impostors))])
    quantiles = [-NormalDist().inv_cdf((rank + 0.5) / len(impostors)) for rank in range(len(nearest))]
    deviation, mean = np.polyfit(quantiles, nearest, 1)
    return float(mean), float(deviation)


def calibrate(space: RecipeFolders, pack: str, portraits: Path | None) -> None:
    files = ModelFiles(space.models)
    measure_ruins(space, pack)
    rows = encode_rows(Encoder(files, pack), read_manifest(space.data / "validation.csv"), tuple(Trait))
    rows = [item for item in rows if len(item.embeddings) == len(Trait)]
    scorer = Scorer(files, face_weight=1)
    people = np.array([item.row.person for item in rows])
    sensors = np.array([item.row.images[Trait.LEFT].relative_to(space.data).parts[0] for item in rows])
    trial = _Trial(scorer, [item.probe(scorer) for item in rows], people, sensors)
    scorer.face_weight = _face_weight(trial)

    soft = {subset: [trial.soft(subset, count) for count in range(1, MOST_SAMPLES + 1)] for subset in subsets(Trait)}
    tails = {}
    for subset, by_count in soft.items():
        # The two sides behave alike, so each lends the other its pairs.
        twin = soft[subset_of(_OTHER_SIDE[trait] for trait in subset)]
        tails[key(subset)] = [trial.tail(subset, pair) for pair in zip(by_count, twin, strict=True)]
    # A person's two eyes share lids and lashes, so their errors go together more than a few dozen people can show.
    # Two eyes are therefore held to a tail halfway between their own and one eye's.
    for subset in (eyes_of(Trait), tuple(Trait)):
        halfway = np.mean([tails[key(subset)], tails[key(subset[:-1])]], axis=0).round(6)
        tails[key(subset)] = [(mean, deviation) for mean, deviation in halfway.tolist()]
    mean, deviation = tails[key(_ONE_EYE)][0]
    widening = max(1, (_crowd_reach(space, files, scorer) - mean) / (_AIM * deviation))
    log.info("the tails with eyes are widened %.3f times", widening)
    for subset in filter(eyes_of, soft):
        tails[key(subset)] = [(mean, round(widening * deviation, 6)) for mean, deviation in tails[key(subset)]]
    studios = [_studio_reaches(studio, Encoder(files, pack), scorer) for studio in _studios(space, portraits)]
    tails[key(FACE_ALONE)] = [
        (mean, round(max(deviation, (reach - mean) / _AIM), 6))
        for (mean, deviation), reach in zip(tails[key(FACE_ALONE)], np.max(studios, axis=0).tolist(), strict=True)
    ]
    calibration = Calibration(files.digest(pack), scorer.face_weight, 0, tails, {})

    faces, strangers = split_pairs(
        calibration.distances(soft[FACE_ALONE][0], FACE_ALONE, np.ones(len(rows), int)), people
    )
    alone = Curve.of(faces, strangers)
    face_minimum = float(np.quantile(faces, 1 - min(alone.eer, FACE_MINIMUM_REFUSES)))
    curves = {key(subset): _curve(trial, calibration, subset) for subset in soft}
    log.info("face minimum %.4f: FMR, FNMR %s", face_minimum, alone.at(face_minimum))
    replace(calibration, face_minimum=face_minimum, curves=curves).save(space.models / CALIBRATION.format(pack=pack))


def _studios(space: RecipeFolders, portraits: Path | None) -> list[list[Row]]:
    """Lots of people who each sat before one camera, in one light."""
    essex = [row for row in read_list(space.data, "train-face") if in_studio(row["person"], row["face"])]
    studios = [[Row(0, row["person"], "", {Trait.FACE: space.data / row["face"]}) for row in essex]]
    if portraits:
        paths = sorted(portraits.glob("*.jpg"))
        studios.append([Row(0, path.stem.partition("-")[0], "", {Trait.FACE: path}) for path in paths])
    return studios


def _studio_reaches(rows: Sequence[Row], encoder: Encoder, scorer: Scorer) -> list[float]:
    """For each number of samples, the strength past a studio's nearest strangers and their tail at the default rate.

    The validation faces are press photographs of unlike people, who never come as near as these.
    """
    trial, reaches = _site_trial(scorer, encode_rows(encoder, rows, FACE_ALONE), FACE_ALONE), []
    for samples in range(1, MOST_SAMPLES + 1):
        strangers = split_pairs(trial.soft(FACE_ALONE, samples), trial.people)[1]
        mean, deviation = fit_tail(strangers)
        reaches.append(max(mean - NormalDist().inv_cdf(DEFAULT_FMR) * deviation, float(strength(strangers.min()))))
    log.info("%d people of a studio reach %s", len(np.unique(trial.people)), np.round(reaches, 3))
    return list(map(_past_decoding, reaches))


def _past_decoding(reach: float) -> float:
    """A fit sees no decoding. Where impostors of this strength could be decoded, assume that all are."""
    limit = (1 - np.tanh(reach)) / 2
    return float(strength(limit * (1 - DECODER_CREDIT))) if limit < DECODER_REACH else reach


def _crowd_reach(space: RecipeFolders, files: ModelFiles, scorer: Scorer) -> float:
    """The strength that one pair of strangers' eyes in 100,000 reaches, on the train list's worst sensor.

    The validation list has too few half-covered eyes to show this tail. The networks learned from these eyes, so it
    can only tighten a threshold.
    """
    sensors, encoder, reaches = defaultdict(list), Encoder(files, "builtin"), []
    for row in read_list(space.data, "train-iris"):
        sensors[row["image"].partition("/")[0]].append(Row(0, row["eye"], "", {Trait.LEFT: space.data / row["image"]}))
    for rows in sensors.values():
        encoded = [item for item in encode_rows(encoder, rows, _ONE_EYE) if item.embeddings]
        probes, eyes = (
            [item.probe(scorer) for item in encoded],
            members(np.array([item.row.person for item in encoded])),
        )
        upright = np.stack([upright_turn(hashes) for probe in probes for hashes in probe.values()])
        soft = scorer.scores(scorer.anchor({Trait.LEFT: upright}, _ONE_EYE), probes, _ONE_EYE).soft
        pairs = [soft[np.ix_(one, other)].ravel() for one, other in permutations(eyes, 2)]
        strangers = np.concatenate([part for part in pairs if part.mean() > _MISLABELLED])
        reaches.append(float(strength(np.quantile(strangers, DEFAULT_FMR / SAFETY))))
    log.info("reach by sensor: %s", dict(zip(sensors, np.round(reaches, 3).tolist(), strict=True)))
    return max(reaches)


def recalibrated(
    old: Matcher, old_rows: Sequence[EncodedRow], files: ModelFiles, pack: str, new_rows: Sequence[EncodedRow]
) -> Calibration:
    """The calibration of weights that were trained from `old`'s, from the same held-out rows as each encodes them.

    A site holds out too few people to justify a looser threshold, so a tail is only ever widened: by as much as the
    new weights bring these strangers nearer, and to the site's own tail if that lies further out.
    """
    before, scorer = old.calibration, Scorer(files, old.calibration.face_weight)
    tails: dict[str, list[tuple[float, float]]] = {}
    measured = {}
    for subset in subsets(Trait):
        trials = _site_trial(old.scorer, old_rows, subset), _site_trial(scorer, new_rows, subset)
        if min(len(np.unique(trial.people)) for trial in trials) < LEAST_PEOPLE:
            continue
        measured[subset], tails[key(subset)] = trials[1], []
        for samples, (mean, deviation) in enumerate(before.tails[key(subset)], 1):
            was, now = (_reach(*trial.tail(subset, [trial.soft(subset, samples)])) for trial in trials)
            reach = max(_reach(mean, deviation) + max(0, now - was), now)
            tails[key(subset)].append((mean, (reach - mean) / _AIM))
    # A subset that the site's rows lack is widened as much as any other.
    widest = max(new[1] / was[1] for name in tails for new, was in zip(tails[name], before.tails[name], strict=True))
    unmeasured = {name: [(mean, widest * spread) for mean, spread in tail] for name, tail in before.tails.items()}
    calibration = replace(before, weights=files.digest(pack), tails=unmeasured | tails)
    curves = {key(subset): _curve(trial, calibration, subset) for subset, trial in measured.items()}
    return replace(calibration, curves=before.curves | curves)


def _site_trial(scorer: Scorer, rows: Sequence[EncodedRow], subset: Subset) -> _Trial:
    """A site's people stand before one set of cameras, so their own look-alikes need no allowance."""
    usable = [item for item in rows if item.embeddings.keys() - item.refusals.keys() >= set(subset)]
    counts = Counter(item.row.person for item in usable)
    usable = [item for item in usable if counts[item.row.person] > 1]
    probes = [{trait: scorer.hash(trait, item.embeddings[trait]) for trait in subset} for item in usable]
    return _Trial(scorer, probes, np.array([item.row.person for item in usable]), np.zeros(len(usable)))


def _reach(mean: float, deviation: float) -> float:
    """The strength at which a tail puts the default threshold."""
    return mean + _AIM * deviation


def _face_weight(trial: _Trial) -> float:
    """The weight that leaves genuine pairs of the face and one eye least short of the threshold."""
    shortfalls = {}
    for weight in FACE_WEIGHTS:
        trial.scorer.face_weight = weight
        matrices = [trial.soft((Trait.FACE, eye), 1) for eye in eyes_of(Trait)]
        pairs = [split_pairs(matrix, trial.people) for matrix in matrices]
        genuine, impostor = (np.concatenate(part) for part in zip(*pairs, strict=True))
        mean, deviation = fit_tail(impostor)
        shortfalls[weight] = float(np.logaddexp(0, _AIM - (strength(genuine) - mean) / deviation).mean())
    log.info("shortfall by face weight: %s", {weight: round(value, 4) for weight, value in shortfalls.items()})
    return min(shortfalls, key=shortfalls.__getitem__)


def _curve(trial: _Trial, calibration: Calibration, subset: Subset) -> dict[str, list[float]]:
    templates = trial.templates(subset, 1)
    raw, _ = trial.scorer.decoded(templates, trial.probes, trial.scorer.scores(templates, trial.probes, subset))
    genuine, impostor = split_pairs(calibration.distances(raw, subset, templates["samples"]), trial.people)
    curve = Curve.of(genuine, impostor)
    log.info("%s: EER %.3f%%; FMR, FNMR %s", key(subset), 100 * curve.eer, curve.at(float(distance_at(_AIM))))
    thresholds = np.linspace(0.02, 0.7, 171)
    fmr, fnmr = np.round([curve.at(threshold) for threshold in thresholds], 6).T
    rates = {"thresholds": thresholds.round(3).tolist(), "fmr": fmr.tolist(), "fnmr": fnmr.tolist()}
    return rates | {"pairs": [len(genuine), len(impostor)]}
