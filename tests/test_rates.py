import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.metrics import roc_curve

from station.evaluation.rates import Curve, split_pairs

random = np.random.default_rng(0)
SCORES = {
    "overlapping": (random.normal(0.3, 0.1, 300), random.normal(0.5, 0.05, 5000)),
    "tied": (random.integers(0, 6, 200) / 10, random.integers(3, 10, 900) / 10),
    "separated": (random.uniform(0, 0.2, 50), random.uniform(0.4, 0.6, 500)),
    "reversed": (random.uniform(0.4, 0.6, 50), random.uniform(0, 0.2, 500)),
    "all equal": (np.full(10, 0.5), np.full(20, 0.5)),
}


@pytest.mark.parametrize(("genuine", "impostor"), SCORES.values(), ids=SCORES)
def test_rates_agree_with_scikit_learn(genuine, impostor):
    labels = np.r_[np.ones(len(genuine)), np.zeros(len(impostor))]
    false_rate, true_rate, thresholds = roc_curve(labels, -np.r_[genuine, impostor], drop_intermediate=False)
    curve = Curve.of(genuine, impostor)

    np.testing.assert_allclose(curve.fmr, false_rate)
    np.testing.assert_allclose(1 - curve.fnmr, true_rate, atol=1e-12)
    np.testing.assert_allclose(curve.thresholds, -thresholds)
    steps = np.arange(len(thresholds))
    crossing = brentq(lambda step: np.interp(step, steps, false_rate + true_rate - 1), 0, steps[-1])
    assert curve.eer == pytest.approx(np.interp(crossing, steps, false_rate), abs=1e-9)
    for target in (0, 1e-3, 0.1):
        assert curve.fnmr_at(target) == pytest.approx(1 - true_rate[false_rate <= target].max())


def test_a_distance_equal_to_the_threshold_matches():
    assert Curve.of(np.array([0.1, 0.3]), np.array([0.3, 0.9])).at(0.3) == (0.5, 0)


def test_pairs_that_could_not_be_compared_count_against_the_genuine_only():
    distances = np.array([[0, 0.1, 0.6, 0.7], [0.1, 0, 0.6, 0.7], [0.5, 0.5, 0, 0.1], [0.5, 0.5, 0.1, 0]])
    distances[3] = distances[:, 3] = np.nan
    genuine, impostor = split_pairs(distances, np.array(["a", "a", "b", "b"]))

    assert (len(genuine), len(impostor)) == (4, 4)
    curve = Curve.of(genuine, impostor)
    assert curve.at(1) == (1, 0.5)
    assert curve.eer == 0.5
