"""Visits at cameras, the roll call, the events, and what is kept for how long."""

import json
from dataclasses import replace

import pytest
from helpers import PASSPHRASE, open_visit, options

from station.capture.cameras import DEVICE, CameraChoice
from station.capture.images import to_png
from station.capture.preferences import Preferences
from station.capture.rig import Cameras
from station.desk import Desk
from station.desk.live import next_step
from station.domain.liveness import Liveness
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import AccessError, CaptureError, EnrolmentError
from station.support import clock
from station.synthetic.people import CAST, SimulatedCamera
from station.synthetic.visitors import Act

ONE, TWO, NEW = CAST[:3]


class Scene:
    """Simulated cameras before which a drawn person does as the guidance says."""

    def __init__(self, folder, person=ONE, act=Act.LIVE, roles=("face", "iris")):
        self.person, self.act, self.eye, self.turn, self.turns = person, act, Trait.LEFT, None, set()
        self.preferences = Preferences(folder / "preferences.json")
        for role in roles:
            self.preferences.set_camera(role, CameraChoice(DEVICE, role, role))
        self.cameras = Cameras(self.preferences, self.open)
        self.cameras.on_ask.append(self.asked)

    def open(self, choice):
        face = choice.place == "face"
        return SimulatedCamera(
            lambda: (self.person, Trait.FACE if face else self.eye), lambda: self.turn, lambda: self.act
        )

    def asked(self, trait):
        self.eye, self.turn = trait if trait in (Trait.LEFT, Trait.RIGHT) else self.eye, None

    def guide(self, guidance):
        self.turn = guidance.turn
        self.turns.add(guidance.turn)

    def __call__(self, call, *given, **options):
        self.turns = set()
        with self.cameras:
            return call(*given, cameras=self.cameras, guide=self.guide, **options)

    @property
    def was_challenged(self):
        return bool(self.turns - {None})


@pytest.fixture
def scene(tmp_path, monkeypatch):
    for limit in ("desk.live.PATIENCE", "capture.feed.SILENCE", "pipeline.session.BURST_GAP"):
        monkeypatch.setattr(f"station.{limit}_SECONDS", 80)
    monkeypatch.setattr("station.desk.live.ENROLMENT_BURST", 3)
    monkeypatch.setattr("station.domain.site.OPEN_SECONDS", 300)
    return Scene(tmp_path)


def last_event(desk):
    return desk.site.events(desk.site.latest_event() - 1)[0]


def test_only_a_live_head_opens_the_door(desk, scene):
    verdict = scene(desk.verify, ONE.id)
    assert (verdict.decision, verdict.liveness, verdict.source, scene.was_challenged) == (
        "match",
        "passed",
        "camera",
        True,
    )
    assert last_event(desk).items() >= {"open": True, "person": ONE.id, "liveness": "passed", "direction": "in"}.items()

    scene.act = Act.PHOTOGRAPH
    verdict = scene(desk.verify, ONE.id)
    assert (verdict.decision, verdict.liveness, verdict.person, last_event(desk)["open"]) == (
        "not live",
        "failed",
        None,
        False,
    )
    assert desk.gallery.store.attempts.failures(desk.person(ONE.id).key).count == 1

    earlier = {
        str(trait): replace(desk.capture(trait, image), source=Source.CAMERA, liveness=Liveness.PASSED)
        for trait, image in ONE.visit(9).items()
    }
    verdict = desk.verify(ONE.id, **earlier)
    assert (verdict.matched, verdict.liveness, verdict.source, last_event(desk)["open"]) == (
        True,
        "not checked",
        "files",
        False,
    )
    assert [one["liveness"] for one in desk.attempts()] == ["not checked", "failed", "passed"]


def test_a_supervisor_spares_somebody_the_challenge(desk, operator_desk, scene):
    with pytest.raises(AccessError):
        scene(operator_desk.verify, ONE.id, without_challenge="Neck brace")
    with operator_desk.approved(operator_desk.approval("admin", PASSPHRASE)):
        verdict = scene(operator_desk.verify, ONE.id, without_challenge="Neck brace")
    assert (verdict.admitted, verdict.liveness, scene.was_challenged) == (True, "not checked", False)
    (entry,) = desk.admin.audit(search="neck BRACE")
    assert (entry["action"], entry["person"], entry["detail"]) == ("waive challenge", ONE.id, "approved by admin")


def test_an_iris_spares_the_challenge_only_if_it_is_live_and_compared(desk, scene):
    desk.admin.change("Queues", challenge="without-iris", policy="any")
    assert (scene(desk.identify).admitted, scene.was_challenged) == (True, False)
    assert desk.admin.audit(search="queues")[0]["detail"] == "challenge = without-iris (was always)"
    scene.act = Act.PHOTOGRAPH
    with scene.cameras:
        visit = desk.begin_visit(ONE.id, {}, scene.cameras)
        with pytest.raises(CaptureError) as refusal:
            while True:
                if next_step(visit).asking is not Trait.FACE:
                    visit.skip()
    assert (refusal.value.code, desk.attempts()[0]["reason_codes"]) == ("unproven", ["unproven"])
    with scene.cameras:
        eyes = {eye: ONE.photograph(eye, 9) for eye in (Trait.LEFT, Trait.RIGHT)}
        assert open_visit(desk, ONE.id, eyes, Trait).needs_challenge


