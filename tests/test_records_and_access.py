"""Who may come in: access, bars, visitors, corrections and approvals."""

import json
import zipfile
from datetime import timedelta
from functools import partial
from pathlib import Path

import pytest
from helpers import PASSPHRASE, decrypted, options, shots

from station.capture.images import traits_in
from station.desk import Desk
from station.domain.access import last_moment
from station.domain.accounts import NEEDS_APPROVAL
from station.domain.traits import Trait
from station.errors import AccessError, CaptureError, DuplicateError, InputError, MismatchError
from station.gallery import backup
from station.support import clock
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]
SUPERVISOR = "sam", "a supervisor's words"


@pytest.fixture(scope="module")
def own(encoder):
    return {str(trait): encoder.read(trait, image) for trait, image in ONE.visit(9).items()}


def test_a_barred_person_is_recognised_under_a_verdict_of_their_own(desk, own, station, gallery, drawn):
    assert station("--gallery", gallery, "bar", ONE.id, "--reason", "Theft")[0] == 0
    desk.renew_consent(ONE.id, True)
    for verdict in (desk.verify(ONE.id, **own), desk.identify(**own)):
        assert (verdict.decision, verdict.matched, verdict.name, verdict.admitted) == ("barred", False, ONE.name, False)
    status, output, _ = station("--gallery", gallery, "verify", ONE.id, *options(drawn, ONE, shot=4), "--json")
    assert (status, json.loads(output)["reason_codes"], json.loads(output)["liveness"]) == (
        2,
        ["barred"],
        "not checked",
    )
    assert desk.verify(ONE.id, **TWO.visit(9)).decision == "no match"
    with pytest.raises(AccessError, match="barred"):
        desk.admin.admit(ONE.id, "He asked nicely")
    with pytest.raises(DuplicateError):
        desk.enroll("another id", consent=True, **shots(ONE))
    assert desk.site.roll_call() == []
    assert station("--gallery", gallery, "unbar", ONE.id)[0] == 0
    assert desk.verify(ONE.id, **own).matched


def test_access_has_a_start_and_an_end_to_the_minute(desk, own, later):
    now = clock.now()
    desk.records.amend(ONE.id, access_from=now + timedelta(hours=1), access_until=now + timedelta(hours=2))
    seen = []
    for _ in range(3):
        seen.append((verdict := desk.verify(ONE.id, **own)).decision + "".join(verdict.reason_codes))
        later(minutes=61)
    assert seen == ["lapsedaccess_not_begun", "match", "lapsedaccess_ended"]


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ({"access_until": "03/04/2027"}, "year-month-day"),
        ({"access_until": "0027-03-04"}, "out of range"),
        ({"access_from": "2031-01-02", "access_until": "2031-01-01"}, "before it begins"),
        ({"kind": "visitor", "access_until": "2017-01-01"}, "before today"),
        ({"kind": "guest"}, "Choose from"),
        ({"colour": "red"}, "no field"),
        ({"note": "two\nlines"}, "one line"),
    ],
)
def test_a_slip_in_a_record_is_refused_and_changes_nothing(desk, profile, cause):
    before = desk.people()
    for act in (partial(desk.records.amend, ONE.id), partial(desk.records.register, "new")):
        with pytest.raises(InputError, match=cause):
            act(name="Changed", **profile)
    assert desk.people() == before


def test_an_operator_narrows_access_and_a_supervisor_approves_more(desk, operator_desk, later):
    desk.admin.add_account(*SUPERVISOR, "supervisor")
    operator_desk.records.amend(ONE.id, access_until="today")
    for profile in ({"access_until": None}, {"kind": "visitor"}):
        with pytest.raises(AccessError) as refusal:
            operator_desk.records.amend(ONE.id, **profile)
        assert refusal.value.code == NEEDS_APPROVAL
    for given in ((SUPERVISOR[0], "wrong"), ("nobody", PASSPHRASE), ("front desk", "an operator's words")):
        with pytest.raises(AccessError):
            operator_desk.approval(*given)
    assert desk.admin.count_audit("approval refused") == 3
    approval = operator_desk.approval("admin", PASSPHRASE)
    with operator_desk.approved(approval):
        assert not operator_desk.records.amend(ONE.id, access_until=None).access.until
        with pytest.raises(AccessError, match="Only an administrator"):
            operator_desk.erase(ONE.id)
    entry = desk.admin.audit(1)[0]
    assert (entry["account"], entry["detail"][:19], entry["detail"][-17:]) == (
        "front desk",
        "no limit (was until",
        "approved by admin",
    )
    with pytest.raises(AccessError):
        operator_desk.admin.admit(ONE.id, "No longer approved")
    later(minutes=11)
    with operator_desk.approved(approval), pytest.raises(AccessError):
        operator_desk.admin.admit(ONE.id, "Approved too long ago")


def test_a_visitor_has_today_and_is_erased_later_unless_barred(operator_desk, desk, session, engines, later):
    number = operator_desk.records.visitor_number()
    profile = {"kind": "visitor", "host": "Drawn host"}
    guest = operator_desk.enroll(number, name="Drawn guest", profile=profile, consent=True, **shots(NEW))
    barred = operator_desk.records.register(name="Kept out")
    assert (guest.id, barred.id, guest.access.until) == ("V0001", "V0002", last_moment("today"))
    desk.records.bar(barred.id, "Rude")
    later(days=7)
    with Desk(session, engines) as next_week:
        assert next_week.identify(**NEW.visit(9)).decision == "lapsed"
    later(days=1)
    with Desk(operator_desk.session, engines) as day_after:
        assert [person.id for person in day_after.people()] == [barred.id, ONE.id, TWO.id]
        assert day_after.records.visitor_number() == "V0003"
    assert b"Drawn guest" not in decrypted(session) and b"Drawn host" not in decrypted(session)


