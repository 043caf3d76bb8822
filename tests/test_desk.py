import json
import shutil

import numpy as np
import pytest

from station import assets
from station.desk import MAX_SAMPLES, Desk
from station.errors import CaptureError, EnrolmentError, InputError
from station.synthetic.people import CAST
from station.traits import Trait, key, subsets

ONE, TWO, NEW, OTHER = CAST[:4]
BLANK = np.zeros((480, 640), np.uint8)


def shots(person, *traits, shot=7):
    return {str(trait): [person.photograph(Trait(trait), shot)] for trait in traits or Trait}


def test_the_person_matches_and_another_does_not(desk):
    own, other = desk.verify(ONE.id, **ONE.visit(9)), desk.verify(ONE.id, **TWO.visit(9))

    assert (own.decision, own.person, own.name, own.errors_after) == ("match", ONE.id, ONE.name, 0)
    assert (other.decision, other.person, other.name) == ("no match", None, None)
    assert own.distance < own.threshold < other.distance
    assert other.errors_after == other.errors_before > 150


def test_identification_names_the_enrolled_and_never_a_stranger(desk):
    assert desk.identify(**TWO.visit(9)).person == TWO.id
    stranger = desk.identify(**NEW.visit(9))
    assert (stranger.decision, stranger.person, stranger.name) == ("no match", None, None)
    assert desk.attempts()[0]["person"] is None


def test_identification_tightens_with_the_gallery(desk):
    alone, among_two = desk.verify(ONE.id, **ONE.visit(9)).threshold, desk.identify(**ONE.visit(9)).threshold
    desk.enroll(NEW.id, consent=True, **shots(NEW))
    assert desk.identify(**ONE.visit(9)).threshold < among_two < alone


@pytest.mark.parametrize("eyes", [("left",), ("left", "right")])
def test_own_face_with_a_strangers_eyes_is_no_match(desk, eyes):
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face", *eyes))
    # The very photograph that was enrolled: the strongest face there can be.
    visit = OTHER.visit(9) | {"face": NEW.photograph(Trait.FACE, 7)}
    assert not desk.verify(NEW.id, **visit).matched
    assert not desk.identify(**visit).matched


def test_own_eyes_with_a_strangers_face_is_no_match(desk):
    verdict = desk.verify(ONE.id, **ONE.visit(9) | {"face": TWO.photograph(Trait.FACE, 9)})
    assert verdict.distance < verdict.threshold
    assert (verdict.decision, verdict.reason) == ("no match", "The face does not match.")


@pytest.mark.parametrize("subset", subsets(Trait), ids=key)
def test_any_subset_can_be_enrolled_and_verified(desk, subset):
    assert desk.enroll(NEW.id, consent=True, **shots(NEW, *subset)).traits == subset
    verdict = desk.verify(NEW.id, **NEW.visit(9))
    assert (verdict.matched, verdict.traits) == (True, subset)
    assert desk.identify(**NEW.visit(9)).person == NEW.id
    assert not desk.verify(NEW.id, **OTHER.visit(9)).matched


def test_by_default_a_face_does_not_pass_for_someone_with_enrolled_eyes(desk):
    face = ONE.photograph(Trait.FACE, 9)
    with pytest.raises(CaptureError, match="left eye or right eye"):
        desk.verify(ONE.id, face=face)
    with pytest.raises(CaptureError, match="left eye or right eye"):
        desk.identify(face=face)
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face"))
    assert not desk.identify(face=face).matched
    desk.use_policy("any")
    assert desk.identify(face=face).person == ONE.id


def test_an_eye_that_was_never_enrolled_is_no_way_round(desk):
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face", "left"))
    with pytest.raises(CaptureError, match="Add the left eye"):
        desk.verify(NEW.id, face=NEW.photograph(Trait.FACE, 9), right=OTHER.photograph(Trait.RIGHT, 9))


def test_the_strictest_policy_asks_for_every_trait(desk):
    desk.use_policy("every")
    with pytest.raises(CaptureError, match="Add the face and right eye"):
        desk.verify(ONE.id, left=ONE.photograph(Trait.LEFT, 9))


def test_an_unusable_sample_is_refused_and_logged_not_matched_on_the_rest(desk):
    with pytest.raises(CaptureError, match="Could not capture the right eye"):
        desk.verify(ONE.id, **ONE.visit(9) | {"right": BLANK})
    (attempt,) = desk.attempts()
    assert (attempt["decision"], attempt["distance"], attempt["person"]) == ("refused", None, ONE.id)


