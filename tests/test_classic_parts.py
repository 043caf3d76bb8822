from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.optimize import rosen

from station.domain.traits import Trait
from station.errors import InputError
from station.evaluation.rates import Curve
from station.papers.classic.backtracking import BitSpace, Box, backtracking_search
from station.papers.classic.claims import Claims
from station.papers.classic.features import Features, face_image, manhattan, strip_image
from station.papers.classic.filters import ORIENTATIONS, gabor_bank, log_gabor, log_gabor_bank, responses
from station.papers.classic.fusion import FusionRules, Method
from station.papers.classic.gabor import FUSERS, PAPER_GRIDS, gabor_distances, gabor_features
from station.papers.classic.levels import DecisionLevel, FeatureLevel, ScoreLevel, normalised, total_error
from station.papers.classic.or_rule import fuse, nested
from station.papers.classic.protocol import Halves
from station.papers.classic.swarm import swarm_search
from station.synthetic.people import CAST

THREE = tuple(Trait)


def test_a_log_gabor_filter_has_no_response_at_zero_and_peaks_at_its_centre():
    frequencies = np.arange(501) / 1000
    gains = log_gabor(frequencies, 0.125)
    assert gains[0] == 0
    assert (frequencies[gains.argmax()], gains.max()) == (0.125, 1)
    assert log_gabor(np.array(0.25), 0.125) == pytest.approx(log_gabor(np.array(0.0625), 0.125))


@pytest.mark.parametrize("bank", [log_gabor_bank, gabor_bank])
def test_a_bank_ignores_flat_grey_and_a_grating_excites_its_own_filter_most(bank):
    filters = bank((48, 48), (3, 6, 12, 24))
    assert abs(responses(np.full((48, 48), 200), filters)).max() < 1e-4
    rows = np.indices((48, 48))[0]
    strengths = abs(responses(np.sin(2 * np.pi * rows / 12), filters)).mean(axis=(1, 2))
    assert divmod(strengths.argmax(), ORIENTATIONS) == (2, ORIENTATIONS // 2)


@pytest.fixture(scope="module")
def strips(encoder):
    shots = ((CAST[0], 1), (CAST[0], 2), (CAST[1], 1))
    return [strip_image(encoder.read(Trait.LEFT, one.photograph(Trait.LEFT, shot)).strip) for one, shot in shots]


def test_features_have_the_papers_sizes(encoder, strips):
    face = face_image(encoder.read(Trait.FACE, CAST[0].photograph(Trait.FACE, 1)).crop)
    for trait, image, turning in (
        (Trait.FACE, face, False),
        (Trait.LEFT, strips[0], False),
        (Trait.LEFT, strips[0], True),
    ):
        assert Features.of(trait, [image], turning).vectors().shape == (1, 40 * 80)
    assert gabor_features(Trait.FACE, face, PAPER_GRIDS).shape == (31_360,)


@pytest.mark.parametrize("turning", [False, True])
def test_the_distance_is_manhattan_over_the_cells_usable_in_both(strips, turning):
    features = Features.of(Trait.LEFT, [*strips, None], turning)
    distances, turns = manhattan(features, features)
    for probe in (1, 2):
        turn = int(turns[0, probe])
        gaps = abs(features.vectors()[0] - features.vectors(turn)[probe]).reshape(32, 100)
        both = features.cells()[0] * features.cells(turn)[probe] > 0
        assert 0 < both.sum() < 100
        assert distances[0, probe] == pytest.approx(gaps[:, both].mean(), abs=1e-4)
    assert distances[0, 1] < distances[0, 2]
    assert np.isnan(distances[3]).all()


def test_the_rotation_search_finds_a_turned_eye(strips):
    features = Features.of(Trait.LEFT, [strips[0], np.roll(strips[0], 18, axis=1)], turning=True)
    distances, turns = manhattan(features, features)
    assert (turns[0, 1], turns[1, 0]) == (-7, 7)
    assert distances[0, 1] < 0.1


def rastrigin(x):
    return (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(axis=1)


def ackley(x):
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=1))) - np.exp(np.cos(2 * np.pi * x).mean(axis=1))


