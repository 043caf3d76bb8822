import numpy as np
import pytest
from helpers import shots
from scipy.stats import binomtest

from station.domain.thresholds import fmr_at, threshold_for
from station.domain.traits import Trait
from station.evaluation.intervals import Trials, wilson
from station.evaluation.rates import Curve, split_pairs
from station.evaluation.tradeoff import PastDecisions, Tradeoff
from station.mdhnd.search import nearest
from station.synthetic.people import CAST


@pytest.mark.parametrize(("errors", "trials"), [(0, 500), (3, 500), (250, 500), (500, 500)])
def test_intervals_are_wilsons(errors, trials):
    expected = binomtest(errors, trials).proportion_ci(method="wilson")
    assert wilson(errors / trials, trials) == pytest.approx(tuple(expected), abs=1e-5)


def test_rates_are_put_in_words():
    genuine, impostor = np.r_[np.full(990, 0.1), np.full(10, 0.35)], np.full(20_000, 0.5)
    tradeoff = Tradeoff.of(Curve.of(genuine, impostor), len(genuine), len(impostor), Trials(50, 1225))
    assert tradeoff.in_words(0.3) == (
        "None in 20,000 comparisons; probably at most 1 in 320.",
        "About 1 in 100; probably at most 1 in 11.",
    )
    assert tradeoff.least_fmr == 3 / 10_000
    assert (tradeoff.could_confirm(1e-2), tradeoff.could_confirm(1e-3)) == (True, False)


def test_trials_count_people_and_not_their_samples():
    people = np.arange(52).repeat(5)
    distances = np.zeros((260, 260))
    assert Trials.of(distances, people) == Trials.behind(*map(len, split_pairs(distances, people))) == Trials(52, 1326)
    # One person has two samples, and another could be compared with nobody.
    distances = np.zeros((5, 5))
    distances[4] = distances[:, 4] = np.nan
    assert Trials.of(distances, np.array([0, 0, 1, 2, 3])) == Trials(1, 3)


def test_the_gallery_names_the_records_behind_close_strangers(desk):
    usual = threshold_for(1e-4)
    assert desk.review.of_gallery().confused(usual) == []
    desk.enroll("again", consent=True, allow_duplicate="A slip", **shots(CAST[0]))
    desk.review.of_gallery()
    desk.corrections.change_id("again", "renumbered")
    (pair,) = desk.review.of_gallery().confused(usual)
    assert {pair.one, pair.other} == {"renumbered", desk.person(CAST[0].id).who}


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
