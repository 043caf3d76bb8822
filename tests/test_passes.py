"""A visitor's pass at the desk and on the command line, with drawn people."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import pytest
from helpers import PASSPHRASE, decrypted, open_visit, options

from station.capture import qr
from station.desk import Desk
from station.desk.stored import hashes_of, make_templates, to_stored
from station.domain.liveness import Liveness
from station.domain.passes import PassError, pass_consent_text
from station.domain.reasons import Reason
from station.domain.sources import Source
from station.domain.traits import Trait
from station.domain.verdict import Decision
from station.errors import (
    AccessError,
    CaptureError,
    ConsentError,
    DuplicateError,
    EnrolmentError,
    InputError,
    OddSamplesError,
    StationError,
    WaitError,
)
from station.gallery import backup
from station.gallery.keyring import key_file
from station.gallery.pass_sealing import open_pass
from station.gallery.pin import Pin
from station.support import clock
from station.synthetic.people import CAST

ENROLLED, HOLDER, STRANGER = CAST[0], CAST[2], CAST[3]


@pytest.fixture(scope="module")
def seen(engines):
    """A sample of each trait of a drawn person, read only once."""
    read = cache(lambda person, trait, shot: engines["builtin"].capture(trait, person.photograph(trait, shot)))
    return lambda person, *traits, shot=4: {trait: read(person, trait, shot) for trait in map(Trait, traits or Trait)}


@pytest.fixture
def issue(desk, seen):
    def issue(person=HOLDER, *traits, at=desk, name="Visitor One", **more):
        shots = [seen(person, *traits, shot=shot) for shot in (1, 2, 3)]
        samples = {trait: [shot[trait] for shot in shots] for trait in shots[0]}
        return at.passes.issue(name, **{"consent": True, **samples, **more})

    return issue


def refusal(call, *arguments, **more):
    with pytest.raises(StationError) as refused:
        call(*arguments, **more)
    return refused.value.code


def live(desk, text, samples, liveness=Liveness.PASSED):
    visit = open_visit(desk, text, (), Trait)
    for trait, sample in samples.items():
        visit.add(trait, replace(sample, source=Source.CAMERA, liveness=liveness))
    return visit


def test_an_operator_issues_a_pass_that_matches_its_holder_and_opens_no_door_from_files(operator_desk, issue, seen):
    issued = issue(at=operator_desk, host="Facilities")
    holder, verdict = issued.holder, operator_desk.passes.verify(issued.text, **seen(HOLDER))
    assert (holder.kind, holder.host, holder.samples, issued.cautions) == ("pass", "Facilities", {}, [])
    assert clock.local(holder.access.until) == f"{clock.today()} 23:59:59"
    assert (verdict.matched, verdict.who, verdict.admitted, verdict.distance) == (True, holder.who, False, None)
    assert (len(verdict.wrong_bits), sum(verdict.wrong_bits), verdict.errors_after) == (511, verdict.errors_before, 0)
    assert [person.id for person in operator_desk.site.roll_call()] == [holder.id]
    assert [(event["kind"], event["open"]) for event in operator_desk.site.events()[-2:]] == [
        ("issue pass", False),
        ("verify", False),
    ]


def test_a_stranger_learns_nothing_and_is_made_to_wait(desk, issue, seen):
    text = issue().text
    for shown in (seen(STRANGER), seen(STRANGER) | seen(HOLDER, "face")):
        verdict = desk.passes.verify(text, **shown)
        assert (verdict.decision, verdict.reason_codes) == (Decision.NO_MATCH, (Reason.NOT_RECOVERED,))
        assert (verdict.person, verdict.wrong_bits, verdict.trait_distances) == (None, (), {})
        assert not any(isinstance(value, float) or type(value) is int for value in verdict.as_json().values())
        assert not any(isinstance(value, float) for value in desk.attempts(1)[0].values())
    for _ in range(3):
        visit = live(desk, text, seen(STRANGER))
        assert (visit.latest_distance(Trait.FACE), visit.compare()) == (None, None)
        visit.abandon()
    with pytest.raises(WaitError):
        desk.passes.verify(text, **seen(HOLDER))


def test_the_gallery_holds_nothing_of_the_holders_body(desk, session, matcher, issue, seen, tmp_path):
    def rows():
        db = desk.gallery.store.db
        return [db.run(f"SELECT * FROM {table}") for table in ("samples", "templates")]

    before, size = rows(), session.path.stat().st_size
    issued = issue()
    assert desk.passes.verify(issued.text, **seen(HOLDER)).matched
    shots = [seen(HOLDER, shot=shot) for shot in (1, 2, 3, 4)]
    embeddings = {trait: [shot[trait].embedding for shot in shots[:3]] for trait in Trait}
    samples = [(trait, sample) for shot in shots for trait, sample in shot.items()]
    traces = [issued.badge.box, issued.text.encode(), *make_templates(matcher, embeddings).values()]
    traces += [open_pass(session.secrets, issued.badge.box, matcher.digest).helper_data]
    traces += [one.tobytes() for each in hashes_of(matcher, embeddings).values() for one in each]
    for trait, sample in samples:
        traces += [sample.origin, sample.embedding.tobytes(), to_stored(trait, sample).crop]
    held = decrypted(session) + key_file(session.path).read_bytes()
    assert issued.holder.name.encode() in held
    assert not any(trace[len(trace) // 2 :][:16] in held for trace in traces if any(trace[len(trace) // 2 :][:16]))
    # Samples and templates are sealed once more, so the search above could not see them.
    assert rows() == before
    assert session.path.stat().st_size - size < min(len(to_stored(*one).crop) for one in samples)


def test_a_live_visit_owes_the_challenge_and_then_opens_the_door(desk, issue, seen):
    text = issue().text
    unproven = live(desk, text, seen(HOLDER), Liveness.NOT_CHECKED)
    assert (unproven.needs_challenge, refusal(unproven.finish)) == (True, Reason.UNPROVEN)
    failed = live(desk, text, {}).fail_challenge(Reason.NO_TURN, Source.CAMERA)
    assert (failed.decision, failed.threshold) == (Decision.NOT_LIVE, None)
    assert live(desk, text, seen(HOLDER)).finish().admitted
    assert desk.site.events()[-1]["admitted"]


def test_a_pass_needs_all_its_traits_whatever_the_policy_and_minds_no_others(desk, issue, seen):
    desk.admin.change(policy="any")
    text = issue(HOLDER, "face", "left").text
    with pytest.raises(CaptureError, match="Add the left eye"):
        desk.passes.verify(text, **seen(HOLDER, "face"))
    assert refusal(live(desk, text, seen(HOLDER, "left")).finish) == Reason.TOO_FEW_TRAITS
    assert desk.passes.verify(text, **seen(HOLDER)).traits == (Trait.FACE, Trait.LEFT)


def test_eyes_the_wrong_way_round_are_put_right(desk, issue, seen):
    face, left, right = seen(HOLDER).values()
    verdict = desk.passes.verify(issue().text, face=face, left=right, right=left)
    assert (verdict.matched, verdict.eyes_swapped) == (True, True)


def test_consent_is_needed_and_is_to_a_text_that_is_true_of_a_pass(desk, issue):
    with pytest.raises(ConsentError):
        issue(consent=False)
    consent = issue().holder.consent
    assert "keeps neither the images nor the code" in desk.gallery.store.consent_texts()[consent.version]
    assert (consent.by, consent.until) == ("admin", str(clock.today() + timedelta(desk.settings.visitor_days)))
    read = pass_consent_text(desk.settings)
    assert pass_consent_text(desk.admin.change(consent_text="Our own words.")).endswith("Our own words.")
    with pytest.raises(ConsentError, match="just been changed"):
        desk.passes.take_consent(read)


def test_what_is_unfit_for_a_pass_is_refused_and_leaves_no_record(desk, issue, seen):
    faces = [seen(person, "face")[Trait.FACE] for person in (HOLDER, STRANGER)]
    with pytest.raises(OddSamplesError):
        issue(face=faces)
    assert refusal(issue, right=list(seen(HOLDER, "left").values())) == Reason.SAME_EYE
    assert refusal(issue, face=[replace(faces[0], source=Source.CAMERA)]) == Reason.UNPROVEN
    assert refusal(issue, HOLDER, "face") == "traits_not_offered"
    assert refusal(desk.passes.check, "Visitor One", traits=[Trait.FACE]) == "traits_not_offered"
    with pytest.raises(EnrolmentError, match="needs samples"):
        desk.passes.issue("Visitor One", consent=True)
    ended = clock.now() - timedelta(minutes=1)
    for slip in ({"name": " "}, {"until": ended}, {"until": "2099-01-01"}, {"until": "soon"}, {"host": 7}):
        with pytest.raises(InputError):
            issue(**slip)
    assert (desk.count_people(), desk.passes.expected()) == (2, False)
    assert "under three samples of the face" in issue(face=faces[:1] * 3).cautions[0]


def test_no_rate_is_promised_that_was_not_shown(desk, issue, seen):
    text = issue().text
    desk.admin.change(fmr=1e-5)
    assert refusal(issue) == refusal(desk.passes.verify, text, **seen(HOLDER)) == Reason.PASS_RATE
    desk.admin.change(fmr=1e-4)
    with desk.gallery.transaction():
        replace(Pin.read(desk.gallery.store), release="").write(desk.gallery.store)
    assert refusal(issue) == Reason.PASS_OWN_WEIGHTS


def test_an_enrolled_person_gets_a_pass_only_from_a_supervisor_and_a_barred_one_never(desk, operator_desk, issue, seen):
    with pytest.raises(DuplicateError, match=ENROLLED.id):
        issue(ENROLLED, at=operator_desk)
    with pytest.raises(AccessError):
        issue(ENROLLED, at=operator_desk, allow_duplicate="a twin")
    earlier = issue(ENROLLED, allow_duplicate="a twin")
    desk.records.bar(ENROLLED.id, "theft")
    assert refusal(issue, ENROLLED, "left", allow_duplicate="a twin") == Reason.BARRED
    assert (desk.attempts(1)[0]["person"], desk.attempts(1)[0]["decision"]) == (ENROLLED.id, Decision.BARRED)
    verdict = live(desk, earlier.text, seen(ENROLLED)).finish()
    assert (verdict.decision, verdict.admitted, verdict.wrong_bits) == (Decision.BARRED, False, ())
    assert desk.passes.verify(issue().text, **seen(HOLDER)).matched


def test_a_bar_is_not_escaped_by_other_traits_or_by_a_second_pass(desk, issue, seen):
    first = issue()
    desk.records.bar(first.holder.id, "theft")
    assert desk.passes.verify(first.text, **seen(HOLDER)).decision is Decision.BARRED
    with pytest.raises(DuplicateError, match="has this name"):
        issue(name="visitor ONE")
    desk.enroll("face only", consent=True, face=list(seen(STRANGER, "face").values()))
    desk.records.bar("face only", "theft")
    with pytest.raises(DuplicateError, match="known only by the face"):
        issue(STRANGER, "left", "right", name="Visitor Two")


def test_the_number_alone_lets_nobody_in_and_the_record_stays_a_pass(desk, operator_desk, issue, seen):
    number = issue().holder.id
    assert refusal(operator_desk.site.sign_in, number) == Reason.PASS_NEEDED
    assert refusal(desk.verify, number, **seen(HOLDER)) == Reason.PASS_NEEDED
    samples = {trait: [sample] for trait, sample in seen(HOLDER).items()}
    for call in (lambda: desk.enroll(number, consent=True, **samples), lambda: desk.check_enrolment(number, samples)):
        with pytest.raises(EnrolmentError, match="no sample is kept"):
            call()
    for person, change in ((number, {"kind": "visitor"}), (ENROLLED.id, {"kind": "pass"})):
        with pytest.raises(InputError, match="cannot become a pass"):
            desk.records.amend(person, **change)
    with pytest.raises(InputError, match="cannot change"):
        desk.corrections.change_id(number, "1234567890")
    desk.admin.admit(number, "the badge got wet")
    assert desk.person(number).passage.on_site


def test_revoked_ended_and_erased_passes_are_refused_by_name(desk, operator_desk, issue, seen, later):
    revoked, erased, ended = (issue(until=clock.now() + timedelta(hours=1)) for _ in range(3))
    under_way = live(desk, revoked.text, seen(HOLDER))
    assert operator_desk.passes.revoke(int(revoked.holder.id), "lost").revoked
    assert refusal(under_way.finish) == Reason.PASS_REVOKED
    with pytest.raises(InputError, match="cannot be widened"):
        desk.records.amend(revoked.holder.id, access_until=clock.today() + timedelta(1))
    assert refusal(desk.passes.revoke, ENROLLED.id, "lost") == Reason.UNKNOWN_ID
    desk.erase(erased.holder.id)
    desk.records.register(erased.holder.id)

    def cause(issued):
        with pytest.raises(PassError, match=issued.holder.id) as refused:
            desk.passes.verify(issued.text, **seen(HOLDER))
        assert [refused.value.code] in [attempt["reason_codes"] for attempt in desk.attempts()]
        return refused.value.code

    later(minutes=-5)
    assert (cause(revoked), cause(erased)) == (Reason.PASS_REVOKED, Reason.PASS_ERASED)
    later(hours=2)
    assert (cause(revoked), cause(ended), desk.passes.expected()) == (Reason.PASS_REVOKED, Reason.PASS_ENDED, True)
    later(days=desk.settings.visitor_days)
    desk.site.apply_retention()
    assert (desk.find(revoked.holder.id), desk.find(ended.holder.id)) == (None, None)
    assert (cause(ended), desk.passes.expected()) == (Reason.PASS_ENDED, False)


def test_a_holder_whose_pass_has_ended_can_leave_the_roll_call(desk, issue, seen, later):
    text = issue().text
    desk.passes.verify(text, **seen(HOLDER))
    later(days=1)
    desk.site.set_up(direction="both")
    verdict = live(desk, text, seen(HOLDER)).finish()
    assert (verdict.decision, verdict.reason_codes, verdict.admitted) == (Decision.LAPSED, (Reason.PASS_ENDED,), False)
    assert desk.site.roll_call() == []


def test_a_revocation_survives_a_restore(desk, gallery, session, engines, issue, seen, tmp_path):
    revoked, kept = issue(), issue()
    desk.admin.back_up(tmp_path / "backup.db")
    desk.passes.revoke(revoked.holder.id, "lost")
    desk.admin.restore(tmp_path / "backup.db")
    assert refusal(desk.passes.verify, revoked.text, **seen(HOLDER)) == Reason.PASS_REVOKED
    desk.close()
    gallery.unlink()
    backup.restore(gallery, tmp_path / "backup.db", None, PASSPHRASE)
    with Desk(session, engines) as rebuilt:
        assert refusal(rebuilt.passes.verify, revoked.text, **seen(HOLDER)) == Reason.PASS_REVOKED
        assert rebuilt.passes.verify(kept.text, **seen(HOLDER)).matched


def test_a_changed_garbled_or_outdated_pass_is_refused_for_that_cause(desk, matcher, issue, seen, monkeypatch):
    issued, shown = issue(), seen(HOLDER)
    changed = qr.to_text(bytes([issued.badge.box[0] ^ 1]) + issued.badge.box[1:])
    assert refusal(desk.passes.verify, changed, **shown) == Reason.PASS_INVALID
    for unreadable in (issued.text.replace("A", "Q"), np.zeros((50, 50), np.uint8)):
        assert refusal(desk.passes.verify, unreadable, **shown) == "pass_unreadable"
    assert desk.passes.verify(f"]Q1{issued.text.lower()}\r\n", **shown).matched
    monkeypatch.setattr(matcher, "digest", "0" * 64)
    assert refusal(desk.passes.verify, issued.text, **shown) == Reason.PASS_OTHER_WEIGHTS
    assert desk.attempts(1)[0]["person"] == issued.holder.id


def test_no_pass_is_issued_without_its_badge_and_no_gallery_or_photograph_is_overwritten(desk, issue, drawn, tmp_path):
    desk.admin.back_up(tmp_path / "backup.png")
    (tmp_path / "folder.png").mkdir()
    photograph = tmp_path / "face.png"
    photograph.write_bytes((drawn / HOLDER.id / "face-1.png").read_bytes())
    before = (tmp_path / "backup.png").read_bytes(), photograph.read_bytes(), desk.admin.count_audit()
    for out in ("badge.jpg", "missing/badge.png", "folder.png", "backup.png", "face.png"):
        with pytest.raises(InputError):
            issue(out=tmp_path / out, face=[photograph])
    assert ((tmp_path / "backup.png").read_bytes(), photograph.read_bytes(), desk.admin.count_audit()) == before
    assert desk.count_people() == 2


def test_the_three_commands(station, gallery, drawn, tmp_path):
    def run(*arguments):
        return station("--gallery", gallery, "pass", *arguments)

    badge, folder = tmp_path / "badge.pdf", drawn / HOLDER.id
    images = [part for trait in Trait for part in (f"--{trait}", *sorted(folder.glob(f"{trait}-[123].png")))]
    assert "--consent" in run("issue", "--name", "Visitor One", *images, "--out", badge)[2]
    status, output, _ = run("issue", "--name", "Visitor One", "--consent", *images, "--out", badge, "--host", "Legal")
    assert (status, output.count("\n")) == (0, 1)
    number, holder = output.split()[2], options(drawn, HOLDER, shot=4)
    status, output, _ = run("verify", badge, *holder, "--json")
    assert (status, json.loads(output)["person"]) == (0, number)
    assert run("verify", badge, *options(drawn, STRANGER))[0] == 1
    assert run("revoke", number, "--reason", "lost")[0] == 0
    status, output, errors = run("verify", badge, *holder, "--json")
    assert (status, json.loads(output)["code"], "was revoked" in errors) == (2, "pass_revoked", True)


def test_the_libraries_for_passes_wait_until_one_is_used():
    script = "import sys, station.cli, station.desk, station.gui.window; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"matplotlib", "zxingcpp", "pypdfium2"}.intersection(loaded)
