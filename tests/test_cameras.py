"""Cameras and their faults. Each fault gives a message, and keeps the form as it was typed."""

import itertools
import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import Qt

from station.capture import devices, feed
from station.capture.cameras import DEVICE, FolderCamera, VideoCamera, open_camera
from station.capture.feed import Frame
from station.capture.preferences import Preferences
from station.domain.sources import Source
from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.session import CaptureSession, best_of
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]
FACE, EYE = (ONE.photograph(trait, 9) for trait in (Trait.FACE, Trait.LEFT))


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(feed, "RETRY_SECONDS", 0.05)


@pytest.mark.parametrize("buffers", [1, 4])
def test_an_unplugged_cameras_last_frames_never_verify_the_previous_visitor(driver, desk, monkeypatch, buffers):
    page, delivered, replays = driver.pages.verify, [], itertools.count()
    desk.admin.change(policy="any")
    driver.shell.cameras.choose("iris", None)
    driver.stage.script = lambda _, frame: delivered.append(frame) or frame
    assert driver.visit(ONE.id, ONE) == "Match"

    monkeypatch.setattr(feed, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr("station.desk.live.PATIENCE_SECONDS", 2)
    count = len(delivered)
    driver.until(lambda: len(delivered) > count + 2)
    driver.stage.script = lambda *_: delivered[-1 - next(replays) % buffers]
    assert driver.visit(ONE.id, TWO) == "Could not capture"
    driver.until(lambda: "no new picture" in page.live.message)
    assert (page.claim.text(), page.live.frame, desk.attempts()[0]["decision"]) == (ONE.id, None, "refused")

    monkeypatch.setattr("station.desk.live.PATIENCE_SECONDS", 80)
    driver.stage.script = lambda _, frame: frame
    assert driver.visit(ONE.id, TWO) == "No match"


@pytest.fixture
def ports(monkeypatch):
    """A simulated bus and driver, behind the station's own way of opening a device."""
    bus = SimpleNamespace(index=0, state="working", opened=[], set=[], held=0, unhang=threading.Event())

    class Capture:
        def __init__(self, index, _backend):
            assert threading.current_thread() is not threading.main_thread()
            bus.opened.append(index)
            if bus.state == "hanging":
                bus.unhang.wait()
            self.index, self.open = index, bus.state == "working"
            bus.held += self.open

        def isOpened(self):
            return self.open

        def set(self, *setting):
            bus.set.append(setting)

        def get(self, _setting):
            return 0

        def read(self):
            time.sleep(0.03)
            noise = np.random.default_rng().integers(0, 2, FACE.shape, np.uint8)
            return self.index == bus.index and bus.state == "working", FACE[..., ::-1] ^ noise

        def release(self):
            bus.held -= self.open

    def listed():
        return [] if bus.state == "unplugged" else [devices.VideoDevice("usb-serial-7", "Desk camera", bus.index)]

    bus.install = lambda: monkeypatch.setattr(devices, "list_devices", listed)
    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(devices, "BACKEND", cv2.CAP_V4L2)
    monkeypatch.setattr(devices, "require_backend", lambda: None)
    monkeypatch.setattr(devices, "withheld_permission", lambda _: None)
    yield bus
    bus.unhang.set()


@pytest.fixture
def plugged(ports, no_cameras):
    ports.install()
    no_cameras.shell.cameras._opener = open_camera
    panel = no_cameras.open(no_cameras.pages.cameras).face
    no_cameras.choose(panel.source, panel.source.findText("Desk camera"))
    no_cameras.until(lambda: panel.view.frame)
    return no_cameras


def test_a_camera_is_chosen_by_name_set_up_and_remembered_by_its_id(plugged, ports, tmp_path):
    panel = plugged.pages.cameras.face
    for box, value in ((panel.resolution, "1920×1080"), (panel.pixel_format, "YUYV"), (panel.rotation, 1)):
        plugged.choose(box, value)
    plugged.until(lambda: panel.view.frame and panel.view.frame.pixels.shape[:2] == FACE.shape[1::-1])
    assert np.abs(panel.view.frame.pixels - np.rot90(FACE, -1).astype(int)).max() <= 1
    assert [value for _, value in ports.set[-3:]] == [cv2.VideoWriter.fourcc(*"YUYV"), 1920, 1080]

    before, opened = panel.view.grab().toImage(), len(ports.opened)
    plugged.press(panel.mirrored)
    assert (panel.view.grab().toImage() != before, len(ports.opened)) == (True, opened)
    kept = Preferences(tmp_path / "preferences.json").camera("face")
    assert (kept.kind, kept.place, kept.rotation, kept.mirrored) == (DEVICE, "usb-serial-7", 90, False)


@pytest.mark.parametrize(
    ("state", "message"), [("busy", "is busy"), ("hanging", "does not answer"), ("unplugged", "not connected")]
)
def test_a_faulty_camera_gives_a_message_and_is_found_again_under_another_index(
    plugged, ports, monkeypatch, state, message
):
    monkeypatch.setattr(feed, "OPENING_SECONDS", 1)
    ports.state = state
    page = plugged.begin_enrolment("typed id", "Typed name")
    plugged.until(lambda: message in page.capture.live.message)
    assert (page.person.text(), page.name.text(), page.consent.isChecked()) == ("typed id", "Typed name", True)

    ports.index, ports.state = 5, "working"
    plugged.until(lambda: page.draft.samples[Trait.FACE])
    assert ports.opened[-1] == 5
    ports.unhang.set()
    plugged.window.close()
    assert ports.held == 0


def test_an_emitter_that_lights_every_other_frame_and_a_face_on_black(driver, desk):
    counters, shown = {"face": itertools.count(), "iris": itertools.count()}, []
    spot = cv2.GaussianBlur(
        cv2.ellipse(np.zeros(FACE.shape[:2], np.float32), (240, 180), (110, 150), 0, 0, 360, 1, -1), (0, 0), 8
    )

    def script(place, frame):
        lit = (frame * spot[..., None]).astype(np.uint8) if place == "face" else frame
        return lit // 12 if next(counters[place]) % 2 else lit

    driver.stage.script = script
    driver.until(lambda: all(next(counter) > 12 and next(counter) for counter in counters.values()))
    driver.pages.verify.runner.guided.connect(lambda look: shown.append(look.instruction))
    assert driver.visit(ONE.id, ONE) == "Match"
    assert set(shown) <= {None, "Now the right eye"}


@pytest.mark.parametrize("layout", ["side by side", "one at the edge"])
def test_two_faces_of_like_size_are_asked_about_and_never_compared(driver, desk, monkeypatch, layout):
    other, page = TWO.photograph(Trait.FACE, 9)[:, 100:-100], driver.pages.verify
    padding = [np.full_like(other, 120)] * (layout != "side by side")
    driver.stage.script = lambda _, frame: (
        np.hstack([*padding, frame[:360, 100:380], other]) if frame.ndim == 3 else frame
    )
    driver.until(lambda: page.live.frame and page.live.frame.pixels.shape[1] > 500)
    driver.begin_visit(ONE.id)
    driver.until(lambda: page.live.instruction == "One person at a time")
    driver.qtbot.wait(600)
    assert (page.result.trace.readings, page.claim.text(), page.live.trait) == ([], ONE.id, Trait.FACE)
    driver.stage.script = lambda _, frame: frame
    assert driver.verdict() == "Match"


def test_closing_in_mid_job_joins_the_threads_and_releases_the_cameras(driver, desk, drawn):
    driver.will_pick(drawn / "manifest.csv")
    driver.choose(driver.open(driver.pages.thresholds).source, "manifest")
    driver.pages.open(driver.pages.verify)
    driver.begin_visit(ONE.id)
    driver.until(lambda: driver.pages.verify.result.trace.readings)
    driver.window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith(("desk", "camera"))]
    assert (driver.stage.open_cameras, desk.attempts()[0]["decision"]) == (0, "abandoned")


