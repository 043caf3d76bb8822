from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from random import Random
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from challenge import LOOPS, by_the_rules, filmed_challenge, with_habit

from station.domain.liveness import Liveness, Turn
from station.domain.reasons import Reason
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.liveness.challenge import Challenge
from station.pipeline.liveness.depth import FaceView, parallax
from station.pipeline.liveness.track import LEAST_PARALLAX
from station.pipeline.session import CaptureSession
from station.synthetic.faces import draw_face
from station.synthetic.frames import composite_visitor
from station.synthetic.people import CAST, SimulatedCamera
from station.synthetic.turning import turned_head, turned_sheet
from station.synthetic.visitors import Act, Neck, Visitor, filmed, looped_angle

FACE = {Trait.FACE: 1}
RATE = 10


@pytest.fixture
def capture(engines):
    def make(keep=FACE, burst=2, seed=0, **options):
        engine = engines["builtin"]
        made = CaptureSession(engine.encoder, engine.checks, challenge=True, random=Random(seed), **options)
        made.want(keep, burst, {})
        return made

    return make


def to_the_end(film):
    """All the guidance up to the first samples or failure, and the time of the last."""
    seen = []
    for frame, guidance in film:
        seen.append(guidance)
        at = frame.at
        if guidance.captured or guidance.liveness is Liveness.FAILED:
            break
    return seen, at


class Changing:
    """Shows whichever of some visitors `which` picks for the time and the prompt. None is an empty room."""

    def __init__(self, which, *visitors):
        self.which, self.visitors, self.turn = which, visitors, None

    def notice(self, turn, at):
        self.turn = turn
        for visitor in self.visitors:
            visitor.notice(turn, at)

    def picture(self, at):
        place = self.which(at, self.turn)
        return np.full((120, 160, 3), 128, np.uint8) if place is None else self.visitors[place].picture(at)


@pytest.mark.parametrize(("number", "rate"), [(1, 10), (2, 15), (3, 30)])
def test_a_person_who_follows_the_arrows_is_through_in_four_seconds(capture, number, rate):
    (*before, last), at = to_the_end(filmed(Visitor.drawn(number, seed=0), capture(seed=number).offer, rate))
    (sample,) = last.captured[Trait.FACE]
    assert at <= 4
    assert sample.liveness is last.liveness is Liveness.PASSED
    assert sample.quality.measures["turn"] < 0.1
    assert {one.liveness for one in before} == {Liveness.NOT_CHECKED}
    prompts = [one for one in before if one.turn]
    assert prompts and all(one.instruction == one.turn.instruction for one in prompts)


def test_the_face_reader_rests_during_the_moves(capture, encoder, monkeypatch):
    reads, read = [], encoder.faces.read
    monkeypatch.setattr(encoder.faces, "read", lambda frame: reads.append(frame) or read(frame))
    seen, _ = to_the_end(filmed(Visitor.drawn(1, seed=0), capture().offer, RATE))
    assert seen[-1].captured and len(reads) == 2


@pytest.mark.parametrize(("act", "reason"), [(Act.PHOTOGRAPH, Reason.NO_TURN), (Act.REPLAY, Reason.OUT_OF_STEP)])
def test_a_spoof_fails_once_and_nothing_is_given_until_it_is_wanted_again(capture, act, reason):
    made = capture()
    seen, at = to_the_end(filmed(Visitor.drawn(1, act, seed=0), made.offer, RATE))
    assert (seen[-1].liveness, seen[-1].reason, seen[-1].captured) == (Liveness.FAILED, reason, {})
    film = filmed(Visitor.drawn(1, seed=0), made.offer, RATE, start=at + 1)
    for _, guidance in islice(film, 50):
        assert (guidance.liveness, guidance.turn, guidance.captured) == (Liveness.NOT_CHECKED, None, {})
    made.want(FACE, 2, {})
    assert to_the_end(film)[0][-1].liveness is Liveness.PASSED


def test_a_live_head_cannot_make_the_moves_for_a_photograph(capture):
    victim, head = Visitor.drawn(1, seed=0), Visitor.drawn(2, seed=0)
    swap = Changing(lambda _, turn: int(turn is not None), victim, head)
    last = to_the_end(filmed(swap, capture().offer, RATE))[0][-1]
    assert (last.liveness, last.reason, last.captured) == (Liveness.FAILED, Reason.TRACK_BROKEN, {})


def test_nor_can_it_by_fading_in_too_slowly_to_break_the_track(capture, monkeypatch):
    monkeypatch.setattr("station.pipeline.liveness.track._SMOOTH", -1)
    swap = Changing(lambda _, turn: int(turn is not None), Visitor.drawn(1, seed=0), Visitor.drawn(2, seed=0))
    last = to_the_end(filmed(swap, capture().offer, RATE))[0][-1]
    assert (last.liveness, last.captured) == (Liveness.FAILED, {})


