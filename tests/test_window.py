import threading
import time

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLabel

from station.capture.cameras import Feed, VideoCamera
from station.desk import Desk
from station.errors import CaptureError
from station.gui.demo_window import DemoWindow
from station.synthetic.people import CAST
from station.traits import Trait


class Operator:
    def __init__(self, qtbot, window, monkeypatch):
        self.qtbot, self.window, self.monkeypatch = qtbot, window, monkeypatch
        self.wait()

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.window.worker.busy, timeout=60_000)

    def press(self, button):
        assert button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.wait()

    def capture(self, person):
        self.window.visitor.setCurrentIndex(CAST.index(person))
        for panel in self.window.panels.values():
            self.press(panel.capture_button)

    def open(self, trait, *paths):
        self.monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(one) for one in paths], ""))
        self.monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(paths[0]), ""))
        self.press(self.window.panels[trait].open_button)

    def verify(self, person_id):
        self.window.verify_form.person.clearEditText()
        self.qtbot.keyClicks(self.window.verify_form.person.lineEdit(), person_id)
        self.press(self.window.verify_form.verify_button)
        return self.headline

    @property
    def headline(self):
        return self.window.outcome.headline.text()


@pytest.fixture
def operator(qtbot, gallery, monkeypatch):
    window = DemoWindow(lambda progress: Desk.open(gallery, progress=progress), CAST)
    qtbot.addWidget(window)
    window.show()
    yield Operator(qtbot, window, monkeypatch)
    window.close()


def test_an_enrolment_a_match_and_a_non_match_from_cameras(operator, qtbot, desk):
    window, form = operator.window, operator.window.enroll_form
    window.tabs.setCurrentWidget(form)
    qtbot.keyClicks(form.person, "new")
    qtbot.keyClicks(form.name, "<b>x</b>")
    operator.capture(CAST[5])
    operator.capture(CAST[5])
    assert all(panel.picture.image and panel.live.image for panel in window.panels.values())
    assert window.panels[Trait.LEFT].strip.image.size().toTuple() == (512, 64)

    operator.press(form.enroll_button)
    assert (operator.headline, form.person.text(), len(desk.people())) == ("Refused", "new", 2)
    form.consent.click()
    operator.press(form.enroll_button)
    assert (operator.headline, form.consent.isChecked()) == ("✓ Enrolled", False)
    assert desk.gallery.person("new").samples == dict.fromkeys(Trait, 2)

    window.tabs.setCurrentWidget(window.verify_form)
    assert window.verify_form.person.findText("new") >= 0
    operator.capture(CAST[5])
    assert operator.verify("new") == "✓ Match"
    (shown,) = (label for label in window.findChildren(QLabel) if "<b>x</b>" in label.text())
    assert shown.textFormat() == Qt.TextFormat.PlainText
    assert window.outcome.gauge.verdict.distance == desk.attempts()[0]["distance"]
    assert len(window.roc.getPlotItem().listDataItems()) == 4

    operator.capture(CAST[6])
    assert operator.headline == "Ready"
    assert operator.verify("new") == "✕ No match"
    assert [(one["decision"], one["source"]) for one in desk.attempts()] == [
        ("no match", "camera"),
        ("match", "camera"),
    ]


def test_enrolment_and_identification_from_files_off_the_gui_thread(operator, drawn, monkeypatch, desk):
    threads, capture = set(), Desk.capture
    monkeypatch.setattr(Desk, "capture", lambda *given: threads.add(threading.current_thread()) or capture(*given))
    window, folder = operator.window, drawn / "drawn-03"
    window.tabs.setCurrentWidget(window.enroll_form)
    window.enroll_form.person.setText("third")
    window.enroll_form.consent.click()
    operator.open(Trait.LEFT, folder / "left-1.png", folder / "face-1.png", folder / "left-2.png")
    assert "Could not capture" in window.panels[Trait.LEFT].status.text()
    operator.press(window.enroll_form.enroll_button)
    assert desk.gallery.person("third").samples == {Trait.LEFT: 2}

    window.tabs.setCurrentWidget(window.verify_form)
    operator.open(Trait.LEFT, folder / "left-3.png")
    operator.press(window.verify_form.identify_button)
    assert (operator.headline, window.outcome.detail.text().split()[0]) == ("✓ Match", "third")
    assert threading.main_thread() not in threads


def test_a_visitors_samples_never_serve_the_next(operator, drawn):
    operator.capture(CAST[0])
    assert operator.verify("drawn-01") == "✓ Match"
    assert operator.verify("drawn-01") == "Refused"

    operator.open(Trait.LEFT, drawn / "drawn-01" / "left-4.png")
    operator.open(Trait.LEFT, drawn / "manifest.csv")
    assert operator.verify("drawn-01") == "Refused"

    operator.capture(CAST[0])
    operator.press(operator.window.clear_button)
    assert operator.verify("drawn-01") == "Refused"


def test_closing_in_mid_job_joins_the_threads(operator):
    for panel in operator.window.panels.values():
        panel.capture_button.click()
    operator.window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith(("desk", "camera"))]


def test_a_camera_that_repeats_its_last_frame_gives_no_sample():
    class Unplugged:
        closed = False

        def read(self):
            time.sleep(0.01)
            return np.full((4, 4), 7, np.uint8)

        def close(self):
            self.closed = True

    camera = Unplugged()
    feed = Feed(lambda: camera)
    with pytest.raises(CaptureError, match="no new picture"):
        feed.fresh(timeout=0.3)
    feed.stop()
    assert camera.closed


def test_a_video_plays_in_rgb_and_its_end_is_a_fault(tmp_path):
    writer = cv2.VideoWriter(path := str(tmp_path / "red.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 100, (64, 48))
    writer.write(np.full((48, 64, 3), (0, 0, 250), np.uint8))
    writer.release()
    assert VideoCamera(path).read()[0, 0].argmax() == 0

    feed = Feed(lambda: VideoCamera(path))
    with pytest.raises(CaptureError, match="has stopped"):
        feed.fresh(timeout=30)
    feed.stop()
