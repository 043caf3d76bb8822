"""Choosing and approving devices, by command and in the window, and visits at them."""

import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest
from mock_devices import PASSWORD, USER, MjpegHandler, MockScanner, ScannerHandler, Signer, jpeg, serving

from station.capture import devices, preferences, stills, watched
from station.capture.cameras import open_camera
from station.capture.images import to_png
from station.capture.mosip import service
from station.capture.network.address import Address
from station.desk import doctor
from station.domain.traits import Trait
from station.errors import AccessError, CaptureError, InputError
from station.synthetic.people import CAST

ONE, _, NEW = CAST[:3]


@pytest.fixture(autouse=True)
def mock(monkeypatch, tmp_path):
    """Discovery is only ever pointed at this mock's port."""
    monkeypatch.setattr(preferences, "default_file", lambda: tmp_path / "commands.json")
    monkeypatch.setattr(devices, "list_devices", list)
    monkeypatch.setattr(watched, "SETTLING_SECONDS", 0.05)
    for name in ("CHECK_SECONDS", "RETRY_SECONDS", "PAUSE_SECONDS"):
        monkeypatch.setattr(stills, name, 0.1)
    shots = itertools.count(30)
    with serving(ScannerHandler, MockScanner(lambda trait: ONE.photograph(trait, next(shots)))) as device:
        monkeypatch.setattr(service, "PORTS", [device.port])
        yield device


def audited(desk):
    return [(entry["action"], entry["detail"]) for entry in desk.admin.audit()]


def test_only_an_administrator_approves_and_a_new_key_replaces_the_old(desk, operator_desk, mock):
    scanners, theirs, first = desk.scanners, operator_desk.scanners, mock.signer.fingerprint
    with pytest.raises(AccessError):
        theirs.approve(first)
    scanners.approve(bytes.fromhex(first).hex(":").upper())
    with pytest.raises(AccessError):
        theirs.revoke(first)
    assert theirs.approved() == {first}

    mock.signer = Signer()
    assert [one.state for one in theirs.find()] == ["not approved", "approved, not connected"]
    scanners.approve(second := mock.signer.fingerprint)
    assert theirs.approved() == {second}
    scanners.revoke(second)
    assert theirs.approved() == set()
    changes = [(action, detail[-64:]) for action, detail in audited(desk) if "scanner" in action]
    assert sorted(changes) == sorted(itertools.product(["approve scanner", "revoke scanner"], [first, second]))


def test_only_a_connected_scanners_certificate_can_be_approved(desk, mock):
    mock.registered, scanners = False, desk.scanners
    assert [one.state for one in scanners.find()] == ["not registered"]
    for fingerprint in ("", mock.signer.fingerprint):
        for change in (scanners.approve, scanners.revoke):
            with pytest.raises(InputError):
                change(fingerprint)


def test_a_scanner_is_found_approved_and_chosen_by_command(station, gallery, mock):
    def cameras(*arguments):
        return station("--gallery", gallery, "cameras", *arguments)

    assert f"fingerprint: {mock.signer.fingerprint}" in cameras("scanners")[1]
    assert cameras("approve", mock.signer.fingerprint)[1] == "Mock M SN1 is approved.\n"
    (found,) = json.loads(cameras("scanners", "--json")[1])
    assert found["state"] == "approved"
    assert "does not capture the face" in cameras("use", "face", found["id"])[2]
    assert cameras("use", "iris", found["id"])[1] == "The iris camera is Mock M SN1.\n"
    assert cameras("revoke", found["fingerprint"])[0] == 0
    assert "state: not approved" in cameras("scanners")[1]


def test_an_address_and_a_folder_are_chosen_by_command_and_no_password_shows(
    station, gallery, desk, tmp_path, monkeypatch
):
    monkeypatch.setenv("STATION_CAMERA_PASSWORD", "hidden-word")
    results = [
        station("--gallery", gallery, "cameras", *arguments)
        for arguments in (
            ("use", "face", "me:hidden@camera.invalid/1"),
            ("use", "iris", tmp_path / "gone", "--watch"),
            ("use", "face", "rtsp://me:hidden@camera.invalid/1"),
            ("use", "face", "rtsp://camera.invalid/1?key=hidden", "--user", "me"),
            ("use", "iris", tmp_path, "--watch"),
            ("--json",),
        )
    ]
    assert [status == 0 for status, *_ in results] == [False, False, True, True, True, True]
    listed = [(one["id"], one["kind"], one["used for"]) for one in json.loads(results[-1][1])]
    assert listed == [("rtsp://camera.invalid", "network", "face"), (str(tmp_path), "watched", "iris")]
    assert Address.parse(preferences.Preferences().camera("face").secret).password == "hidden-word"
    assert [action for action, _ in audited(desk)].count("change camera") == 3
    assert "hidden" not in str([results, audited(desk)])


