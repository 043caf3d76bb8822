"""Drives the real window by mouse and keyboard, in front of cameras that a test can script."""

import time
from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit

from station.capture.cameras import DEVICE, CameraChoice
from station.capture.preferences import Preferences
from station.desk import Entrance
from station.domain.traits import Trait
from station.gui.pages.enroll import REVIEW
from station.gui.window import Window
from station.pipeline.liveness.challenge import Round
from station.synthetic.people import CAST
from station.synthetic.visitors import Act, Visitor

PATIENCE = 90_000


class Stage:
    """Who stands before the cameras. `script` can replace any frame, or raise.

    With an `act`, the face moves, and answers a challenge's turns in that way. With no `person`, the room is empty.
    """

    def __init__(self):
        self.act, self.turn, self._visitor = None, None, lru_cache(2)(Visitor.drawn)
        self.person, self.eye, self.follows = CAST[0], Trait.LEFT, True
        self.script = lambda place, frame: frame
        self.open_cameras, self._poses, self._noise = 0, {}, np.random.default_rng(0)

    def guided(self, guidance, *_):
        self.turn = guidance.turn

    def asked(self, trait):
        self.turn = None
        if self.follows and trait in (Trait.LEFT, Trait.RIGHT):
            self.eye = trait

    def frame(self, place):
        if self.person is None:
            return self._noise.integers(118, 122, (360, 480, 3), np.uint8)
        if self.act and place == "face":
            visitor, now = self._visitor(self.person.number, self.act), time.monotonic()
            visitor.notice(self.turn, now)
            return visitor.picture(now)
        key = self.person, Trait.FACE if place == "face" else self.eye
        if key not in self._poses:
            self._poses[key] = key[0].photograph(key[1], 30)
        frame = self._poses[key].copy()
        frame[100:300:4, 200:400:4] ^= self._noise.integers(0, 2, frame[100:300:4, 200:400:4].shape, np.uint8)
        return frame

    def __call__(self, choice):
        return StageCamera(self, choice.place)


class StageCamera:
    def __init__(self, stage, place):
        self.stage, self.place = stage, place
        stage.open_cameras += 1

    def read(self):
        time.sleep(0.03)
        return self.stage.script(self.place, self.stage.frame(self.place))

    def close(self):
        self.stage.open_cameras -= 1


class Driver:
    def __init__(self, qtbot, monkeypatch, gallery, engines, cameras=("face", "iris")):
        self.qtbot, self.monkeypatch, self.stage = qtbot, monkeypatch, Stage()
        self.preferences = Preferences(gallery.parent.parent / "preferences.json")
        for role in cameras:
            self.preferences.set_camera(role, CameraChoice(DEVICE, role, f"{role} camera"))
        self.window = Window(Entrance(gallery), engines, self.preferences, opener=self.stage)
        self.shell, self.gate = self.window.shell, self.window.gate
        self.shell.cameras.on_ask.append(self.stage.asked)
        self.window.resize(1366, 700)
        self.window.show()
        self.pages = self.window.workspace
        self.pages.verify.runner.guided.connect(self.stage.guided)
        self.pages.enroll.capture.sampler.guided.connect(self.stage.guided)

    def challenge(self, desk, act=Act.LIVE):
        """Turn the challenge on, with the people on the stage following it, and time enough on a loaded machine."""
        for gap in ("GAP", "ASIDE_GAP"):
            self.monkeypatch.setattr(f"station.pipeline.liveness.proof.{gap}_SECONDS", 5)
        if act is Act.LIVE:
            self.monkeypatch.setattr("station.pipeline.liveness.challenge.ROUNDS", (Round((0.1, 0.1, 0.1), 30),) * 3)
        self.monkeypatch.setattr("station.pipeline.liveness.challenge.ANSWER_SECONDS", 30 if act is Act.LIVE else 1)
        self.stage.act = act
        desk.admin.change(challenge="always")
        self.until(lambda: self.shell.state.settings.challenge == "always")

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.until(lambda: not any(worker.busy for worker in (self.shell.front, self.shell.back, self.shell.sign_in)))

    def enter(self, session):
        self.window.enter(session)
        self.until(lambda: self.window.is_ready)
        return self

    def press(self, button, settle=True):
        assert (button.isVisible(), button.isEnabled()) == (True, True), button.text()
        button.click()
        if settle:
            self.settle()

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        """To whatever has the focus, as from a keyboard."""
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        self.qtbot.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def type(self, field, text):
        field.selectAll()
        self.qtbot.keyClicks(field, text)

    def open(self, page):
        self.qtbot.mouseClick(self.pages.buttons[page], Qt.MouseButton.LeftButton)
        self.settle()
        return page

    def choose(self, box, value):
        box.setCurrentIndex(place := value if isinstance(value, int) else box.findData(value))
        box.activated.emit(place)

    def will_pick(self, *paths):
        names = [str(path) for path in paths]
        self.monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: (names, ""))
        self.monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_, **__: names[0])
        for dialog in ("getOpenFileName", "getSaveFileName"):
            self.monkeypatch.setattr(QFileDialog, dialog, lambda *_, **__: (names[0], ""))

    @property
    def dialog(self):
        return next((one for one in self.window.findChildren(QDialog) if one.isVisible()), None)

    def answer(self, *texts):
        """Type into a dialog's text fields in turn, and confirm."""
        dialog = self.dialog
        for field, text in zip((one for one in dialog.fields.values() if type(one) is QLineEdit), texts, strict=True):
            self.type(field, text)
        self.press(dialog.confirm_button)

    def approve(self, account, passphrase, *texts):
        """As `answer`, with a supervisor at the operator's side."""
        self.type(self.dialog.supervisor, account)
        self.type(self.dialog.supervisor_passphrase, passphrase)
        self.answer(*texts)

    def begin_visit(self, person_id):
        """As a badge scanner does."""
        self.qtbot.keyClicks(self.pages.verify.claim, person_id)
        self.qtbot.keyClick(self.pages.verify.claim, Qt.Key.Key_Return)

    def verdict(self):
        self.until(lambda: self.pages.verify.banner.tone)
        self.settle()
        return self.pages.verify.banner.text

    def visit(self, person_id, person):
        self.stage.person = person
        self.begin_visit(person_id)
        return self.verdict()

    def begin_enrolment(self, person_id, name=""):
        page = self.open(self.pages.enroll)
        self.type(page.person, person_id)
        self.type(page.name, name)
        self.press(page.consent)
        self.press(page.next_button, settle=False)
        self.until(lambda: page.step)
        return page

    def review(self):
        self.until(lambda: self.pages.enroll.step == REVIEW)
        self.settle()
        return self.pages.enroll.review.notice.text()

    def close(self):
        self.window.close()
        self.window.deleteLater()