def test_later_samples_pass_only_while_the_track_lasts(capture):
    made, visitor = capture(), Visitor.drawn(1, seed=0)
    film = filmed(visitor, made.offer, RATE)
    to_the_end(film)
    made.want(FACE, 2, {})
    seen, at = to_the_end(film)
    assert seen[-1].captured[Trait.FACE][0].liveness is Liveness.PASSED
    assert not any(one.turn for one in seen)

    seen, _ = to_the_end(filmed(visitor, made.offer, RATE, start=at + 2))
    assert any(one.turn for one in seen) and seen[-1].liveness is Liveness.PASSED


@pytest.mark.parametrize("smooth", [0.85, -1])
def test_a_photograph_that_is_raised_after_the_challenge_gets_its_own(capture, monkeypatch, smooth):
    monkeypatch.setattr("station.pipeline.liveness.track._SMOOTH", smooth)
    made = capture()
    _, at = to_the_end(filmed(Visitor.drawn(2, seed=0), made.offer, RATE))
    last = to_the_end(filmed(Visitor.drawn(1, Act.PHOTOGRAPH, 0), made.offer, RATE, start=at + 1 / RATE))[0][-1]
    assert (last.liveness, last.captured) == (Liveness.FAILED, {})


@pytest.mark.parametrize(("leaves_at", "outcome"), [(0, None), (0.15, None), (1.5, Reason.TRACK_BROKEN)])
def test_walking_off_is_a_failure_only_after_the_first_prompt(capture, leaves_at, outcome):
    leaving = Changing(lambda at, _: 0 if at < leaves_at else None, Visitor.drawn(1, seed=0))
    last = to_the_end(filmed(leaving, capture().offer, RATE, seconds=5))[0][-1]
    assert not last.captured
    assert (last.reason if last.liveness is Liveness.FAILED else None) == outcome


def test_a_few_lost_frames_break_neither_the_burst_nor_the_track(capture):
    flickering = Changing(lambda at, _: None if round(at * 15) % 4 == 3 else 0, Visitor.drawn(1, seed=0))
    assert to_the_end(filmed(flickering, capture(burst=4).offer, 15, seconds=6))[0][-1].liveness is Liveness.PASSED


@pytest.mark.parametrize(
    ("habit", "advice"),
    [("start askew", "A little further"), ("glance away", None), ("turn to a profile", "Not so far")],
)
def test_an_awkward_person_is_helped_through(capture, habit, advice):
    seen, _ = to_the_end(filmed(with_habit(204, habit), capture(seed=204).offer, RATE))
    assert seen[-1].liveness is Liveness.PASSED
    assert advice is None or advice in {one.instruction for one in seen}


def test_another_face_cannot_step_in_for_one_that_turned_out_of_sight(capture):
    swap = Changing(lambda at, _: int(at > 2), with_habit(204, "turn to a profile"), Visitor.drawn(2, seed=0))
    last = to_the_end(filmed(swap, capture(seed=204).offer, RATE))[0][-1]
    assert (last.liveness, last.reason, last.captured) == (Liveness.FAILED, Reason.TRACK_BROKEN, {})


def test_a_recording_skips_the_challenge_and_borrows_no_pass(capture):
    made, visitor = capture(), Visitor.drawn(1, seed=0)
    _, at = to_the_end(filmed(visitor, made.offer, RATE))
    seen, _ = to_the_end(filmed(visitor, lambda frame: made.offer(replace(frame, source=Source.RECORDING)), RATE, at))
    assert len(seen) == 2
    assert seen[-1].captured[Trait.FACE][0].liveness is seen[-1].liveness is Liveness.NOT_CHECKED


def test_only_looking_asks_for_nothing(capture):
    seen, _ = to_the_end(filmed(Visitor.drawn(1, seed=0), capture(burst=0).offer, RATE, seconds=1.2))
    assert all(one.sample and not one.turn for one in seen)


def test_the_eyes_of_one_frame_wait_for_the_challenge_too(capture):
    made = capture(dict.fromkeys(Trait, 1), burst=1, one_frame=True)
    seen, _ = to_the_end(filmed(composite_visitor(CAST[0], seed=0), made.offer, RATE))
    assert any(one.turn for one in seen)
    assert {trait: one.liveness for trait, (one,) in seen[-1].captured.items()} == dict.fromkeys(Trait, Liveness.PASSED)


@pytest.mark.parametrize("side", [1, -1])
def test_only_a_head_has_parallax(side):
    portrait = draw_face(4)
    picture = portrait.picture.clip(0, 255).astype(np.uint8)

    def measured(turned, shift=0):
        return side * parallax(FaceView(picture, portrait.landmarks), FaceView(turned, portrait.landmarks + (shift, 0)))

    assert measured(turned_head(picture, portrait.landmarks, side * 15), side * 20) > LEAST_PARALLAX
    for shape in ({}, {"bend": (0.4, 0)}, {"bend": (-0.4, 0)}, {"bend": (0, 0.4)}, {"fold": 20}):
        assert measured(turned_sheet(picture, portrait.landmarks, side * 25, **shape)) < LEAST_PARALLAX


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("pause", [0.7, 1.1, 1.6])
def test_a_loop_of_any_tempo_seldom_answers_the_prompts(loop, pause):
    angle = partial(looped_angle, loop=loop, pause=pause)
    assert sum(by_the_rules(angle, None, seed * 0.37, seed)[0] for seed in range(200)) <= 10


