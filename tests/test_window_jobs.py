"""The three jobs from start to finish: enrolling, verifying, and reviewing the threshold."""

import csv
import threading

import pytest
from helpers import shots
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from station.desk.visit import LIVE_TRIES
from station.domain.thresholds import threshold_for
from station.domain.traits import Trait
from station.gui.parts.pictures import as_qimage
from station.pipeline.encoder import Encoder
from station.synthetic.frames import composite
from station.synthetic.people import CAST

ONE, TWO, NEW, OTHER = CAST[:4]


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    rest = (
        Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.ShiftModifier,
    )
    for event in (QDragEnterEvent(QPointF(5, 5), *rest), QDropEvent(QPointF(5, 5), *rest)):
        QApplication.sendEvent(widget, event)
        assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)


def test_an_enrolment_a_match_and_a_non_match_from_cameras(driver, desk, monkeypatch):
    threads, read = set(), Encoder.read
    monkeypatch.setattr(Encoder, "read", lambda *given: threads.add(threading.current_thread()) or read(*given))
    driver.stage.person = NEW
    page = driver.open(driver.pages.enroll)
    assert not any(button.isEnabled() for button in (page.next_button, *page.step_buttons[1:]))
    driver.begin_enrolment("new", "<b>x</b>")
    assert driver.review().startswith("✓")
    assert all(picture.image for picture in page.review.pictures.values())
    driver.press(page.next_button)
    assert desk.person("new").samples == dict.fromkeys(Trait, 3)
    assert (page.step, page.person.text(), page.consent.isChecked()) == (0, "", False)

    page = driver.open(driver.pages.verify)
    assert driver.visit("new", NEW) == "Match"
    assert (page.result.who.text(), page.result.who.textFormat()) == ("<b>x</b>", Qt.TextFormat.PlainText)
    assert page.result.photo.image
    assert "Camera" in page.detail.text()
    assert (page.result.gauge.verdict.distance, page.result.gauge.verdict.threshold) == (
        desk.attempts()[0]["distance"],
        threshold_for(1e-4 / LIVE_TRIES),
    )
    assert (len(page.result.bits.verdict.wrong_bits), {one.trait for one in page.result.trace.readings}) == (
        511,
        {*Trait, None},
    )

    assert driver.visit("new", OTHER) == "No match"
    assert sum(page.result.bits.verdict.wrong_bits) == page.result.bits.verdict.errors_before > 150
    logged = [(one["decision"], one["source"], one["tries"]) for one in desk.attempts()]
    assert logged == [("no match", "camera", LIVE_TRIES), ("match", "camera", 1)]
    assert threading.main_thread() not in threads


def test_a_second_opinion_advises_and_never_decides(driver, desk):
    page = driver.pages.verify
    for person, verdict, advice in ((ONE, "Match", "finds a match"), (TWO, "No match", "finds no match")):
        assert driver.visit(ONE.id, person) == verdict
        driver.press(page.opinion_button)
        assert (advice in driver.dialog.text.toPlainText(), page.banner.text) == (True, verdict)
        driver.dialog.accept()
    assert (len(desk.attempts()), desk.admin.audit(1)[0]["action"]) == (2, "second opinion")
    driver.key(Qt.Key.Key_Escape)
    assert not page.opinion_button.isVisible()


def test_a_sample_is_retaken_and_a_key_captures_by_hand(driver):
    page = driver.open(driver.pages.enroll)
    page.capture.automatic.setChecked(False)
    driver.stage.person = NEW
    driver.begin_enrolment("new")
    driver.until(lambda: page.capture.live.instruction == "Ready to capture")
    samples = page.draft.samples[Trait.FACE]
    assert (samples, list(page.capture.meters.levels)) == ([], ["Size", "Light", "Sharpness", "Pose"])
    for count in (1, 2):
        driver.key(Qt.Key.Key_Space)
        driver.until(lambda count=count: len(samples) == count)
    second = samples[1]
    page.capture.thumbnails.setCurrentRow(0)
    driver.key(Qt.Key.Key_Delete)
    assert samples == [second]
    page.capture.automatic.setChecked(True)
    driver.until(lambda: len(samples) == 3)
    assert samples[0] is second


def test_samples_go_with_the_consent(driver):
    page = driver.begin_enrolment("new")
    driver.review()
    driver.press(page.step_buttons[0])
    driver.press(page.consent)
    assert not any(page.draft.samples.values())


def test_an_eye_that_lingers_is_not_taken_as_the_other(driver):
    driver.stage.person, driver.stage.follows = NEW, False
    page = driver.begin_enrolment("new")
    driver.until(lambda: page.capture.live.instruction == "Now the right eye")
    assert (page.draft.samples[Trait.RIGHT], page.capture.strip.image.size().toTuple()) == ([], (512, 64))
    driver.stage.eye = Trait.RIGHT
    assert driver.review().startswith("✓")


