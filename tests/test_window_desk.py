"""The screens at which people stand: the challenge, hands-free visits, visitors, and the visitor's window."""

import numpy as np
import pytest
from helpers import PASSPHRASE
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from station.domain.liveness import Turn
from station.domain.traits import Trait
from station.pipeline.session import Guidance
from station.support import clock
from station.synthetic.people import CAST
from station.synthetic.visitors import Act

ONE, TWO, NEW = CAST[:3]


@pytest.fixture
def operator(make_driver, operator_desk):
    return make_driver().enter(operator_desk.session)


def arrow_side(view):
    image = view.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
    return Turn.LEFT if np.nonzero(pixels == 0xFFFFC83C)[1].mean() < image.width() / 2 else Turn.RIGHT


def test_a_photograph_is_caught_on_both_pages_and_a_supervisor_spares_a_stiff_neck(operator, desk):
    driver, page = operator, operator.pages.verify
    assert "Liveness is off" in page.strip.caution.text()
    driver.until(lambda: page.live.frame)
    for turn in (Turn.LEFT, Turn.RIGHT):
        page.live.show_guidance(Guidance(Trait.FACE, turn.instruction, turn=turn), "")
        assert (arrow_side(page.live), page.live.mirrored, driver.window.visitor_window.live.turn) == (turn, True, turn)

    driver.challenge(desk, Act.PHOTOGRAPH)
    assert (driver.visit(ONE.id, ONE), page.banner.note) == ("Not live", "Door not opened")
    driver.stage.act = None
    driver.press(page.waive_button)
    driver.approve("admin", PASSPHRASE, "Neck brace")
    driver.until(lambda: page.banner.text == "Match")
    assert (page.banner.tone, page.banner.note) == ("unchecked", "Liveness not checked  ·  Cleared for the door")

    driver.stage.person, driver.stage.act = NEW, Act.PHOTOGRAPH
    page = driver.begin_enrolment("new")
    driver.until(page.capture.again_button.isVisible)
    assert ("Nothing was kept" in page.capture.notice.text(), page.draft.samples[Trait.FACE]) == (True, [])
    driver.stage.act = None
    driver.press(page.capture.waive_button)
    driver.approve("admin", PASSPHRASE, "Neck brace")
    assert driver.review().startswith("✓")
    driver.press(page.next_button)
    assert [one["person"] for one in desk.admin.audit(search="waive challenge")] == ["new", ONE.id]


def test_hands_free_goes_on_behind_the_idle_lock_only_while_heads_are_challenged(operator, desk, monkeypatch):
    driver, page, window = operator, operator.pages.verify, operator.window
    monkeypatch.setattr("station.gui.visitor_window.RESULT_SECONDS", 80)
    driver.stage.person = None
    driver.challenge(desk)
    for switch in (page.strip.hands_free, page.strip.visitor_window):
        driver.press(switch, settle=False)
    driver.open(driver.pages.people)
    window._idle.start(0)
    driver.until(window.unattended.isVisible)
    driver.key(Qt.Key.Key_3, Qt.KeyboardModifier.ControlModifier)
    assert (driver.pages.current, page.claim.isEnabled()) == (page, False)

    driver.stage.person = ONE
    assert (driver.verdict(), page.banner.note) == ("Match", "Live  ·  Cleared for the door")
    assert (window.visitor_window.isVisible(), window.visitor_window.banner.text) == (True, "Welcome")
    driver.stage.person = None
    driver.until(lambda: window.visitor_window.banner.text.startswith("Step up"))
    assert len(desk.attempts()) == 1

    desk.admin.change(challenge="off")
    driver.until(driver.gate.isVisible)
    assert (window.visitor_window.banner.text, window.visitor_window.live.isVisible()) == ("This desk is closed", False)


