from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import decrypted, open_visit, shots

from station.desk import Desk
from station.desk.visit import LIVE_TRIES
from station.domain.people import MAX_SAMPLES
from station.domain.sources import Source
from station.domain.thresholds import threshold_for
from station.domain.traits import Trait, key, subsets
from station.errors import CaptureError, EnrolmentError, InputError, StationError
from station.synthetic.people import CAST

ONE, TWO, NEW, OTHER = CAST[:4]
BLANK = np.zeros((480, 640), np.uint8)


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


@pytest.mark.parametrize("subset", subsets(Trait)[:-1], ids=key)
def test_by_default_a_visitor_presents_every_enrolled_trait(desk, subset):
    visit = {trait: ONE.photograph(trait, 9) for trait in subset}
    for decide in (partial(desk.verify, ONE.id), desk.identify):
        with pytest.raises(CaptureError, match="Not enough was presented"):
            decide(**visit)


def test_a_face_alone_passes_someone_with_irises_only_if_the_policy_says_so(desk):
    face = ONE.photograph(Trait.FACE, 9)
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face"))
    assert "were not searched" in desk.identify(face=face).reason
    desk.admin.change(policy="eye")
    with pytest.raises(CaptureError, match="left eye or right eye"):
        desk.verify(ONE.id, face=face)
    assert desk.verify(ONE.id, left=ONE.photograph(Trait.LEFT, 9)).matched
    desk.admin.change(policy="any")
    assert desk.identify(face=face).person == ONE.id


def test_an_eye_that_was_never_enrolled_is_no_way_round(desk):
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face", "left"))
    with pytest.raises(CaptureError, match="Add the left eye"):
        desk.verify(NEW.id, face=NEW.photograph(Trait.FACE, 9), right=OTHER.photograph(Trait.RIGHT, 9))


def test_one_eye_shown_twice_is_no_way_round(desk):
    with pytest.raises(CaptureError, match="same eye"):
        desk.verify(ONE.id, **ONE.visit(9) | {"right": ONE.photograph(Trait.LEFT, 10)})


def test_eyes_the_wrong_way_round_are_put_right_and_are_no_failure(desk):
    face, left, right = (desk.capture(*shown) for shown in ONE.visit(9).items())
    for decide in (partial(desk.verify, ONE.id), desk.identify) * 3:
        verdict = decide(face=face, left=right, right=left)
        assert (verdict.person, verdict.eyes_swapped, "wrong way round" in str(verdict)) == (ONE.id, True, True)
    assert desk.gallery.store.db.run("SELECT * FROM waits") == []
    assert not desk.verify(ONE.id, face=face, left=left, right=right).eyes_swapped
    assert not desk.verify(TWO.id, face=face, left=right, right=left).matched
    assert not desk.verify(ONE.id, face=TWO.photograph(Trait.FACE, 9), left=right, right=left).matched


@pytest.mark.parametrize("eye", [Trait.LEFT, Trait.RIGHT])
def test_a_strangers_eye_is_not_carried_by_the_other_traits(desk, eye):
    visit = ONE.visit(9) | {eye: NEW.photograph(eye, 9)}
    assert (desk.verify(ONE.id, **visit).matched, desk.identify(**visit).matched) == (False, False)
    desk.admin.change(policy="eye")
    del visit[Trait.FACE]
    assert not desk.verify(ONE.id, **visit).matched


@pytest.mark.parametrize("subset", subsets(Trait), ids=key)
def test_a_policy_can_ask_for_the_face_and_either_eye(desk, subset):
    desk.admin.change(policy="face-and-eye")
    visit = {trait: ONE.photograph(trait, 9) for trait in subset}
    if Trait.FACE in subset and len(subset) > 1:
        assert desk.verify(ONE.id, **visit).matched
    else:
        with pytest.raises(CaptureError, match="Not enough was presented"):
            desk.verify(ONE.id, **visit)


def test_the_errors_after_the_decoder_are_those_of_the_word_that_it_gave(desk, matcher, monkeypatch):
    decode = type(matcher.scorer.decoder).decode
    monkeypatch.setattr(type(matcher.scorer.decoder), "decode", lambda *given: decode(*given) ^ (np.arange(511) < 41))
    verdict = desk.verify(ONE.id, **ONE.visit(9))
    assert (verdict.errors_after, verdict.wrong_bits_after) == (41, (True,) * 41 + (False,) * 470)


def test_a_claim_of_an_unknown_id_is_logged_without_the_id(desk, session):
    desk.erase(ONE.id)
    with pytest.raises(InputError, match="Nobody is enrolled as"):
        desk.verify(ONE.id, **ONE.visit(9))
    assert [(one["kind"], one["decision"], one["person"]) for one in desk.attempts()] == [("verify", "refused", None)]
    assert ONE.id.encode() not in decrypted(session)