def test_someone_enrolled_already_is_offered_their_record(driver, desk):
    page = driver.begin_enrolment("second id", "Another name")
    assert f"already, as drawn-01 ({ONE.name})" in driver.review()
    assert (page.next_button.isEnabled(), page.review.other_photo.isVisible()) == (False, True)
    assert page.review.other_photo.image
    driver.press(page.review.merge_button)
    driver.press(page.next_button)
    assert [(one.name, one.samples[Trait.FACE]) for one in desk.people()] == [(ONE.name, 6), (TWO.name, 3)]


def test_enrolment_by_dialog_drop_and_paste_with_an_exception(no_cameras, drawn, desk):
    driver, folder = no_cameras, drawn / NEW.id
    page = driver.begin_enrolment("third")
    driver.will_pick(folder / "face-1.png", drawn / "manifest.csv", drawn / OTHER.id / "face-1.png")
    driver.press(page.capture.open_button)
    assert "not an image" in page.capture.notice.text()
    driver.press(page.next_button)
    drop(page.capture, folder / "left-1.png")
    QApplication.clipboard().setImage(as_qimage(NEW.photograph(Trait.LEFT, 2)[:, :-1]))
    driver.key(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    driver.press(page.step_buttons[-1])
    assert "do not all show one face" in driver.review()

    driver.press(page.step_buttons[1])
    driver.press(page.capture.retake_button)
    driver.press(page.step_buttons[-1])
    assert "Capture the right eye, or record why" in driver.review()
    driver.press(page.step_buttons[3])
    driver.press(page.capture.exception_button)
    driver.answer()
    assert driver.review().startswith("✓")
    driver.press(page.next_button)
    person = desk.person("third")
    assert (person.samples, person.exceptions) == ({"face": 1, "left": 2}, {"right": "No camera for it"})


def test_a_visit_from_files_is_logged_so_and_never_serves_the_next(no_cameras, drawn, desk):
    driver, page = no_cameras, no_cameras.pages.verify
    files = [drawn / ONE.id / f"{trait}-4.png" for trait in Trait]
    drop(page.live, *files[:2])
    drop(page.cards.slots[Trait.RIGHT], files[2])
    driver.key(Qt.Key.Key_F2)
    assert (driver.verdict(), page.result.about.text(), desk.attempts()[0]["source"]) == (
        "Match",
        ONE.id,
        "files",
    )
    driver.begin_visit(ONE.id)
    assert (driver.verdict(), page.cards.shown) == ("Not checked", {})

    drop(page.live, *files)
    driver.will_pick(drawn / "manifest.csv")
    driver.press(page.cards.slots[Trait.LEFT].open_button)
    driver.begin_visit(ONE.id)
    assert (driver.verdict(), "Add the left eye" in page.detail.text()) == ("Could not capture", True)

    drop(page.live, files[0], files[2], files[1])
    driver.begin_visit(ONE.id)
    assert (driver.verdict(), "wrong way round" in page.detail.text()) == ("Match", True)


def test_the_result_clears_before_the_next_visitor(driver, monkeypatch, desk):
    page = driver.pages.verify
    assert driver.visit(ONE.id, ONE) == "Match"
    driver.qtbot.keyClicks(page.claim, "d")
    assert (page.banner.text, page.result.photo.image, page.result.trace.readings, page.result.who.text()) == (
        "Ready",
        None,
        [],
        "",
    )
    page.claim.clear()
    monkeypatch.setattr("station.gui.pages.verify.CLEAR_SECONDS", 0.2)
    driver.begin_visit(ONE.id)
    driver.until(lambda: len(desk.attempts()) == 2 and page.banner.text == "Ready")
    assert not any(slot.picture.image for slot in page.cards.slots.values())


def test_a_person_is_picked_by_name_but_a_typed_id_is_never_completed(no_cameras):
    driver, claim = no_cameras, no_cameras.pages.verify.claim
    driver.qtbot.keyClicks(claim, "drawn-0")
    driver.until(claim.picker.popup().isVisible)
    driver.qtbot.keyClick(claim.picker.popup(), Qt.Key.Key_Return)
    assert (driver.verdict(), "'drawn-0'" in driver.pages.verify.detail.text()) == ("Unknown id", True)
    driver.qtbot.keyClicks(claim, "person 2")
    driver.until(claim.picker.popup().isVisible)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        driver.qtbot.keyClick(claim.picker.popup(), key)
    assert claim.text() == TWO.id


def test_skipping_an_enrolled_trait_is_no_way_round_it(driver):
    page = driver.pages.verify
    driver.stage.script = lambda place, frame: frame if place == "face" else frame // 64
    driver.begin_visit(ONE.id)
    for eye in (Trait.LEFT, Trait.RIGHT):
        driver.until(lambda eye=eye: page.live.trait is eye)
        driver.key(Qt.Key.Key_F3)
    assert (driver.verdict(), "Add the left eye and right eye" in page.detail.text()) == ("Could not capture", True)


def test_one_camera_takes_the_face_and_both_irises(make_driver, session, desk, tmp_path):
    driver = make_driver(cameras=["face"]).enter(session)
    frames = {person: composite(person, 1) for person in (ONE, NEW)}

    def script(_place, noisy):
        frame = frames[driver.stage.person].copy()
        frame[::8, ::8] ^= noisy[100:300:4, 200:400:4].repeat(6, 0).repeat(6, 1)[:216, :294] & 1
        return frame

    driver.stage.script = script
    driver.press(driver.open(driver.pages.cameras).one_camera)
    driver.open(driver.pages.verify)
    assert driver.visit(ONE.id, ONE) == "Match"
    assert desk.attempts()[0]["traits"] == "face+left+right"
    driver.stage.person = NEW
    page = driver.begin_enrolment("new")
    assert driver.review().startswith("✓")
    driver.press(page.next_button)
    assert desk.person("new").traits == tuple(Trait)


def test_a_supervisor_reviews_the_threshold_and_nothing_changes_until_apply(no_cameras, desk, qtbot):
    driver = no_cameras
    weak = {"face": NEW.photograph(Trait.FACE, 9)}
    desk.enroll(NEW.id, consent=True, **shots(NEW, "face"))
    desk.verify(ONE.id, **TWO.visit(9))
    desk.verify(NEW.id, **weak)
    desk.gallery.store.db.run("UPDATE attempts SET needed_fmr = 1e-6 WHERE decision = 'match'")
    page = driver.open(driver.pages.thresholds)
    assert [page.focus.itemText(row) for row in range(4)] == ["Face + both eyes", "Face", "Left eye", "Right eye"]
    assert ([len(marks.data) for marks in page.plots.marks], page.changes.text()) == ([1, 1], "None of 2 would change.")
    assert not page.apply_button.isEnabled()
    driver.press(page.classic)
    assert "Classic, combined" in [name for name, *_ in page.legend.entries]
    qtbot.wait(50)

    view = page.plots.histogram
    assert view.chart.getAxis("bottom").autoSIPrefixScale == 1
    start, end = (view.mapFromScene(view.chart.vb.mapViewToScene(QPointF(x, 3))) for x in (threshold_for(1e-4), 0.25))
    qtbot.mouseMove(view.viewport(), start)
    qtbot.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=start)
    for place in ((start + end) / 2, end):
        qtbot.wait(30)
        qtbot.mouseMove(view.viewport(), place)
    qtbot.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=end)
    assert threshold_for(page.fmr) == pytest.approx(0.25, abs=0.004)
    driver.until(lambda: page.changes.text().startswith("1 of 2 would change: 1 to no match"))
    assert ("too small to confirm" in page.strangers.text(), desk.settings.fmr) == (True, 1e-4)

    page.target.selectAll()
    qtbot.keyClicks(page.target, "250000\r")
    driver.until(lambda: page.plots.line.value() == threshold_for(4e-6))
    driver.press(page.apply_button)
    driver.answer("A stricter aim")
    assert desk.verify(NEW.id, **weak).threshold == threshold_for(4e-6)


