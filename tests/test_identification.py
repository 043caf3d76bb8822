import numpy as np
import pytest

from station.evaluation.identification import Searches
from station.evaluation.intervals import Resamples, coarse_thresholds, interval
from station.evaluation.rates import Curve, split_pairs
from station.papers.mdhnd.matchers import majority, mean

NAN = np.nan


def test_ranks_count_ties_and_failures_against_the_probe():
    people, distances = np.array([0, 1, 0, 2, 1, 2, 0]), np.zeros((7, 7))
    # The first rows of the three people against the four probes: found, tied, last, not encoded.
    distances[np.ix_([0, 1, 3], [2, 4, 5, 6])] = [[0.1, 0.3, 0.2, NAN], [0.5, 0.3, 0.4, NAN], [0.6, 0.7, 0.5, NAN]]
    searches = Searches.of(distances, people)

    assert searches.ranks.tolist() == [1, 2, 3, np.inf]
    assert searches.cmc(3).tolist() == [0.25, 0.5, 0.75]
    assert searches.open_set().at(0.15) == (0, 0.75)
    assert searches.open_set().at(0.3) == (pytest.approx(2 / 3), 0.75)


def sample(seed, count=30, each=4):
    """Some people are harder than others, so that pairs are not independent."""
    random, people = np.random.default_rng(seed), np.arange(count).repeat(each)
    genuine = random.normal(-2.5, 0.7, count)[people]
    return random.standard_normal((len(people),) * 2) + (people[:, None] == people) * genuine, people


def test_a_resampled_curve_is_that_of_the_drawn_people():
    distances, people = sample(0, 8)
    distances[3] = distances[:, 3] = NAN
    resamples, thresholds = Resamples(people), np.array([-2, -1, 0.5])
    for draws, curve in zip(resamples.draws[:5].astype(int), resamples.curves(distances, thresholds), strict=False):
        drawn = np.arange(8).repeat(draws)
        rows, copies = np.concatenate([np.flatnonzero(people == one) for one in drawn]), np.arange(8).repeat(4)
        matrix = distances[np.ix_(rows, rows)]
        expected = Curve.of(split_pairs(matrix, copies)[0], split_pairs(matrix, people[rows])[1])
        np.testing.assert_allclose([curve.at(one) for one in thresholds], [expected.at(one) for one in thresholds])


def test_the_interval_of_the_equal_error_rate_mostly_holds_the_true_one():
    true, held = Curve.of(*split_pairs(*sample(0, 500))).eer, []
    for seed in range(1, 41):
        distances, people = sample(seed)
        thresholds = coarse_thresholds(Curve.of(*split_pairs(distances, people)))
        low, high = interval([curve.eer for curve in Resamples(people).curves(distances, thresholds)])
        held.append(low <= true <= high < low + 0.12)
    assert np.mean(held) >= 0.85


def test_a_tied_vote_is_a_refusal_and_missing_traits_do_not_vote():
    distances = np.array([[0.1, 0.1, NAN, NAN], [0.2, 0.4, 0.3, NAN], [0.6, NAN, NAN, NAN]])
    np.testing.assert_allclose(majority(distances), [0.2, 0.4, 0.3, NAN])
    np.testing.assert_allclose(mean(distances), [0.3, 0.25, 0.3, NAN], rtol=1e-6)