@pytest.mark.parametrize(
    ("cost", "box", "optimum"),
    [
        (lambda x: ((x - 3) ** 2).sum(axis=1), Box(10, -100, 100), 3),
        (rastrigin, Box(5, -5.12, 5.12), 0),
        (ackley, Box(5, -32, 32, amplitude=3), 0),
        (lambda x: rosen(x.T), Box(2, -2, 2), 1),
    ],
    ids=["sphere", "rastrigin", "ackley", "rosenbrock"],
)
def test_backtracking_search_finds_the_known_optimum(cost, box, optimum):
    best = backtracking_search(cost, box, np.random.default_rng(0), size=30, iterations=2000, patience=np.inf)
    assert best == pytest.approx(optimum, abs=1e-3)


@pytest.mark.parametrize("search", [partial(backtracking_search, patience=np.inf), swarm_search])
def test_binary_searches_find_a_hidden_word(search):
    word = np.random.default_rng(1).random(24) < 0.5
    best = search(
        lambda bits: (bits != word).sum(axis=1), BitSpace(24), np.random.default_rng(0), size=60, iterations=200
    )
    assert (best == word).all()


@pytest.mark.parametrize(("limits", "evaluations"), [({"goal": 1}, 20), ({}, 320), ({"patience": np.inf}, 2020)])
def test_backtracking_search_stops_at_its_goal_its_patience_or_its_last_iteration(limits, evaluations):
    seen = []
    flat = lambda population: seen.extend(population) or np.ones(len(population))  # noqa: E731
    backtracking_search(flat, Box(3), np.random.default_rng(0), size=20, iterations=100, **limits)
    assert len(seen) == evaluations
    assert 0 <= np.min(seen) <= np.max(seen) <= 1


@pytest.mark.parametrize(("seed", "matchers"), list(product(range(4), (2, 3, 4))))
def test_the_or_rule_equals_a_brute_force_search_over_thresholds(seed, matchers):
    random = np.random.default_rng(seed)
    genuine, impostor = random.integers(0, 7, (matchers, 4)), random.integers(2, 9, (matchers, 4))
    # Every combination of the matchers' scores is a sample in which they are exactly independent.
    joint = [np.array(list(product(*scores))) for scores in (genuine, impostor)]

    def rates(thresholds):
        matched, mistaken = ((scores <= thresholds).any(axis=1).mean() for scores in joint)
        return mistaken, 1 - matched

    every = {rates(np.array(thresholds)) for thresholds in product(range(-1, 7), repeat=matchers)}
    best = sorted(a for a in every if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in every))
    points = fuse([Curve.of(*scores) for scores in zip(genuine, impostor, strict=True)])
    assert list(zip(points.fmr, points.fnmr, strict=True)) == best
    assert [rates(thresholds) for thresholds in points.thresholds] == best


def scored_claims(seed, separations, count=6000):
    random, genuine = np.random.default_rng(seed), np.arange(count) < 600
    scores = random.normal(size=(count, 3)) - np.outer(genuine, separations)
    return Claims(THREE, (scores * (1, 10, 0.1) + (5, 50, 1)).astype(np.float32)), genuine


def error_of(scores, genuine):
    return total_error(Curve.of(scores[genuine], scores[~genuine]))


def test_nested_operating_points_never_lower_a_threshold():
    grid = np.linspace(-6, 3, 80)
    curves = [Curve(grid, 1 / (1 + np.exp(-2 * grid)), 1 / (1 + np.exp(2 * grid + gap))) for gap in (4, 7, 9)]
    points = nested(fuse(curves))
    assert len(points.fmr) > 50
    assert (np.diff(points.thresholds, axis=0) >= 0).all()