def test_curves_come_from_the_gallery_or_a_manifest_and_are_exported(no_cameras, desk, drawn, tmp_path):
    driver = no_cameras
    page = driver.open(driver.pages.thresholds)

    def pairs():
        return next(((one.genuine, one.impostor) for one in page.study.tradeoffs.values()), None)

    driver.choose(page.source, "gallery")
    # Three samples each make six ordered pairs, none of a sample with itself.
    driver.until(lambda: pairs() == (12, 18))
    desk.enroll(NEW.id, consent=True, **shots(NEW))
    driver.until(lambda: pairs() == (12, 30))

    (manifest := tmp_path / "<b>m.csv").write_text(
        (drawn / "manifest.csv").read_text().replace(",drawn-", f",{drawn}/drawn-")
    )
    driver.will_pick(manifest)
    driver.choose(page.source, "manifest")
    driver.until(lambda: pairs() == (48, 192))
    for action, name in zip(page.export_button.menu().actions(), ("r.pdf", "r.html", "r.csv"), strict=True):
        driver.will_pick(tmp_path / name)
        action.trigger()
        driver.settle()
    assert b"/Image" in (pdf := (tmp_path / "r.pdf").read_bytes())
    assert pdf.startswith(b"%PDF")
    assert "&lt;b&gt;m.csv: 4 people" in (tmp_path / "r.html").read_text()
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        assert {row["traits"] for row in csv.DictReader(file)} == {"face+left+right", "face", "left", "right"}