def test_an_enrolment_at_a_camera_needs_a_live_head(desk, scene):
    still = replace(desk.capture("face", NEW.photograph(Trait.FACE, 1)), source=Source.CAMERA)
    with pytest.raises(EnrolmentError, match="proved to be live"):
        desk.enroll(NEW.id, consent=True, face=[still])
    scene.person = NEW
    person = scene(desk.enroll, NEW.id, consent=True, exceptions={"right": "Patch"})
    assert (person.samples, scene.was_challenged) == ({"face": 3, "left": 3}, True)


def test_the_commands_use_this_computers_cameras_and_a_recording_opens_nothing(
    desk, station, gallery, drawn, tmp_path, monkeypatch
):
    monkeypatch.setattr("station.capture.preferences.default_file", lambda: tmp_path / "preferences.json")
    monkeypatch.setenv("STATION_GALLERY", str(gallery))
    status, output, _ = station("identify", "--camera", "--json")
    assert (status, json.loads(output)["kind"], "cameras use" in output) == (2, "input", True)
    (tmp_path / "faces").mkdir()
    for shot in range(20, 24):
        (tmp_path / "faces" / f"{shot}.png").write_bytes(to_png(ONE.photograph(Trait.FACE, shot)))
    assert station("cameras", "use", "face", tmp_path / "faces")[0] == 0
    status, output, said = station(
        "verify", ONE.id, "--camera", *options(drawn, ONE, "left", "right", shot=4), "--json"
    )
    assert (status, json.loads(output)["source"], "Face: " in said) == (0, "files+recording", True)
    lines = [json.loads(line) for line in station("events", "--since", 5, "--json")[1].splitlines()]
    assert [(one["kind"], one["admitted"]) for one in lines] == [("change camera", False), ("verify", False)]


def test_the_roll_call_follows_each_desks_direction(desk, session, engines, later, station, gallery):
    own = {str(trait): desk.capture(trait, image) for trait, image in ONE.visit(9).items()}
    with Desk(replace(session, desk="Back door"), engines) as back:
        back.site.set_up(direction="out")
        desk.verify(ONE.id, **own)
        desk.admin.admit(TWO.id, "Known to the porter")
        assert "On site: 2." in station("--gallery", gallery, "roll-call")[1]
        desk.records.bar(ONE.id, "Dismissed at noon")
        assert back.verify(ONE.id, **own).direction == "out"
        assert back.attempts()[0]["desk"] == "Back door"
    assert not desk.site.sign_out(TWO.id).passage.on_site
    assert desk.site.roll_call() == []
    desk.records.unbar(ONE.id)
    desk.site.set_up(direction="both")
    passed = []
    for seconds in (120, 5, 120):
        later(seconds=seconds)
        passed.append(desk.verify(ONE.id, **own).direction)
    assert passed == ["in", "in", "out"]


def test_an_event_opens_only_its_own_desks_door_and_only_at_once(desk, session, engines, later, monkeypatch):
    frozen = clock.now()
    monkeypatch.setattr(clock, "now", lambda: frozen)
    told = []
    desk.gallery.on_event.append(told.append)
    with pytest.raises(ZeroDivisionError), desk.gallery.transaction():
        desk.admin.admit(ONE.id, "Never committed")
        _ = 1 / 0
    desk.admin.admit(ONE.id, "Known to the porter")
    assert ([one.number for one in told], last_event(desk)["open"]) == ([desk.site.latest_event()], True)
    with Desk(replace(session, desk="Back door"), engines) as back:
        assert not last_event(back)["open"]
    later(seconds=6)
    assert (last_event(desk)["open"], last_event(desk)["admitted"]) == (False, True)
    desk.erase(ONE.id)
    assert ONE.id not in json.dumps(desk.site.events())


def test_attempts_and_events_are_kept_for_their_time(desk, later):
    desk.admin.admit(ONE.id, "Last year")
    later(days=364)
    desk.admin.admit(TWO.id, "Yesterday")
    later(days=2)
    desk.site.apply_retention()
    assert [one["person"] for one in desk.attempts()] == [TWO.id]
    assert [one["kind"] for one in desk.site.events()] == ["admit by hand", "drop old attempts"]


def test_a_run_of_sign_ins_is_logged_once_and_the_log_is_exported(desk, gallery, engines, later, tmp_path):
    for minutes in (20, 1, 20):
        later(minutes=minutes)
        Desk.open(gallery, engines, passphrase=PASSPHRASE).close()
    assert desk.admin.export_audit(tmp_path / "audit.csv", "sign in") == 2
    assert "admin,sign in,,Front desk" in (tmp_path / "audit.csv").read_text(encoding="utf-8-sig")
