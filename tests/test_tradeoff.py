import numpy as np
import pytest
from scipy.stats import binomtest

from station.domain.thresholds import fmr_at, threshold_for
from station.domain.traits import Trait
from station.evaluation.rates import Curve
from station.evaluation.tradeoff import PastDecisions, Tradeoff, interval
from station.mdhnd.search import nearest
from station.synthetic.people import CAST


@pytest.mark.parametrize(("errors", "pairs"), [(0, 500), (3, 500), (250, 500), (500, 500)])
def test_intervals_are_wilsons_over_the_distinct_pairs(errors, pairs):
    expected = binomtest(errors, pairs).proportion_ci(method="wilson")
    assert interval(errors / pairs, 2 * pairs) == pytest.approx(tuple(expected), abs=1e-5)


def test_rates_are_put_in_words():
    genuine, impostor = np.r_[np.full(990, 0.1), np.full(10, 0.35)], np.full(20_000, 0.5)
    tradeoff = Tradeoff.of(Curve.of(genuine, impostor), len(genuine), len(impostor))
    assert tradeoff.in_words(0.3) == (
        "None in 20,000 comparisons; probably fewer than 1 in 2,600.",
        "About 1 in 100; probably between 1 in 230 and 1 in 43.",
    )
    assert tradeoff.least_fmr == 3 / 10_000


@pytest.mark.parametrize("fmr", [1e-12, 1e-4, 1e-2])
def test_a_threshold_gives_back_its_target(fmr):
    assert fmr_at(threshold_for(fmr)) == pytest.approx(fmr, rel=1e-3)


def test_the_logged_rate_predicts_what_another_setting_would_decide(desk, matcher):
    templates = {"": desk._models.index().templates(desk.person(CAST[0].id).key)}
    probe = {
        Trait.FACE: matcher.scorer.hash(Trait.FACE, desk.capture("face", CAST[0].photograph(Trait.FACE, 9)).embedding)
    }
    needed = nearest(matcher, templates, probe, matcher.rule(1e-4, 3, 50)).needed_fmr
    for fmr in (needed * 0.9, needed * 1.1):
        matched = nearest(matcher, templates, probe, matcher.rule(fmr, 3, 50)).verdict.matched
        assert PastDecisions.of([(0.2, needed, 1), (0.2, None, 0)]).changes(fmr) == (not matched, 0)
        assert matched == (fmr > needed)
