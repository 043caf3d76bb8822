"""Noticing who steps up, on a virtual clock, and visits that nobody asked for."""

import itertools
from functools import cache

import cv2
import numpy as np
import pytest
from test_site import Scene

from station.capture.cameras import SCANNER, CameraChoice
from station.capture.feed import Frame
from station.capture.rig import Cameras
from station.desk import lookout as limits
from station.desk.live import LiveCapture, next_step
from station.desk.lookout import Lookout
from station.domain.liveness import Liveness, Turn
from station.domain.reasons import Reason
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import CaptureError, InputError
from station.pipeline.face.reader import FaceReader
from station.pipeline.session import Guidance
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]
ROOM = np.full((360, 480, 3), 120, np.uint8)


@cache
def face(person, shot=30):
    return person.photograph(Trait.FACE, shot)


class Doorway:
    """Serves whoever approaches. The seconds between two looks are `pace`."""

    def __init__(self, desk, folder):
        self.lookout, self.now = Lookout(desk, Scene(folder).cameras), 0

    def show(self, *pictures, pace=0.4, let_through=True):
        approaches = 0
        for pixels in pictures:
            self.now += pace
            self.glance = self.lookout.look(Frame(pixels, 0, self.now, Source.CAMERA))
            if self.glance.approached:
                approaches += 1
                self.lookout.served(None, let_through)
                self.lookout.resume()
        return approaches


@pytest.fixture
def doorway(desk, tmp_path):
    return Doorway(desk, tmp_path)


def test_each_in_a_queue_is_served_once_however_long_they_linger(doorway):
    assert doorway.show(*[face(ONE)] * 3) == 1
    assert (doorway.show(face(ONE, 31), face(ONE, 32), face(ONE), pace=60), doorway.glance.left) == (0, False)
    assert doorway.show(*[face(TWO)] * 3) == 1
    assert (doorway.show(*[face(ONE)] * 3, ROOM, ROOM, *[face(ONE)] * 3, pace=1), doorway.glance.left) == (0, True)
    assert doorway.show(ROOM, pace=limits.FORGET_SECONDS) + doorway.show(*[face(ONE)] * 3) == 1


def test_somebody_who_walks_past_or_stands_far_off_is_no_approach(doorway):
    walking = [cv2.copyMakeBorder(face(ONE), 0, 0, left, 300 - left, cv2.BORDER_REPLICATE) for left in (0, 150, 300)]
    far = cv2.copyMakeBorder(cv2.resize(face(ONE), None, fx=0.4, fy=0.4), 288, 288, 544, 544, cv2.BORDER_REPLICATE)
    assert doorway.show(*walking, *[far] * 3, face(ONE), ROOM, face(ONE)) == 0


def test_somebody_who_was_turned_away_steps_back_to_try_again_but_not_for_ever(doorway):
    tries = [doorway.show(ROOM, ROOM, *[face(NEW)] * 3, pace=1.1, let_through=False) for _ in range(4)]
    assert tries == [1] * limits.MOST_APPROACHES + [0]


def test_an_empty_room_is_searched_only_when_it_changes(doorway, monkeypatch):
    searched, detect = [], FaceReader.detect
    monkeypatch.setattr(FaceReader, "detect", lambda *given: searched.append(1) or detect(*given))
    noise = np.random.default_rng(0)
    doorway.show(*(ROOM + noise.integers(0, 6, ROOM.shape, np.uint8) for _ in range(10)))
    assert (len(searched), doorway.show(*[face(ONE)] * 3)) == (1, 1)


@pytest.mark.parametrize(
    ("turns", "reason", "logged"),
    [
        ([Turn.LEFT, Turn.AHEAD], Reason.TRACK_BROKEN, []),
        ([Turn.LEFT, Turn.RIGHT], Reason.TRACK_BROKEN, ["not live"]),
        ([Turn.LEFT], Reason.NO_TURN, ["not live"]),
    ],
)
def test_only_walking_on_before_the_second_arrow_is_no_attempt(desk, tmp_path, monkeypatch, turns, reason, logged):
    seen = itertools.chain(
        (Guidance(Trait.FACE, turn=turn) for turn in turns),
        [Guidance(Trait.FACE, reason=reason, liveness=Liveness.FAILED)],
    )
    monkeypatch.setattr(LiveCapture, "step", lambda _: next(seen))
    visit = desk.begin_visit(None, {}, Scene(tmp_path).cameras)
    visit.as_unasked()
    monkeypatch.setattr(LiveCapture, "overdue", False)
    *_, last = (visit.step() for _ in range(len(turns) + 1))
    assert (last.passed_by, [one["decision"] for one in desk.attempts()]) == (not logged, logged)
    assert bool(desk.gallery.store.attempts.failures(0)) == bool(logged)


def test_a_face_that_is_gone_before_it_is_taken_is_no_attempt(desk, tmp_path, monkeypatch):
    monkeypatch.setattr("station.desk.live_visit.UNASKED_FACE_SECONDS", -1)
    visit = desk.begin_visit(None, {}, Scene(tmp_path).cameras)
    visit.as_unasked()
    assert (next_step(visit).passed_by, desk.attempts()) == (True, [])


def test_a_face_scanner_is_refused_at_once_unless_the_challenge_is_waived(desk, tmp_path):
    """The cameras are never opened."""
    preferences = Scene(tmp_path).preferences
    preferences.set_camera("face", CameraChoice(SCANNER, "mosip:face:1", "Desk scanner"))
    cameras = Cameras(preferences)
    with pytest.raises(CaptureError, match="Desk scanner gives single pictures"):
        desk.begin_visit(ONE.id, {}, cameras)
    assert desk.attempts()[0]["reason_codes"] == ["unproven"]
    with pytest.raises(CaptureError, match="Desk scanner gives single pictures"):
        desk.enroll(NEW.id, consent=True, cameras=cameras)
    assert desk.begin_visit(ONE.id, {}, cameras, "Seen in person").step().asking is Trait.FACE
    with pytest.raises(InputError, match="needs a video camera"):
        Lookout(desk, cameras).resume()