def test_a_person_is_registered_signed_in_by_hand_and_enrolled_later(operator_desk, own, station, gallery):
    desk = operator_desk
    person = desk.records.register("004001", name="Zoë Łukasz-Núñez", organisation="Stores")
    assert (person.as_json()["consent"], desk.status().expired, desk.people("zoe lukasz-nunez")) == (None, 0, [person])
    with pytest.raises(CaptureError, match="without samples"):
        desk.verify(person.id, **own)
    assert desk.identify(**own).person == ONE.id
    assert desk.site.sign_in(person.id).passage.on_site
    assert station("--gallery", gallery, "erase", "--expired", "--yes")[1] == "Erased nobody.\n"
    with pytest.raises(DuplicateError):
        desk.enroll(person.id, consent=True, **shots(TWO))
    enrolled = desk.enroll(person.id, consent=True, **shots(NEW))
    assert (enrolled.name, enrolled.organisation, enrolled.consent.by) == (person.name, "Stores", "front desk")
    assert desk.identify(**NEW.visit(9)).person == person.id
    with pytest.raises(InputError, match="Verify them"):
        desk.site.sign_in(person.id)


def test_a_bar_outlives_a_restore_also_of_a_lost_gallery(desk, gallery, engines, tmp_path):
    desk.admin.back_up(tmp_path / "backup.db")
    desk.records.bar(ONE.id, "Theft")
    desk.records.amend(TWO.id, access_until="today")
    desk.corrections.change_id(TWO.id, "2")
    desk.admin.restore(tmp_path / "backup.db")
    assert [(one.id, one.access.bar) for one in desk.people()] == [("2", ""), (ONE.id, "Theft")]
    desk.close()
    gallery.unlink()
    backup.restore(gallery, tmp_path / "backup.db", None, PASSPHRASE)
    with Desk.open(gallery, engines, passphrase=PASSPHRASE) as restored:
        assert [(bool(one.access.bar), bool(one.access.until)) for one in restored.people()] == [
            (True, False),
            (False, True),
        ]


def test_an_id_is_changed_with_its_history(desk, own, station, gallery):
    desk.identify(**own)
    assert station("--gallery", gallery, "change-id", ONE.id, TWO.id)[0] == 2
    assert station("--gallery", gallery, "change-id", ONE.id, "007")[0] == 0
    assert desk.admin.audit(1)[0]["note"] == f"007 (was {ONE.id})"
    assert (desk.identify(**own).person, {one["person"] for one in desk.attempts()}) == ("007", {"007"})


def test_samples_are_removed_replaced_and_swapped(desk):
    fix, eyes = desk.corrections, shots(NEW, "left", "right")
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face"), left=eyes["right"], right=eyes["left"])
    assert desk.identify(**NEW.visit(9)).eyes_swapped
    fix.swap_eyes(NEW.id, "Wrong way round")
    verdict = desk.identify(**NEW.visit(9))
    assert (verdict.person, verdict.eyes_swapped) == (NEW.id, False)

    before = desk.photos(desk.person(NEW.id))[Trait.LEFT]
    with pytest.raises(MismatchError):
        fix.replace_sample(NEW.id, "left", 1, CAST[3].photograph(Trait.LEFT, 1), "A stranger's")
    with pytest.raises(InputError, match="holds 1"):
        fix.remove_sample(NEW.id, "left", 2, "No such")
    person = fix.replace_sample(NEW.id, "left", 1, NEW.photograph(Trait.LEFT, 11), "Blurred")
    assert [one.tobytes() == before[0].tobytes() for one in desk.photos(person)[Trait.LEFT]] == [False]

    assert fix.remove_sample(NEW.id, "right", 1, "Injured").exceptions == {"right": "Injured"}
    assert desk.identify(**NEW.visit(9)).traits == ("face", "left")
    for trait in ("left", "face"):
        person = fix.remove_sample(NEW.id, trait, 1, "Withdrew")
    assert (person.samples, desk.identify(**NEW.visit(9)).person) == ({}, None)
    assert desk.admin.count_audit("remove sample") == 4


def test_an_export_is_readable_and_an_erasure_gives_a_receipt(desk, own, tmp_path, session):
    desk.records.amend(ONE.id, note="Allergic to paperwork")
    desk.records.bar(ONE.id, "Took the stapler")
    desk.verify(ONE.id, **own)
    desk.admin.export_person(ONE.id, tmp_path / "out.zip", iso=True)
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        summary = archive.read("summary.txt").decode()
        assert traits_in(Path(archive.extract("right-9.iso", tmp_path))).keys() == {Trait.RIGHT}
    assert all(words in summary for words in (ONE.name, "paperwork", "stapler", "Front desk  Barred", "I agree"))

    receipt = desk.erase(ONE.id)
    assert (ONE.name in str(receipt), desk.admin.audit(1)[0]["entry"]) == (True, receipt.entry)
    assert [words for words in (b"paperwork", b"stapler", ONE.id.encode()) if words in decrypted(session)] == []
    assert (desk.gallery.was_erased(ONE.id), desk.gallery.was_erased(TWO.id)) == (True, False)
    assert desk.admin.check_audit() == receipt.entry