def test_someone_is_enrolled_and_verified_at_an_approved_scanner(desk, mock):
    shots = itertools.count(1)
    mock.picture = lambda trait: NEW.photograph(trait, next(shots))
    choice = desk.scanners.approve(mock.signer.fingerprint).choice
    with desk.cameras() as cameras:
        cameras.choose("iris", choice)
        person = desk.enroll("new", consent=True, face=[NEW.photograph(Trait.FACE, 9)], cameras=cameras)
        assert len(desk.gallery.people.samples(person.key)) == 1 + 3 + 3
        assert desk.verify("new", face=NEW.photograph(Trait.FACE, 8), cameras=cameras).decision == "match"


def test_one_file_for_each_trait_makes_a_visit_at_a_watched_folder(desk, tmp_path):
    def save(trait):
        if trait:
            (folder / f"{trait}.png").write_bytes(to_png(ONE.photograph(trait, 30)))

    (folder := tmp_path / "scans").mkdir()
    with desk.cameras() as cameras:
        for role in ("face", "iris"):
            cameras.choose(role, cameras.named(str(folder), watch=True))
        cameras.on_ask.append(save)
        assert (desk.verify(ONE.id, cameras=cameras).decision, desk.attempts()[0]["source"]) == ("match", "files")


def test_the_doctor_checks_the_back_end(monkeypatch):
    monkeypatch.setattr("cv2.videoio_registry.getCameraBackends", list)
    with pytest.raises(CaptureError, match="no camera can open"):
        doctor._cameras()


def pick(driver, panel, entry):
    driver.choose(panel.source, panel.source.findText(entry))
    driver.settle()


def test_a_scanner_is_approved_tried_and_revoked_in_the_window(no_cameras, desk, mock):
    driver, panel = no_cameras, no_cameras.open(no_cameras.pages.cameras).iris
    pick(driver, panel, "A MOSIP scanner…")
    dialog = driver.dialog
    assert (dialog.state.text(), dialog.use_button.isEnabled()) == ("Not approved", False)
    assert dialog.fingerprint.text().replace(" ", "") == mock.signer.fingerprint
    driver.press(dialog.approve_button)
    driver.press(dialog.use_button)
    driver.until(lambda: panel.view.frame)
    assert (panel.source.currentText(), mock.requests) == ("Mock M SN1", [])

    driver.press(panel.try_button)
    driver.until(lambda: panel.view.frame and panel.view.frame.shows is Trait.LEFT)
    driver.open(driver.pages.people)
    assert driver.shell.cameras.frames(Trait.LEFT).peek() is None

    desk.scanners.revoke(mock.signer.fingerprint)
    driver.open(driver.pages.cameras)
    driver.until(lambda: "not approved" in panel.view.message)


def test_an_operator_sees_a_scanner_but_is_not_offered_its_approval(make_driver, operator_desk):
    driver = make_driver(cameras=()).enter(operator_desk.gallery.session)
    pick(driver, driver.open(driver.pages.cameras).iris, "A MOSIP scanner…")
    assert (driver.dialog.state.text(), driver.dialog.approve_button.isVisible()) == ("Not approved", False)


def test_a_network_camera_and_a_watched_folder_are_chosen_in_the_window(no_cameras, desk, tmp_path):
    driver, page = no_cameras, no_cameras.open(no_cameras.pages.cameras)
    driver.shell.cameras._opener = open_camera
    pictures = itertools.cycle(jpeg(np.full((48, 64), level, np.uint8)) for level in range(150, 250))
    with serving(MjpegHandler, SimpleNamespace(scheme="Basic", pictures=pictures)) as camera:
        pick(driver, page.face, "A network camera…")
        address, user, password = driver.dialog.fields.values()
        for field, text in ((address, f"127.0.0.1:{camera.port}/video"), (user, USER), (password, PASSWORD)):
            field.setText(text)
        driver.press(driver.dialog.confirm_button)
        assert "no camera address" in driver.dialog.notice.text()
        address.setText(f"http://{address.text()}")
        driver.press(driver.dialog.confirm_button)
        driver.until(lambda: page.face.view.frame)
        assert page.face.source.currentText() == f"http://127.0.0.1:{camera.port}"

    (folder := tmp_path / "scans").mkdir()
    driver.will_pick(folder)
    pick(driver, page.iris, "A watched folder…")
    driver.press(page.iris.try_button)
    (folder / "eye.png").write_bytes(to_png(np.zeros((30, 40), np.uint8)))
    driver.until(lambda: page.iris.status.text() == "40 × 30, captured")
    assert [action for action, _ in audited(desk)].count("change camera") == 2
