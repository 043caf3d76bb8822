"""Starting Qt, with a display or without."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from station.capture.preferences import Preferences
from station.desk import Engines, Entrance, Session
from station.errors import StationError
from station.gui.demo.script import make_gallery
from station.gui.demo.window import DemoWindow
from station.gui.window import Window
from station.support import assets

_DEMO_PATIENCE_SECONDS = 120


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal")):
        return False
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


def open_window(entrance: Entrance, models: Path | None, account: str | None, passphrase: str | None) -> Window:
    if not has_display():
        raise StationError("There is no display for the window. Use a command instead; see `station --help`.")
    application()
    window = Window(entrance, Engines(models), Preferences(), account)
    if passphrase and (entrance.shared or entrance.exists):
        window.gate.enter_with(passphrase)
    return window


def open_demo(gallery: Path, engines: Engines) -> Window:
    application()
    window = DemoWindow(gallery, engines)

    def fill() -> Session:

        engines["builtin"].warm_up()
        with make_gallery(gallery, engines, window.shell.front.progress) as desk:
            return desk.session

    window.shell.front.call(fill, window.enter, window.gate.say_only)
    return window


def run(window: Window) -> None:
    signal.signal(signal.SIGINT, lambda *_: window.close())
    # Python sees a signal only while it runs, and a locked window gives it nothing else to do.
    (pulse := QTimer(window, interval=500)).timeout.connect(lambda: None)
    pulse.start()
    window.show()
    QApplication.exec()


def picture_of_demo(session: Session, engines: Engines, path: Path) -> None:
    """Verify the first of the cast in a window that is not on any screen, and save how it looks."""
    application("-platform", "offscreen")
    assert isinstance(session.path, Path)
    window = DemoWindow(session.path, engines)
    window.resize(1366, 768)
    window.show()
    try:
        window.enter(session)
        _wait_until(lambda: window.is_ready)
        page = window.workspace.verify
        page.verify()
        _wait_until(lambda: not page.runner.running)
        if not window.grab().save(str(path)):
            raise StationError(f"Cannot write {path.resolve()}. Run the demo in a folder that you may write to.")
    finally:
        window.close()


def _wait_until(condition: Callable[[], bool]) -> None:
    (deadline := QTimer(singleShot=True)).start(1000 * _DEMO_PATIENCE_SECONDS)
    while not condition() and deadline.isActive():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def application(*arguments: str) -> QApplication:
    qInstallMessageHandler(_report)
    running = QApplication.instance() or QApplication(["station", *arguments])
    assert isinstance(running, QApplication)
    running.setStyle("Fusion")
    running.setWindowIcon(QIcon(str(assets.RESOURCES / "icon.svg")))
    return running


def _report(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
    if kind == QtMsgType.QtFatalMsg:
        # Qt would abort after this message.
        cause = "its platform plugin cannot load" if "platform plugin" in message else message.splitlines()[0]
        print(
            f"station: Qt cannot open a window: {cause}. Check the display, and install Qt's system libraries "
            "as the README says. The commands work without it.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(2)
    # Without a screen, Qt remarks on every change of a window's size.
    if "propagateSizeHints" not in message:
        print(message, file=sys.stderr)
