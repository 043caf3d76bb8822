"""Starting Qt, with a display or without."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEventLoop, QMessageLogContext, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from station import assets
from station.errors import StationError
from station.gui.demo_window import DemoWindow
from station.gui.feeds import numbered_cameras
from station.gui.window import Window
from station.gui.worker import DeskOpener
from station.synthetic.people import DrawnPerson


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal")):
        return False
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


def show_window(open_desk: DeskOpener, cast: Sequence[DrawnPerson] = ()) -> None:
    """Run the window until it is closed: the demo's if there is a cast of drawn people."""
    if not has_display():
        raise StationError("There is no display for the window. Use a command instead; see `station --help`.")
    application = _application()
    window = DemoWindow(open_desk, cast) if cast else Window(open_desk, numbered_cameras())
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    application.exec()


def picture_of_demo(open_desk: DeskOpener, cast: Sequence[DrawnPerson], path: Path) -> None:
    """Verify the first of the cast in a window that is not on any screen, and save how it looks."""
    application = _application("-platform", "offscreen")
    window = DemoWindow(open_desk, cast)
    window.show()
    try:
        for button in (*(panel.capture_button for panel in window.panels.values()), window.verify_form.verify_button):
            button.click()
            while window.worker.busy:
                application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        application.processEvents()
        if not window.grab().save(str(path)):
            raise StationError(f"Cannot write {path.resolve()}. Run the demo in a folder that you may write to.")
    finally:
        window.close()


def _application(*arguments: str) -> QApplication:
    qInstallMessageHandler(_report)
    application = QApplication.instance() or QApplication(["station", *arguments])
    assert isinstance(application, QApplication)
    application.setStyle("Fusion")
    application.styleHints().setColorScheme(Qt.ColorScheme.Light)
    application.setWindowIcon(QIcon(str(assets.RESOURCES / "icon.svg")))
    return application


def _report(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
    if kind != QtMsgType.QtFatalMsg:
        # Without a screen, Qt remarks on every change of a window's size.
        if "propagateSizeHints" not in message:
            print(message, file=sys.stderr)
        return
    # Qt would abort after this message, most often because its platform plugin lacks a system library.
    print(
        f"station: Qt cannot run: {message.splitlines()[0]} See the README for its libraries.",
        file=sys.stderr,
        flush=True,
    )
    os._exit(2)