def test_the_or_distance_accepts_exactly_what_each_operating_point_does():
    rule = DecisionLevel.fit(*scored_claims(0, (2, 3, 3)))
    claims, _ = scored_claims(1, (2, 3, 3))
    distances, scores = rule(claims), normalised(claims.scores, rule.scale)
    assert len(rule.deviations) > 10
    for thresholds, deviations in zip(rule.thresholds, rule.deviations, strict=True):
        assert ((distances <= deviations) == (scores <= thresholds).any(axis=1)).all()


def test_the_weights_are_hundredths_near_the_best_for_normal_scores():
    weights = ScoreLevel.fit(*scored_claims(0, (0, 1.5, 3))).weights
    assert weights == pytest.approx((0, 1 / 3, 2 / 3), abs=0.12)
    assert weights.sum() == pytest.approx(1)
    assert weights == pytest.approx(weights.round(2), abs=1e-6)


def test_selection_prefers_the_directions_that_tell_people_apart():
    random, genuine = np.random.default_rng(0), np.arange(3000) < 300
    gaps = abs(random.normal(size=(3000, 1, 16))).astype(np.float32)
    gaps[genuine, :, :8] *= 0.2
    claims = Claims(THREE[:1], gaps.mean(axis=2), [gaps])
    rule = FeatureLevel.fit(claims, genuine)
    assert error_of(rule(claims), genuine) < error_of(FeatureLevel.whole(claims, genuine)(claims), genuine) / 4
    assert rule.chosen[0, :8].sum() >= 6
    assert rule.chosen[0, 8:16].sum() <= 1


def test_any_matchers_scores_fuse_better_than_each_and_a_missing_trait_is_left_out():
    fusion = FusionRules.fit(*scored_claims(0, (3, 3, 3)))
    claims, genuine = scored_claims(1, (3, 3, 3))
    for method in (Method.SCORE, Method.DECISION):
        assert error_of(fusion(method, claims), genuine) < 0.7 * min(error_of(one, genuine) for one in claims.scores.T)
    claims.scores[0], claims.scores[1, 0] = np.nan, np.nan
    fused = fusion(Method.SCORE, claims)
    assert np.isnan(fused[0])
    assert fused[1] == pytest.approx(fusion(Method.SCORE, claims.of(THREE[1:]))[1])


def test_fitting_is_refused_if_a_trait_was_never_compared():
    claims, genuine = scored_claims(0, (3, 3, 3))
    claims.scores[:, 0] = np.nan
    with pytest.raises(InputError, match="compared on the face"):
        FusionRules.fit(claims, genuine)


@pytest.mark.parametrize(("samples", "references"), [(5, 3), (10, 5)])
def test_halves_share_no_sample_and_differ_between_repeats(samples, references):
    people = np.arange(90).repeat(samples)
    halves = Halves.drawn(people, 0)
    assert halves.references.shape == (90, references)
    assert (np.arange(90) == people[halves.references].T).all()
    assert sorted([*halves.references.flat, *halves.probes]) == list(range(len(people)))
    assert set(halves.probes) != set(Halves.drawn(people, 1).probes)
    claimed, probes = halves.claims()
    assert (people[claimed[:, 0]] != people[probes]).sum() == 90 * 89 * (samples - references)


@pytest.mark.parametrize("name", FUSERS)
def test_each_gabor_fusion_identifies_people_in_noise(name):
    random, people = np.random.default_rng(0), np.tile(np.arange(12), 7)
    faces, eyes = (random.normal(size=(12, 30))[people] + 0.5 * random.normal(size=(84, 30)) for _ in range(2))
    fuser = FUSERS[name](faces[:72], eyes[:72], people[:72], 11)
    faces[0] = eyes[1] = np.nan
    distances = gabor_distances(fuser, {Trait.FACE: faces, Trait.LEFT: eyes})
    assert (people[distances[:72, 72:].argmin(axis=0)] == people[72:]).all()
    assert np.argwhere(np.isnan(distances)).tolist() == [[0, 1], [1, 0]]