def test_a_visitor_who_declines_is_signed_in_by_hand_until_they_are_barred(make_driver, operator_desk, desk):
    driver = make_driver(cameras=()).enter(operator_desk.session)
    page, visitor = driver.open(driver.pages.enroll), driver.window.visitor_window
    assert visitor.reading.toPlainText() == desk.settings.consent_text
    driver.press(page.details.register_button)
    assert "id is empty" in page.notice.text()
    driver.press(page.details.visitor_button)
    driver.type(page.name, "Drawn Zoe")
    driver.press(page.details.register_button)
    guest = desk.person("V0001")
    assert (guest.kind, clock.local(guest.access.until)[:10], guest.samples) == ("visitor", str(clock.today()), {})

    page = driver.open(driver.pages.verify)
    popup = page.claim.picker.popup()
    for further, claimed in (("9", "zoe9"), ("", "V0001")):
        driver.qtbot.keyClicks(page.claim, "zoe")
        driver.until(lambda: popup.isVisible() and popup.selectionModel().hasSelection())
        driver.qtbot.keyClicks(page.claim, further)
        driver.qtbot.keyClick(page.claim, Qt.Key.Key_Return)
        assert page.claim.text() == claimed
        driver.verdict()
    driver.press(page.remedies.sign_button)
    assert (page.banner.text, [one.id for one in desk.site.roll_call()]) == ("Signed in", ["V0001"])
    driver.until(lambda: [one["name"] for one in page.strip.arrivals.attempts] == ["Drawn Zoe"])

    desk.records.bar("V0001", "Took a chair")
    assert (driver.visit("V0001", NEW), page.result.standing.text()) == ("Barred", "Barred: Took a chair")
    assert not any(button.isVisible() for button in page.remedies.buttons)
    assert (visitor.banner.text, visitor.banner.note, visitor.reading.toPlainText()) == (
        "Please ask at the desk",
        "",
        "",
    )


def test_a_wait_counts_down_and_a_supervisor_admits_for_an_operator(operator, desk):
    driver, page = operator, operator.pages.verify
    for _ in range(7):
        desk.gallery.lockouts.count_failure(desk.person(ONE.id).key)
    first = driver.visit(ONE.id, ONE)
    driver.until(lambda: page.banner.text != first)
    assert int(page.banner.text.split()[2]) < int(first.removeprefix("Locked for ").removesuffix(" s"))
    assert (page.result.who.text(), bool(page.result.photo.image)) == (f"Claims to be {ONE.name}", True)
    driver.press(page.remedies.admit_button)
    driver.approve("admin", PASSPHRASE, "Known to the porter")
    assert (page.banner.text, desk.attempts()[0]["decision"]) == ("Admitted", "admitted")


def test_a_registered_person_is_enrolled_at_a_desk_without_an_iris_camera(make_driver, operator_desk, desk):
    desk.records.register("44", name=NEW.name, organisation="Stores", access_until="today")
    driver = make_driver(cameras=["face"]).enter(operator_desk.session)
    driver.stage.person, page = NEW, driver.open(driver.pages.enroll)
    form = page.details.profile
    driver.type(form.organisation, "Typed first")
    for typed, organisation in (("44", "Stores"), ("445", "Typed first"), ("44", "Stores")):
        driver.type(page.person, typed)
        driver.settle()
        assert form.organisation.text() == organisation
    form.access_until.clear()
    driver.press(page.consent)
    driver.press(page.next_button, settle=False)
    driver.review()
    driver.press(page.next_button)
    driver.press(page.review.approve_button)
    driver.approve("admin", PASSPHRASE)
    driver.press(page.next_button)
    person = desk.person("44")
    assert (person.name, person.organisation, person.access.until) == (NEW.name, "Stores", "")
    assert (person.samples, set(person.exceptions.values())) == ({"face": 3}, {"No iris camera"})


def test_a_missing_eye_is_never_asked_for_and_the_cameras_do_not_rest_between_traits(driver):
    asked, page = [], driver.open(driver.pages.enroll)
    driver.shell.cameras.on_ask.append(asked.append)
    driver.stage.person = NEW
    driver.choose(page.details.eyes, "left")
    driver.begin_enrolment("new")
    assert driver.review().startswith("✓")
    assert (asked, page.draft.exceptions) == ([Trait.FACE, Trait.RIGHT, None], {"left": "Injury or medical condition"})