REFUSED_ENROLMENTS = {
    "no consent": ("new", shots(NEW) | {"consent": False}, "consent"),
    "consent as text": ("new", shots(NEW) | {"consent": "no"}, "consent"),
    "no samples": ("new", {}, "nothing to enroll"),
    "one bad image": ("new", shots(NEW) | {"right": [BLANK]}, "No iris"),
    "empty id": ("  ", shots(NEW), "id is empty"),
    "line break in the name": ("new", shots(NEW) | {"name": "a\nb"}, "one line"),
    "too many": ("new", {"face": [BLANK] * (MAX_SAMPLES + 1)}, "at most"),
    "two faces": ("new", {"face": shots(NEW)["face"] + shots(OTHER)["face"]}, "do not all show one face"),
    "two pairs of eyes": (
        "new",
        {"left": [person.photograph(Trait.LEFT, shot) for person in (NEW, OTHER) for shot in (1, 2)]},
        "do not all show one left eye",
    ),
    "one eye twice": ("new", shots(NEW, "left") | {"right": shots(NEW, "left", shot=8)["left"]}, "same eye"),
    "a stranger added": (ONE.id, shots(NEW), "do not match"),
    "a stranger's face added": (ONE.id, shots(NEW, "face"), "do not match"),
    "one stranger's eye added": (ONE.id, shots(ONE) | shots(NEW, "right"), "do not match"),
}


@pytest.mark.parametrize(("person", "given", "cause"), REFUSED_ENROLMENTS.values(), ids=REFUSED_ENROLMENTS)
def test_a_refused_enrolment_stores_nothing(desk, gallery, person, given, cause):
    before = gallery.read_bytes()
    with pytest.raises((EnrolmentError, CaptureError, InputError), match=cause):
        desk.enroll(person, **{"consent": True} | given)
    assert gallery.read_bytes() == before


def test_samples_are_added_to_the_person_they_match_and_only_once(desk):
    for _ in range(2):
        person = desk.enroll(ONE.id, consent=True, **shots(ONE))
        assert (person.name, person.samples) == (ONE.name, dict.fromkeys(Trait, 4))


def test_a_new_trait_needs_all_that_a_visit_needs(desk):
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face", "left"))
    with pytest.raises(EnrolmentError, match="include the person's left eye"):
        desk.enroll(NEW.id, consent=True, **shots(NEW, "face", shot=8), **shots(OTHER, "right"))
    # The samples that vouch for a new trait may be the very ones that are stored.
    assert desk.enroll(NEW.id, consent=True, **shots(NEW)).samples == dict.fromkeys(Trait, 1)


def test_other_models_re_encode_from_the_crops(desk, gallery, tmp_path):
    old, folder = desk.matcher.digest, tmp_path / "models"
    folder.mkdir()
    calibration = json.loads((assets.MODELS / "calibration-builtin.json").read_text())
    (folder / "calibration-builtin.json").write_text(json.dumps(calibration | {"face_weight": 0.4321}))

    with Desk.open(gallery, folder) as changed:
        new = changed.matcher.digest
        assert changed.verify(ONE.id, **ONE.visit(9)).matched
        assert (list(changed.gallery.templates(new)), list(changed.gallery.templates(old))) == ([ONE.id], [TWO.id])
        assert changed.identify(**TWO.visit(9)).person == TWO.id
        assert not changed.gallery.templates(old)


def test_an_eye_that_a_new_segmenter_cannot_outline_keeps_its_stored_outline(desk, monkeypatch):
    probe = desk.capture("left", ONE.photograph(Trait.LEFT, 9))
    monkeypatch.setattr("station.iris.segmenter.Segmenter.outline", lambda *_: None)
    monkeypatch.setattr(desk.matcher, "digest", "a later model")
    assert desk.verify(ONE.id, left=probe).matched


def test_a_person_erased_elsewhere_stops_matching_at_once(desk, gallery):
    assert desk.identify(**ONE.visit(9)).matched
    with Desk.open(gallery) as elsewhere:
        elsewhere.erase(ONE.id)
    assert not desk.identify(**ONE.visit(9)).matched


def test_a_gallery_of_format_1_opens_whole(tmp_path, request):
    stored = shutil.copy(request.path.parent / "galleries" / "format-1.sqlite", tmp_path)
    with Desk.open(stored) as desk:
        (person,) = desk.people()
        assert (person.id, person.name, person.samples) == (ONE.id, ONE.name, dict.fromkeys(Trait, 1))
        assert [attempt["decision"] for attempt in desk.attempts()] == ["match"]
        assert desk.verify(ONE.id, **ONE.visit(9)).matched
        assert not desk.verify(ONE.id, **TWO.visit(9)).matched
