"""Makes the manual's pictures of the window. The people are drawn, and the cameras are simulated."""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import PIL.ImageQt
from PySide6.QtWidgets import QApplication

from station.capture.cameras import DRAWN, CameraChoice
from station.capture.preferences import Preferences
from station.desk import Desk, Engines, Entrance
from station.domain.traits import Trait
from station.errors import CaptureError
from station.gui import launch, theme
from station.gui.demo.script import enroll_drawn
from station.gui.pages.enroll import REVIEW
from station.gui.window import Window
from station.synthetic.people import CAST, ENROLLED, SHOTS, SimulatedCamera

SIZE, VISITOR_SIZE = (1366, 768), (800, 600)
MOST_BYTES = 60_000
PATIENCE_SECONDS = 120
PASSPHRASE = "drawn people only"
DEPARTMENTS = ("Stores", "Accounts", "Workshop", "Stores", "Reception")


class Scene:
    """Who stands before the cameras. They show the eye, and make the turn, that the station asks for."""

    def __init__(self):
        self.person, self.eye, self.turn = CAST[0], Trait.LEFT, None

    def open(self, camera):
        is_face = camera.place == "face"
        return SimulatedCamera(lambda: (self.person, Trait.FACE if is_face else self.eye), lambda: self.turn)

    def asked(self, trait):
        self.turn = None
        if trait in (Trait.LEFT, Trait.RIGHT):
            self.eye = trait

    def guided(self, guidance):
        self.turn = guidance.turn


def until(condition):
    end = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError("The window did not get there. Try again on a computer that is less busy.")
        QApplication.processEvents()
        time.sleep(0.005)


def settle(window, seconds=1.0):
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end and not (window.shell.front.busy or window.shell.back.busy))


def save(widget, path):
    picture = PIL.ImageQt.fromqpixmap(widget.grab()).convert("RGB")
    for quality in range(85, 0, -5):
        picture.save(path, quality=quality)
        if path.stat().st_size <= MOST_BYTES:
            return


def fill(desk):
    """A morning's work: staff, a visitor, a bar, and visits that end in several ways."""
    desk.admin.change(site="Example Works")
    desk.admin.add_account("guard", PASSPHRASE)
    for person, department in zip(ENROLLED, DEPARTMENTS, strict=True):
        enroll_drawn(desk, person)
        desk.records.amend(person.id, organisation=department)
    first, second, third, lapsed, barred = ENROLLED
    desk.records.amend(lapsed.id, access_until="2020-12-31")
    desk.records.bar(barred.id, "Badge withdrawn")
    desk.site.sign_in(desk.records.register(name="Drawn visitor", organisation="Courier", host=second.name).id)
    for claimed, shown in ((second, second), (third, CAST[-1]), (third, third), (lapsed, lapsed), (barred, barred)):
        desk.verify(claimed.id, **shown.visit(SHOTS))
    with suppress(CaptureError):
        desk.verify(first.id, face=first.photograph(Trait.FACE, SHOTS))


def open_window(gallery, engines, scene):
    preferences = Preferences(gallery.with_name("preferences.json"))
    preferences.set("theme", theme.LIGHT)
    for role in ("face", "iris"):
        preferences.set_camera(role, CameraChoice(DRAWN, role, f"Simulated {role} camera"))
    window = Window(Entrance(gallery, "Front desk"), engines, preferences, opener=scene.open)
    window.resize(*SIZE)
    window.show()
    window.shell.cameras.on_ask.append(scene.asked)
    window.workspace.verify.runner.guided.connect(scene.guided)
    window.workspace.enroll.capture.sampler.guided.connect(scene.guided)
    return window


def verify(window, scene, out):
    page = window.workspace.verify
    window.workspace.open(page)
    page.strip.visitor_window.setChecked(True)
    window.visitor_window.resize(*VISITOR_SIZE)
    page.claim.setText(scene.person.id)
    page.verify()
    until(lambda: scene.turn and scene.turn.side)
    turned = time.monotonic() + 0.5
    until(lambda: time.monotonic() > turned)
    save(window.visitor_window, out / "visitor.webp")
    page.strip.visitor_window.setChecked(False)
    until(lambda: page.banner.tone)
    settle(window, 2)
    save(window, out / "verify.webp")


def enroll(window, scene, out):
    page, scene.person = window.workspace.enroll, CAST[len(ENROLLED)]
    window.workspace.open(page)
    page.person.setText(scene.person.id)
    page.name.setText(scene.person.name)
    page.consent.click()
    page.next_button.click()
    until(lambda: page.step == REVIEW)
    settle(window)
    save(window, out / "enroll.webp")


def office(window, out):
    pages = window.workspace
    for name in ("people", "on_site", "history", "thresholds", "cameras", "settings"):
        pages.open(page := getattr(pages, name))
        settle(window, 2)
        if page is pages.people:
            page.table.selectRow(1)
            settle(window)
        save(window, out / f"{name.replace('_', '-')}.webp")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder for the pictures, such as docs/figures")
    out, engines, scene = parser.parse_args().out, Engines(), Scene()
    launch.application("-platform", "offscreen")
    with (
        tempfile.TemporaryDirectory() as folder,
        Desk.create(Path(folder, "gallery.db"), engines, passphrase=PASSPHRASE, pack="builtin") as desk,
    ):
        window = open_window(Path(folder, "gallery.db"), engines, scene)
        try:
            window.enter(desk.session)
            until(lambda: window.is_ready)
            settle(window)
            save(window, out / "get-started.webp")
            window.workspace.first_run.put_away_button.click()
            fill(desk)
            desk.admin.back_up(Path(folder, "backup.db"))
            verify(window, scene, out)
            enroll(window, scene, out)
            office(window, out)
        finally:
            window.close()


if __name__ == "__main__":
    main()
