"""Records whose stored samples a later model cannot use."""

import json
from functools import partial

import pytest
from helpers import options, shots

from station.desk import Desk
from station.domain.policy import Policy
from station.domain.traits import Trait, key, subsets
from station.errors import AccessError, CaptureError, DuplicateError, EnrolmentError
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]
EYES = ("left", "right")


def test_a_person_with_some_usable_samples_matches_is_flagged_and_takes_new_ones(desk, operator_desk, spoil):
    spoil(ONE.id, "left", count=2)
    assert desk.verify(ONE.id, **ONE.visit(9)).matched
    person = desk.person(ONE.id)
    assert (person.samples["left"], person.unusable, "left eye" in person.cautions[0]) == (3, {"left": 2}, True)
    assert len(desk.gallery.people.samples(person.key)) == 9
    assert [(one["action"], one["detail"]) for one in desk.admin.audit(2)][1] == ("needs new samples", "left 2")
    person = operator_desk.enroll(ONE.id, consent=True, **shots(ONE, "left"))
    assert (person.samples["left"], person.unusable, person.cautions) == (2, {}, [])


@pytest.mark.parametrize("lost", [EYES, ("face",), ("left",), tuple(Trait)], ids=key)
def test_a_lost_trait_never_opens_a_way_in_that_was_closed(desk, spoil, monkeypatch, lost):
    monkeypatch.setattr("station.gallery.lockouts.ALLOWED_UNKNOWN", 1000)
    own, other = ({trait: desk.capture(trait, image) for trait, image in one.visit(9).items()} for one in (ONE, NEW))
    spoil(ONE.id, *lost)
    for policy in Policy:
        desk.admin.change(policy=policy)
        for presented in subsets(Trait):
            # The visitor has the owner's remaining traits, and their own for the lost ones.
            visit = {trait: (other if trait in lost else own)[trait] for trait in presented}
            allowed = not policy.lacking(tuple(Trait), tuple(trait for trait in presented if trait not in lost))
            for decide in (partial(desk.verify, ONE.id), desk.identify):
                try:
                    assert not decide(**visit).matched or allowed, (policy, presented)
                except CaptureError, EnrolmentError:
                    assert not allowed, (policy, presented)
    assert desk.gallery.lockouts.lockout(desk.person(ONE.id).key) is None
    assert desk.identify(**TWO.visit(9)).person == TWO.id
    assert desk.review.of_gallery().about


def test_a_lost_trait_comes_back_only_if_an_administrator_vouches(desk, operator_desk, spoil):
    spoil(ONE.id, *EYES)
    with pytest.raises(EnrolmentError, match="cannot be used any more"):
        desk.verify(ONE.id, **ONE.visit(9))
    assert desk.attempts()[0]["decision"] == "refused"
    assert "need new samples" in desk.identify(**ONE.visit(9)).reason
    with pytest.raises(EnrolmentError, match="supervisor must vouch"):
        operator_desk.enroll(ONE.id, consent=True, **shots(ONE, "face"), **shots(NEW, *EYES))
    with pytest.raises(AccessError):
        operator_desk.enroll(ONE.id, consent=True, vouch="I know her", **shots(ONE))
    with pytest.raises(EnrolmentError, match="do not match"):
        desk.enroll(ONE.id, consent=True, vouch="The wrong id", **shots(NEW))
    with pytest.raises(DuplicateError):
        desk.enroll("second", consent=True, **shots(ONE, "face", shot=1))

    person = desk.enroll(ONE.id, consent=True, vouch="Passport seen", **shots(ONE))
    assert (person.samples, person.unusable) == ({"face": 4, "left": 1, "right": 1}, {})
    assert ("vouch", "Passport seen") in {(one["action"], one["note"]) for one in desk.admin.audit()}
    assert desk.identify(**ONE.visit(9)).person == ONE.id


def test_the_commands_show_and_mend_a_record_with_nothing_usable(desk, spoil, station, gallery, drawn, monkeypatch):
    monkeypatch.setenv("STATION_GALLERY", str(gallery))
    spoil(ONE.id, *Trait)
    monkeypatch.setattr("station.desk.api.engines_of", lambda _: desk.engines)
    assert "need new samples: 1" in station("models", "use", "builtin")[1]
    assert station("verify", ONE.id, *options(drawn, ONE, shot=4))[0] == 2
    assert [one["id"] for one in json.loads(station("list", "--needing-samples", "--json")[1])] == [ONE.id]
    assert "3 (3 unusable)" in station("list")[1]
    enroll = ["enroll", ONE.id, "--consent", *options(drawn, ONE, shot=4)]
    assert [station(*enroll, *more)[0] for more in ([], ["--vouch"], ["--vouch", "--reason", "Passport"])] == [2, 2, 0]
    assert desk.verify(ONE.id, **ONE.visit(9)).matched


def test_the_flag_goes_with_a_backup_and_clears_when_a_model_can_use_the_samples(desk, spoil, tmp_path, monkeypatch):
    spoil(ONE.id, *EYES)
    desk.refresh()
    desk.admin.back_up(tmp_path / "backup.db")
    desk.enroll(ONE.id, consent=True, vouch="Passport seen", **shots(ONE))
    assert f"fewer traits, until those are enrolled again: {ONE.id}" in str(desk.admin.restore(tmp_path / "backup.db"))
    assert desk.person(ONE.id).unusable == {"left": 3, "right": 3}
    monkeypatch.undo()
    with Desk(desk.session, desk.engines) as later:
        assert later.verify(ONE.id, **ONE.visit(9)).matched
    assert desk.person(ONE.id).unusable == {}