def test_a_video_and_a_folder_stand_in_and_are_logged_as_recordings(no_cameras, desk, tmp_path):
    driver, frames = no_cameras, [NEW.photograph(Trait.FACE, shot) for shot in range(1, 5)]
    writer = cv2.VideoWriter(str(tmp_path / "face.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, frames[0].shape[1::-1])
    (tmp_path / "eyes").mkdir()
    for shot, frame in enumerate(frames):
        writer.write(frame[..., ::-1].copy())
        PIL.Image.fromarray(NEW.photograph(Trait.LEFT, shot)).save(tmp_path / "eyes" / f"{shot}.png")
    writer.release()
    assert np.abs(VideoCamera(tmp_path / "face.avi").read() - frames[0].astype(int)).mean() < 5
    desk.enroll("new", consent=True, face=[NEW.photograph(Trait.FACE, 9)], left=[NEW.photograph(Trait.LEFT, 9)])

    driver.shell.cameras._opener = open_camera
    page = driver.open(driver.pages.cameras)
    for panel, offer, name in ((page.face, "A video file…", "face.avi"), (page.iris, "A folder of images…", "eyes")):
        driver.will_pick(tmp_path / name)
        driver.choose(panel.source, panel.source.findText(offer))
    driver.open(driver.pages.verify).claim.setText("new")
    driver.key(Qt.Key.Key_Return)
    assert (driver.verdict(), desk.attempts()[0]["source"]) == ("Match", "recording")


def test_a_stand_in_that_is_none_is_refused(tmp_path):
    (tmp_path / "notes.avi").write_text("not a video")
    for opening in (
        lambda: VideoCamera(tmp_path / "notes.avi").read(),
        lambda: VideoCamera(tmp_path / "gone"),
        lambda: FolderCamera(tmp_path),
    ):
        with pytest.raises(CaptureError):
            opening()


def shrunk(image, factor):
    small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(small, 40, 40, 40, 40, cv2.BORDER_REPLICATE)


def lidded(eye):
    covered = eye.copy()
    covered[:270] = np.vstack([eye[:1].repeat(120, axis=0), eye[:150]])
    return covered


@pytest.mark.parametrize(
    ("trait", "frame", "instruction"),
    [
        (Trait.FACE, FACE, None),
        (Trait.FACE, FACE // 30, "Too dark: add light"),
        (Trait.FACE, shrunk(FACE, 0.28), "Come closer"),
        (Trait.FACE, np.full_like(FACE, 128), "Look at the camera"),
        (Trait.LEFT, EYE, None),
        (Trait.LEFT, cv2.GaussianBlur(EYE, (0, 0), 7), "Hold still"),
        (Trait.LEFT, shrunk(EYE, 0.33), "Come closer"),
        (Trait.LEFT, lidded(EYE), "Open your eyes wider"),
    ],
)
def test_a_frame_gets_one_plain_instruction(desk, trait, frame, instruction):
    session = CaptureSession(desk.engine.encoder, desk.engine.checks)
    session.want({trait: 1}, 1, {})
    guidance = session.offer(Frame(frame, 1, 0, Source.CAMERA))
    assert (guidance.instruction, bool(guidance.captured)) == (instruction, instruction is None)
    assert instruction or len(guidance.marks.points) == 5 or len(guidance.marks.lines) >= 3


def test_a_burst_keeps_its_sharpest_frames_once_each(desk):
    samples = [
        desk.engine.encoder.read(Trait.LEFT, cv2.GaussianBlur(EYE, (0, 0), blur)) for blur in (2.5, 0.5, 0.5, 3, 1.5)
    ]
    assert [one.origin for one in best_of(samples, 2)] == [samples[2].origin, samples[4].origin]
