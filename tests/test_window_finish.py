"""What holds on every page: names for screen readers, the keyboard, the size, both themes, and translation."""

import ast
import gettext
import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLabel, QLineEdit, QTabBar, QWidget

import station
from station.capture.preferences import Preferences
from station.gui import theme
from station.runtime.hardware import Accelerator


def test_every_control_has_a_name_and_takes_the_keyboard(no_cameras):
    driver = no_cameras
    for number, page in enumerate(one for one in driver.pages.pages if one is not driver.pages.first_run):
        driver.key(Qt.Key(Qt.Key.Key_1 + number), Qt.KeyboardModifier.ControlModifier)
        assert driver.pages.current is page
    for widget in driver.window.findChildren(QWidget):
        inner = widget.objectName().startswith("qt_") or isinstance(widget.parent(), QAbstractSpinBox | QTabBar)
        if (
            isinstance(widget, QAbstractButton | QLineEdit | QComboBox | QAbstractSpinBox)
            and widget.window() is driver.window
            and not inner
            and not widget.inherits("QTableCornerButton")
        ):
            assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text())
            assert widget.focusPolicy() & Qt.FocusPolicy.TabFocus


def test_the_window_fits_a_small_screen_and_no_label_reads_markup(no_cameras):
    least = no_cameras.window.minimumSizeHint()
    assert (least.width() <= 1340, least.height() <= 690) == (True, True), least
    labels = [one for one in no_cameras.window.findChildren(QLabel) if one.pixmap().isNull()]
    assert {one.textFormat() for one in labels} == {Qt.TextFormat.PlainText}


def test_the_theme_changes_every_page_and_is_remembered(no_cameras, tmp_path):
    driver = no_cameras
    for choice in (theme.DARK, theme.LIGHT):
        driver.choose(driver.open(driver.pages.settings).theme, choice)
        for page in driver.pages.pages:
            driver.pages.open(page)
            driver.until(
                lambda page=page, dark=choice == theme.DARK: (
                    dark == (page.grab().toImage().pixelColor(4, 4).lightness() < 128)
                )
            )
        assert Preferences(tmp_path / "preferences.json").get("theme") == choice


def test_every_text_in_the_window_goes_through_translation(make_driver, session, monkeypatch):
    class Marked(gettext.NullTranslations):
        def gettext(self, message):
            return f"«{message}»"

    monkeypatch.setattr("station.support.language.catalogue", Marked())
    driver = make_driver(cameras=()).enter(session)
    for page in driver.pages.pages:
        driver.pages.open(page)
        driver.settle()
    texts = {one.text() for kind in (QLabel, QAbstractButton) for one in driver.window.findChildren(kind)}
    assert [text for text in texts if re.search(r"(?i)manifest|digest|--[a-z]|\b[0-9a-f]{12}\b", text)] == []
    plain = {text[:12] for text in texts if re.search("[a-z]{3}", text) and "«" not in text}
    assert plain <= {"station", str(session.path)[:12]}


def test_texts_for_translation_can_be_extracted():
    calls = [
        node
        for path in Path(station.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr"
    ]
    assert len(calls) > 300
    for call in calls:
        assert isinstance(call.args[0], ast.Constant), ast.unparse(call)
        given = {keyword.arg for keyword in call.keywords}
        assert None in given or set(re.findall(r"\{(\w+)", call.args[0].value)) == given, ast.unparse(call)


def test_a_refusal_arrives_without_its_flag_and_the_failure_of_a_gpu_is_shown(no_cameras):
    no_cameras.shell.front.submit(lambda desk: desk.enroll("new"))
    no_cameras.until(lambda: no_cameras.window.status.message.text().endswith("Ask for it, and confirm it."))
    no_cameras.window.shell.front.call(lambda: Accelerator("a mock")._give_up(RuntimeError("device lost")))
    no_cameras.until(lambda: "CPU takes over: device lost" in no_cameras.window.status.message.text())
