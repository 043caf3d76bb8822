"""Accounts, waits, consent and the audit log."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
from helpers import PASSPHRASE, open_visit, shots

from station.desk import Desk
from station.domain.traits import Trait
from station.errors import AccessError, CaptureError, ConsentError, DamageError, InputError, WaitError
from station.gallery import keyring
from station.gallery import sign_in as store
from station.gallery.audit import _mac
from station.gallery.keyring import key_file
from station.gallery.lockouts import desk_subject
from station.gallery.store import AuditEntry
from station.support import clock
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]


@pytest.fixture
def visit(desk):
    return lambda person: {trait: desk.capture(trait, image) for trait, image in person.visit(9).items()}


def test_an_operator_enrolls_and_verifies_under_their_own_name(operator_desk, desk):
    assert operator_desk.enroll(NEW.id, consent=True, **shots(NEW)).consent.by == "front desk"
    assert operator_desk.verify(NEW.id, **NEW.visit(9)).matched
    assert [(one["account"], one["action"]) for one in desk.admin.audit(2)] == [
        ("front desk", "verify"),
        ("front desk", "enroll"),
    ]


@pytest.mark.parametrize("change", ["removed", "reset"])
def test_a_sign_in_ends_at_once_with_its_account_or_its_passphrase(operator_desk, desk, gallery, change):
    begun = open_visit(operator_desk, ONE.id, Trait)
    for trait, image in ONE.visit(9).items():
        begun.add(trait, image)
    if change == "removed":
        desk.admin.remove_account("Front Desk")
    else:
        desk.admin.reset_passphrase("front desk", "different words")
    for act in (begun.finish, operator_desk.people, partial(operator_desk.enroll, NEW.id, consent=True, **shots(NEW))):
        with pytest.raises(AccessError, match="Sign in again"):
            act()
    with pytest.raises(AccessError):
        Desk.open(gallery, account="front desk", passphrase="an operator's words")


def test_accounts_are_refused_with_a_cause(desk):
    for act, cause in (
        (partial(desk.admin.add_account, "ADMIN", PASSPHRASE), "exists already"),
        (partial(desk.admin.add_account, "new", "fourteen words"), "too short"),
        (partial(desk.admin.add_account, "new", "password" + 7 * " "), "too short"),
        (partial(desk.admin.add_account, "ad\u200bmin", PASSPHRASE), "invisible"),
        (partial(desk.admin.add_account, " ", PASSPHRASE), "no name"),
        (partial(desk.admin.remove_account, "admin"), "your own"),
        (partial(desk.admin.remove_account, "nobody"), "no account"),
    ):
        with pytest.raises(InputError, match=cause):
            act()
    assert [account.name for account in desk.admin.accounts()] == ["admin"]


def test_a_passphrase_is_changed_and_is_the_same_however_its_accents_are_typed(desk, gallery):
    desk.change_passphrase("cle\u0301 de la porte")
    assert len(desk.people()) == 2
    Desk.open(gallery, passphrase="cl\u00e9 de la porte").close()
    with pytest.raises(AccessError):
        Desk.open(gallery, passphrase=PASSPHRASE)


@pytest.mark.parametrize("key_file_lost", [False, True])
def test_the_recovery_key_gives_a_new_passphrase(operator_desk, gallery, recovery_key, key_file_lost):
    if key_file_lost:
        key_file(gallery).unlink()
    for wrong in ("AAAA-" * 8, recovery_key[:-5]):
        with pytest.raises(AccessError):
            store.recover(gallery, wrong, None, "different words")
    store.recover(gallery, recovery_key.lower().replace("-", " ").replace("o", "0"), None, "different words")
    with Desk.open(gallery, passphrase="different words") as desk:
        assert (len(desk.people()), len(desk.admin.accounts())) == (2, 1 if key_file_lost else 2)
        assert desk.admin.check_audit() == desk.admin.audit(1)[0]["entry"]
        assert desk.admin.audit(1)[0]["action"] == "use recovery key"


def test_five_failures_impose_a_wait_that_survives_a_restart_and_grows(desk, session, engines, visit, later):
    own, other = visit(ONE), visit(TWO)
    assert [desk.verify(ONE.id, **other).matched for _ in range(5)] == [False] * 5
    later(seconds=25)
    with Desk(session, engines) as restarted:
        for decide in (partial(restarted.verify, ONE.id), restarted.identify):
            with pytest.raises(WaitError, match=r"Wait \d seconds"):
                decide(**own)
        assert restarted.verify(TWO.id, **other).matched
    later(seconds=5)
    assert not desk.verify(ONE.id, **other).matched
    assert 55 < desk.gallery.lockouts.seconds(desk.person(ONE.id).key) <= 60
    later(seconds=60)
    assert desk.verify(ONE.id, **own).matched


def test_only_failures_in_a_row_count_and_a_failed_capture_is_none(desk, visit):
    own, other = visit(ONE), visit(TWO)
    for _ in range(2):
        for _ in range(4):
            desk.verify(ONE.id, **other)
        with pytest.raises(CaptureError):
            desk.verify(ONE.id, face=own["face"])
        assert desk.verify(ONE.id, **own).matched


def test_twenty_unknown_visitors_an_hour_never_stop_identification(desk, visit, later):
    stranger = visit(NEW)
    for _ in range(3):
        for _ in range(20):
            assert not desk.identify(**stranger).matched
        later(hours=1)
    assert desk.identify(**visit(ONE)).matched


def test_a_sustained_run_of_identifications_is_slowed_and_ages_out(desk, visit, later):
    stranger, lockouts = visit(NEW), desk.gallery.lockouts
    for _ in range(25):
        desk.identify(**stranger)
    with pytest.raises(WaitError):
        desk.identify(**visit(ONE))
    assert desk.verify(ONE.id, **visit(ONE)).matched
    waited = 0
    for _ in range(60):
        later(seconds=(wait := lockouts.seconds(desk_subject(desk.session.desk))))
        lockouts.check(desk_subject(desk.session.desk))
        lockouts.count_failure(desk_subject(desk.session.desk))
        waited += wait
    assert waited > 60 * 100
    later(hours=1)
    assert [desk.identify(**stranger).matched for _ in range(2)] == [False] * 2
    for _ in range(25):
        lockouts.count_failure(desk_subject(desk.session.desk))
    desk.admin.lift_wait(None, "A school class was visiting")
    assert desk.identify(**visit(ONE)).matched


def test_fifty_failures_in_a_row_stop_a_person_until_an_administrator_lifts_it(desk, visit, later):
    own, other = visit(ONE), visit(TWO)
    for _ in range(50):
        assert not desk.verify(ONE.id, **other).matched
        later(days=1)
    for decide in (partial(desk.verify, ONE.id), desk.identify):
        with pytest.raises(WaitError, match="Stopped after 50"):
            decide(**own)
    desk.admin.lift_wait(ONE.id, "Somebody had found the badge")
    assert desk.verify(ONE.id, **own).matched


@pytest.mark.parametrize("seconds", [10, 365 * 86400])
def test_a_clock_that_is_set_back_gives_no_long_wait(desk, visit, later, seconds):
    other = visit(TWO)
    for _ in range(5):
        desk.verify(ONE.id, **other)
    later(seconds=-seconds)
    assert desk.gallery.lockouts.seconds(desk.person(ONE.id).key) <= 30
    later(seconds=60)
    assert desk.verify(ONE.id, **visit(ONE)).matched


def test_an_unknown_account_costs_the_same_work_as_a_wrong_passphrase(gallery, monkeypatch):
    stretchings, stretch = [], keyring.stretched
    monkeypatch.setattr(keyring, "stretched", lambda *given: stretchings.append(1) or stretch(*given))
    for count, (account, passphrase) in enumerate([("admin", "a wrong guess"), ("nobody", PASSPHRASE)], 1):
        with pytest.raises(AccessError, match="account or the passphrase is wrong"):
            Desk.open(gallery, account=account, passphrase=passphrase)
        assert len(stretchings) == count


def test_visits_begun_together_or_dropped_after_their_scores_gain_nothing(desk, visit):
    own, other = visit(ONE), visit(TWO)
    early = open_visit(desk, ONE.id, Trait)
    for _ in range(5):
        peek = open_visit(desk, ONE.id, (), live=Trait)
        peek.add(Trait.FACE, other["face"])
        assert peek.latest_distance(Trait.FACE) > 0.3
        peek.abandon()
    for trait, sample in own.items():
        early.add(trait, sample)
    with pytest.raises(WaitError):
        early.finish()


@pytest.mark.parametrize(("act", "logged"), [("lift_wait", "lift wait"), ("admit", "admit by hand")])
def test_an_administrator_ends_a_wait_with_a_logged_reason(desk, visit, act, logged):
    other = visit(TWO)
    for _ in range(5):
        desk.verify(ONE.id, **other)
    with pytest.raises(InputError, match="reason is empty"):
        getattr(desk.admin, act)(ONE.id, "")
    assert desk.gallery.lockouts.seconds(desk.person(ONE.id).key)
    getattr(desk.admin, act)(ONE.id, "New spectacles")
    (entry,) = desk.admin.audit(1)
    assert (entry["action"], entry["person"], entry["note"]) == (logged, ONE.id, "New spectacles")
    assert desk.verify(ONE.id, **visit(ONE)).matched


def test_consent_keeps_its_text_time_operator_and_expiry(desk, later):
    consent, text = desk.take_consent(clock.today() + timedelta(3)), desk.settings.consent_text
    later(minutes=5)
    desk.admin.change(consent_text="A newer text.")
    person = desk.enroll(NEW.id, consent=consent, **shots(NEW))
    assert (person.consent, consent.by, consent.at < person.enrolled_at) == (consent, "admin", True)
    assert desk.gallery.store.consent_texts()[person.consent.version] == text
    assert desk.take_consent().version != consent.version


def test_new_samples_renew_a_usual_consent_but_never_extend_a_date_that_was_set(desk, later):
    soon, usual = clock.today() + timedelta(30), desk.person(TWO.id).consent.until
    desk.renew_consent(ONE.id, desk.take_consent(soon))
    later(days=5)
    for shot, consent in enumerate((True, desk.take_consent(soon + timedelta(100))), 7):
        assert desk.enroll(ONE.id, consent=consent, **shots(ONE, shot=shot)).consent.until == soon.isoformat()
    assert desk.enroll(TWO.id, consent=True, **shots(TWO)).consent.until > usual
    assert desk.enroll(TWO.id, consent=desk.take_consent(soon), **shots(TWO)).consent.until == soon.isoformat()
    later(days=30)
    with pytest.raises(ConsentError, match="Renew it"):
        desk.enroll(ONE.id, consent=True, **shots(ONE, shot=9))
    assert desk.renew_consent(ONE.id, True).consent.until > usual


FORGED = [{"until": "9999-12-31"}, {"until": "2001-01-01"}, {"until": "soon"}, {"until": None}, {"by": "somebody"}]
FORGED += [{"at": "yesterday"}, {"at": "2999-01-01T00:00:00+00:00"}, {"version": "unknown"}, {"version": []}]


@pytest.mark.parametrize("change", FORGED, ids=str)
def test_a_consent_that_the_desk_could_not_have_taken_is_refused(desk, change):
    forged, people = replace(desk.take_consent(), **change), desk.people()
    for act in (partial(desk.renew_consent, ONE.id), partial(desk.enroll, NEW.id, **shots(NEW, "face"))):
        with pytest.raises((ConsentError, InputError)):
            act(consent=forged)
    assert desk.people() == people


def test_expired_people_do_not_match_and_are_listed_until_renewed(desk, visit, later):
    own = visit(ONE)
    desk.renew_consent(ONE.id, desk.take_consent(clock.today()))
    assert desk.identify(**own).matched
    later(days=1)
    with pytest.raises(ConsentError, match="consent ended"):
        desk.verify(ONE.id, **own)
    assert not desk.identify(**own).matched
    assert [person.id for person in desk.people(expired=True)] == [ONE.id]
    with pytest.raises(ConsentError):
        desk.renew_consent(ONE.id, False)
    desk.renew_consent(ONE.id, True)
    assert (desk.identify(**own).person, desk.people(expired=True)) == (ONE.id, [])


@pytest.mark.parametrize(
    ("statements", "finding"),
    [
        (["UPDATE audit SET account = 'somebody' WHERE id = 3"], "Entry 3"),
        (["UPDATE audit SET at = '2001' WHERE id = 1"], "Entry 1"),
        (["DELETE FROM audit WHERE id = 2"], "Entry 2"),
        (["UPDATE notes SET text = 'another reason'"], "Entry 6"),
        (["DELETE FROM notes"], "Entry 6"),
        (["DELETE FROM notes WHERE entry = 7", "DELETE FROM audit WHERE id = 7"], "cut off after entry 6"),
        (["DELETE FROM notes", "DELETE FROM audit"], "cut off after entry 0"),
    ],
)
def test_the_check_finds_edits_and_a_cut_off_end(desk, statements, finding):
    desk.admin.admit(ONE.id, "Known to the porter")
    desk.rename(TWO.id, "Another name")
    assert desk.admin.check_audit() == 7
    for statement in statements:
        desk.gallery.store.db.run(statement)
    with pytest.raises(DamageError, match=finding):
        desk.admin.check_audit()


def test_the_key_in_the_file_cannot_redo_an_entry_or_hide_a_cut(desk):
    db = desk.gallery.store.db
    ((previous,), _), key = db.run("SELECT mac FROM audit WHERE id >= 4"), db.value("SELECT key FROM audit_key")
    db.run("UPDATE audit SET account = 'somebody' WHERE id = 5")
    (values,) = db.run("SELECT id, at, account, action, person, detail, note_hash FROM audit WHERE id = 5")
    db.run("UPDATE audit SET mac = ? WHERE id = 5", _mac(key, previous, AuditEntry(*values)))
    with pytest.raises(DamageError, match="Entry 5"):
        desk.admin.check_audit()
    db.run("DELETE FROM audit WHERE id = 5")
    desk.rename(TWO.id, "Carrying on")
    with pytest.raises(DamageError, match="Entry 5"):
        desk.admin.check_audit()
