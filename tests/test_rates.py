from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import roc_curve

from station.capture.manifest import Row
from station.cli.evaluation import _echo_report
from station.domain.traits import Trait
from station.evaluation.intervals import Trials, wilson
from station.evaluation.matchers import Scored
from station.evaluation.rates import Curve, split_pairs
from station.evaluation.report import summarise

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


def flawless_report(count, each):
    people = np.arange(count).repeat(each)
    rows = [Row(0, str(person), "", {Trait.FACE: Path()}) for person in people]
    scored = Scored(np.where(people[:, None] == people, 0.1, 0.5), [], [], 0.3)
    return summarise(rows, (Trait.FACE,), scored, "builtin").report


def test_a_rate_with_no_errors_has_an_upper_bound_that_more_samples_of_the_same_people_do_not_lower(capsys):
    report = flawless_report(20, 2)
    assert report.intervals == flawless_report(20, 5).intervals
    assert report.intervals.pop("rank1") == pytest.approx((0.839, 1), abs=1e-3)
    assert report.intervals.pop("fmr") == (0, pytest.approx(0.0198, abs=1e-4))
    assert list(report.intervals.values()) == [(0, pytest.approx(0.161, abs=1e-3))] * 8

    _echo_report("desk", flawless_report(20, 2))
    text = capsys.readouterr().out
    assert ("(no errors; at most 1.9818%)" in text, "to 0.0" in text) == (True, False)


def test_the_bound_on_false_matches_holds_where_some_people_resemble_many():
    """At a true rate as high as the bound, data without an error must be rare. A third of a score is the people's."""
    count, each, generator = 30, 2, np.random.default_rng(1)
    people = np.arange(count).repeat(each)
    threshold = norm.ppf(wilson(0, Trials.of(np.zeros((len(people),) * 2), people).impostor)[1])
    strangers, flawless = people[:, None] < people, []
    for _ in range(1000):
        own = generator.normal(0, np.sqrt(1 / 6), count)[people]
        pair = generator.normal(0, np.sqrt(1 / 3), (count, count))[np.ix_(people, people)]
        scores = own[:, None] + own + pair + generator.normal(0, np.sqrt(1 / 3), pair.shape)
        flawless.append(scores[strangers].min() > threshold)
    assert np.mean(flawless) < 0.05