def test_a_live_visit_is_one_attempt_with_bounded_tries_and_a_tighter_threshold(desk):
    visit = open_visit(desk, ONE.id, (), live=Trait)
    for shot in range(LIVE_TRIES + 2):
        for trait, image in (TWO if shot < LIVE_TRIES else ONE).visit(20 + shot).items():
            visit.add(trait, replace(desk.capture(trait, image), source=Source.CAMERA))
        visit.compare()
    verdict = visit.finish()

    assert (verdict.matched, verdict.threshold) == (False, threshold_for(1e-4 / LIVE_TRIES))
    assert [(one["tries"], one["source"]) for one in desk.attempts()] == [(LIVE_TRIES, "camera")]
    with pytest.raises(InputError, match="has ended"):
        visit.finish()


def test_the_administrators_target_sets_the_threshold(desk):
    desk.admin.change(fmr=1e-6)
    assert desk.verify(ONE.id, **ONE.visit(9)).threshold == threshold_for(1e-6)
    for changes in ({"fmr": 0.5}, {"fmr": float("nan")}, {"policy": "none"}, {"consent_text": " "}):
        with pytest.raises(InputError):
            desk.admin.change(idle_minutes=9, **changes)
    assert (desk.settings.fmr, desk.settings.idle_minutes) == (1e-6, 5)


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
    "one odd face": (
        "new",
        {"face": [OTHER.photograph(Trait.FACE, 1), *(NEW.photograph(Trait.FACE, shot) for shot in (1, 2))]},
        "number 1",
    ),
    "two pairs of eyes": (
        "new",
        {"left": [person.photograph(Trait.LEFT, shot) for person in (NEW, OTHER) for shot in (1, 2)]},
        "do not all show one left eye",
    ),
    "one eye twice": ("new", shots(NEW, "left") | {"right": shots(NEW, "left", shot=8)["left"]}, "same eye"),
    "enrolled already": ("new", shots(ONE), "already, as 'drawn-01'"),
    "enrolled already, one trait": ("new", shots(TWO, "left"), "already, as 'drawn-02'"),
    "enrolled already, eyes swapped": ("new", {"left": shots(TWO)["right"]}, "already, as 'drawn-02'"),
    "an exception without a reason": ("new", shots(NEW, "face") | {"exceptions": {"left": " "}}, "reason is empty"),
    "one enrolled eye": ("new", shots(NEW) | {"left": shots(TWO)["right"]}, "already, as 'drawn-02'"),
    "an enrolled face, other eyes": ("new", shots(NEW) | shots(ONE, "face", shot=1), "already, as 'drawn-01'"),
    "a duplicate without a reason": ("new", shots(ONE) | {"allow_duplicate": True}, "takes a reason"),
    "an invisible character in the id": ("drawn\u200b-01", shots(NEW), "invisible character U.200B"),
    "a blank letter in the id": ("007\u3164", shots(NEW), "invisible"),
    "an id that shows backwards": ("\u202e1234", shots(NEW), "invisible"),
    "a name that shows backwards": ("new", shots(NEW) | {"name": "\u202eAda"}, "invisible"),
}


@pytest.mark.parametrize(("person", "given", "cause"), REFUSED_ENROLMENTS.values(), ids=REFUSED_ENROLMENTS)
def test_a_refused_enrolment_stores_nothing(desk, gallery, person, given, cause):
    before = gallery.read_bytes()
    with pytest.raises(StationError, match=cause):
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


def test_an_exception_is_kept_until_the_trait_is_enrolled(desk):
    reasons = {Trait.LEFT: "Eye patch", Trait.RIGHT: "No camera"}
    assert desk.enroll(NEW.id, consent=True, exceptions=reasons, **shots(NEW, "face")).exceptions == reasons
    assert desk.enroll(NEW.id, consent=True, **shots(NEW, "face", "right")).exceptions == {Trait.LEFT: "Eye patch"}


def test_an_eye_that_a_new_segmenter_cannot_outline_keeps_its_stored_outline(desk, matcher, monkeypatch):
    probe = {trait: desk.capture(trait, image) for trait, image in ONE.visit(9).items()}
    monkeypatch.setattr("station.pipeline.iris.segmenter.Segmenter.outline", lambda *_: None)
    monkeypatch.setattr(matcher, "digest", "a later model")
    assert desk.verify(ONE.id, **probe).matched


def test_a_person_erased_elsewhere_stops_matching_at_once_even_in_mid_visit(desk, session):
    assert desk.identify(**ONE.visit(9)).matched
    claim, search = open_visit(desk, ONE.id, Trait), open_visit(desk, None, Trait)
    for visit in (claim, search):
        for trait, image in ONE.visit(9).items():
            visit.add(trait, image)
        visit.compare()
    with Desk(session) as elsewhere:
        elsewhere.erase(ONE.id)

    with pytest.raises(InputError, match="erased"):
        claim.finish()
    assert not search.finish().matched
    assert not desk.identify(**ONE.visit(9)).matched


def test_a_person_enrolled_elsewhere_is_found_at_once(desk, session, engines):
    assert not desk.identify(**NEW.visit(9)).matched
    with Desk(session, engines) as elsewhere:
        elsewhere.enroll(NEW.id, consent=True, **shots(NEW))
    assert desk.identify(**NEW.visit(9)).person == NEW.id
