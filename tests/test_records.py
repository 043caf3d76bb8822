"""One person has one record, and one record holds one person."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import options, shots

from station.desk import Desk
from station.desk.enrolment import Enrolment
from station.domain.thresholds import threshold_for
from station.domain.traits import Trait
from station.errors import AccessError, DuplicateError, EnrolmentError, WaitError
from station.mdhnd.search import pair_distances
from station.synthetic.frames import composite
from station.synthetic.people import CAST

ONE, TWO, NEW, OTHER = CAST[:4]


def test_enrolled_eyes_are_a_duplicate_whatever_the_face(desk):
    face = desk.capture("face", ONE.photograph(Trait.FACE, 7))
    with pytest.raises(DuplicateError, match=ONE.id):
        desk.enroll("new", consent=True, **shots(ONE) | {"face": [replace(face, embedding=-face.embedding)]})


def test_a_trait_of_another_record_cannot_be_added(desk):
    desk.enroll(NEW.id, consent=True, **shots(NEW, "left"))
    with pytest.raises(DuplicateError) as refusal:
        desk.enroll(NEW.id, consent=True, **shots(NEW, "left"), **shots(TWO, "right"))
    assert (refusal.value.person, desk.person(NEW.id).traits) == (TWO.id, (Trait.LEFT,))


def test_two_programs_cannot_enroll_one_person_at_once(desk, session, engines, monkeypatch):
    def overtaken(*given):
        checked = Enrolment(*given)
        monkeypatch.undo()
        with Desk(session, engines) as elsewhere:
            elsewhere.enroll("first", consent=True, **shots(NEW, shot=8))
        return checked

    monkeypatch.setattr("station.desk.calls.enrolling.Enrolment", overtaken)
    with pytest.raises(DuplicateError, match="'first'"):
        desk.enroll("second", consent=True, **shots(NEW))
    assert [person.id for person in desk.people()] == [ONE.id, TWO.id, "first"]


def test_a_look_alike_takes_an_administrator_and_a_reason_and_is_audited(desk, operator_desk):
    twin = {"consent": True, "allow_duplicate": "Her twin; both came", **shots(ONE, "face", shot=1)}
    with pytest.raises(AccessError, match="Only a supervisor"):
        operator_desk.enroll("twin", **twin)
    desk.enroll("twin", **twin)
    entries = {(one["action"], one["person"], one["note"]) for one in desk.admin.audit()}
    assert entries >= {("allow duplicate", "twin", "Her twin; both came"), ("has a look-alike", ONE.id, None)}


@pytest.fixture
def morphs(desk):
    """Faces that lead in small steps from one person's to another's."""
    start, end = (desk.capture("face", person.photograph(Trait.FACE, 1)) for person in (NEW, OTHER))
    blends = [(1 - share) * start.embedding + share * end.embedding for share in np.linspace(0, 1, 19)]
    return [replace(start, embedding=one / np.linalg.norm(one), origin=bytes([n])) for n, one in enumerate(blends)]


def test_faces_that_one_stranger_in_200_could_give_do_not_fit_in_one_record(desk, matcher, morphs):
    curve = matcher.calibration.curves["face"]
    limit = min(matcher.calibration.face_minimum, np.interp(0.005, curve["fmr"], curve["thresholds"]))
    distances = pair_distances(matcher, Trait.FACE, [morphs[0].embedding], [one.embedding for one in morphs])[0]
    with pytest.raises(EnrolmentError, match="do not all show one face"):
        desk.enroll(NEW.id, consent=True, face=[morphs[0], morphs[np.argmax(distances > limit)]])


def test_a_face_only_record_cannot_be_walked_over_to_a_stranger(desk, morphs, monkeypatch):
    by_origin = {one.origin: one.embedding for one in morphs}
    monkeypatch.setattr(
        "station.desk.enrolment.embed_stored", lambda _, held: {one: by_origin[one.origin] for one in held}
    )
    desk.enroll(NEW.id, consent=True, face=morphs[:1])
    monkeypatch.setattr("station.gallery.lockouts.ALLOWED_FAILURES", 50)
    matching = [desk.verify(NEW.id, face=one).matched for one in morphs]
    for one in morphs[1:]:
        with suppress(EnrolmentError):
            desk.enroll(NEW.id, consent=True, face=[one])
    assert 1 < desk.person(NEW.id).samples[Trait.FACE] == sum(matching)
    assert not desk.verify(NEW.id, face=morphs[-1]).matched


@pytest.mark.parametrize("foreign", [Trait, ["face"], ["right"]], ids=["all", "face", "eye"])
def test_no_sample_of_a_stranger_is_added_even_beside_the_owners(desk, foreign):
    before = desk.person(ONE.id)
    with pytest.raises(EnrolmentError, match="do not match"):
        desk.enroll(ONE.id, consent=True, **shots(ONE) | shots(NEW, *foreign))
    assert desk.person(ONE.id) == before


def test_eyes_that_are_added_the_wrong_way_round_are_put_right(desk):
    person = desk.enroll(ONE.id, consent=True, right=shots(ONE)["left"])
    assert person.samples == {"face": 3, "left": 4, "right": 3}


def test_an_eye_on_the_side_that_a_record_lacks_tells_nothing_of_the_record(desk):
    desk.enroll(NEW.id, consent=True, **shots(NEW, "left"))
    for person in (NEW, OTHER):
        with pytest.raises(EnrolmentError, match="include the person's left eye"):
            desk.enroll(NEW.id, consent=True, right=shots(person, shot=8)["left"])


def test_adding_samples_is_logged_and_limited_like_a_visit(desk):
    own, other = ({trait: [desk.capture(trait, image)] for trait, image in one.visit(7).items()} for one in (ONE, NEW))
    add = partial(desk.enroll, ONE.id, consent=True)
    desk.admin.change(fmr=1e-6)
    for _ in range(4):
        with pytest.raises(EnrolmentError):
            add(**other)
    # A part of what a visit needs matches, but ends no run of failures.
    add(left=own["left"])
    with pytest.raises(EnrolmentError):
        add(**other)
    for act in (partial(add, **own), partial(desk.verify, ONE.id, **ONE.visit(9))):
        with pytest.raises(WaitError):
            act()
    logged = [(one["decision"], one["threshold"]) for one in desk.attempts()[::-1] if one["kind"] == "enroll"]
    missed, matched = ("no match", threshold_for(1e-6)), ("match", threshold_for(1e-6))
    assert logged == [*[missed] * 4, matched, missed, ("refused", None)]


def test_a_trait_that_was_never_offered_is_recorded_as_such(desk):
    person = desk.enroll(NEW.id, consent=True, exceptions={"left": "Eye patch"}, **shots(NEW, "right"))
    assert person.exceptions == {"face": "not offered", "left": "Eye patch"}


def test_a_frame_that_lacks_a_trait_takes_an_exception(desk, monkeypatch):
    split = desk.engine.split
    monkeypatch.setattr(desk.engine, "split", lambda frame: {eye: split(frame)[eye] for eye in (Trait.LEFT,)})
    enroll = partial(desk.enroll, NEW.id, consent=True, frames=[composite(NEW, 1)])
    with pytest.raises(EnrolmentError, match="No frame shows a usable face or right eye"):
        enroll()
    assert enroll(exceptions={"face": "Veiled", "right": "Shut"}).traits == (Trait.LEFT,)


def test_a_face_alone_with_the_builtin_pack_is_said_to_be_weak(desk, station, gallery, drawn):
    status, output, _ = station("--gallery", gallery, "enroll", NEW.id, "--consent", *options(drawn, NEW, "face"))
    assert (status, "often refuses the right person" in output) == (0, True)
    assert [len(one["cautions"]) for one in json.loads(station("--gallery", gallery, "list", "--json")[1])] == [0, 0, 1]
    desk.gallery.store.db.run("""UPDATE settings SET value = '"opencv"' WHERE name = 'pack'""")
    assert desk.person(NEW.id).cautions == []