def test_a_film_of_one_challenge_seldom_answers_another():
    films = [filmed_challenge(1000 + seed) for seed in range(10)]
    assert sum(by_the_rules(films[seed % 10], None, 0, seed)[0] for seed in range(600)) <= 30


def test_a_head_that_never_comes_to_rest_fails_in_the_end():
    swinging = partial(looped_angle, loop=(Turn.LEFT, Turn.RIGHT), pause=0.5)
    challenge = Challenge(Random(0), 0)
    for at in np.arange(0, 30, 1 / RATE):
        challenge.see(at, swinging(at) / 150, lambda _: True)
        if challenge.failure:
            break
    assert challenge.failure is Reason.OUT_OF_STEP


def test_slow_and_uneven_people_pass_in_a_later_round():
    necks = [Neck(np.random.default_rng(seed), (0.8, 0.25)) for seed in range(100)]
    assert sum(by_the_rules(neck.angle, neck, 0, seed)[0] for seed, neck in enumerate(necks)) >= 97


def test_every_challenge_asks_for_both_sides_in_one_of_six_orders():
    def prompts(seed):
        neck, asked = Neck(np.random.default_rng(seed)), []
        listener = SimpleNamespace(notice=lambda turn, at: (asked.append(turn), neck.notice(turn, at)))
        assert by_the_rules(neck.angle, listener, 0, seed)[0]
        return tuple(turn for turn, _ in groupby(asked) if turn)

    orders = {prompts(seed) for seed in range(60)}
    assert len(orders) == 6
    assert all({Turn.LEFT, Turn.RIGHT} <= set(order) for order in orders)


def test_a_turn_the_wrong_way_is_forgiven():
    challenge, neck, confused = Challenge(Random(0), 0), Neck(np.random.default_rng(0)), True
    for at in np.arange(0, 15, 1 / RATE):
        challenge.see(at, neck.angle(at) / 150, lambda _: True)
        confused = confused and challenge.turn is not Turn.AHEAD
        mirrored = {Turn.LEFT: Turn.RIGHT, Turn.RIGHT: Turn.LEFT}.get(challenge.turn)
        neck.notice(mirrored if confused else challenge.turn, at)
        if challenge.passed or challenge.failure:
            break
    assert challenge.passed and at > 5


def test_prompts_differ_between_sessions_unless_they_are_seeded(engines):
    def first_prompt():
        made = CaptureSession(engines["builtin"].encoder, engines["builtin"].checks, challenge=True)
        made.want(FACE, 1, {})
        return next((frame.at, one.turn) for frame, one in filmed(visitor, made.offer, 4) if one.turn)

    visitor = Changing(lambda *_: 0, Visitor.drawn(1, seed=0))
    visitor.notice = lambda *_: None
    first = first_prompt()
    assert any(first_prompt() != first for _ in range(20))


def test_the_simulated_camera_shows_the_act_that_is_chosen(monkeypatch):
    monkeypatch.setattr("station.capture.cameras.Pace.wait", lambda _: None)
    acts = [Act.LIVE, Act.PHOTOGRAPH]
    camera = SimulatedCamera(lambda: (CAST[0], Trait.FACE), lambda: Turn.LEFT, lambda: acts.pop(0))
    in_person, held_up = camera.read(), camera.read()
    assert held_up[:, :40].mean() < 10 < in_person[:, :40].mean()


def printed(eye, black, white, dots=0):
    rows, columns = np.indices(eye.shape)
    screen = dots * np.sin(rows * 0.7) * np.sin(columns * 0.7)
    return cv2.convertScaleAbs(np.interp(eye, (16, white), (black, 200)) + screen)


@pytest.mark.parametrize("way", [(80, 185), (80, 255, 16)])
def test_an_eye_with_two_signs_of_a_print_is_refused(engines, way):
    eye = printed(CAST[0].photograph(Trait.LEFT, 1), *way)
    assert engines["builtin"].encoder.read(Trait.LEFT, eye).quality.measures["signs of a print"] >= 2
    with pytest.raises(CaptureError) as refusal:
        engines["builtin"].capture(Trait.LEFT, eye)
    assert refusal.value.code in (Reason.EYE_PRINTED, Reason.EYE_BANDED)


@pytest.mark.parametrize("way", [(80, 255), (16, 185)])
def test_one_sign_is_only_a_poor_sensor(engines, way):
    sample = engines["builtin"].capture(Trait.LEFT, printed(CAST[0].photograph(Trait.LEFT, 1), *way))
    assert sample.quality.measures["signs of a print"] == 1
