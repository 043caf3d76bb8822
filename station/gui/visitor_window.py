"""A second window, which faces the visitor."""

from dataclasses import dataclass

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QWidget

from station.capture.rig import Cameras
from station.gui.parts.banner import Banner
from station.gui.parts.basics import column, holder
from station.gui.parts.dialogs import reading_box
from station.gui.parts.pictures import LiveView
from station.support.language import tr
from station.support.text import shown

# So short that a result is gone when the next in the queue steps up.
RESULT_SECONDS = 4.0
_LINES_OF_TEXT = 22
# A text that is too long for the window moves on by a line at each beat, as the visitor has nothing to scroll with.
_SCROLL_MILLISECONDS = 2500


@dataclass(frozen=True)
class Message:
    """What the visitor is told. It never names or shows a person, since the next one may already be looking.

    One with a `tone` is a result. `reading` is a text that takes the place of the camera.
    """

    headline: str
    tone: str = ""
    note: str = ""
    reading: str = ""
    camera: bool = True


class VisitorWindow(QWidget):
    """It never takes the keyboard, so that a scanned badge still reaches the operator's window."""

    closed = Signal()

    def __init__(self, cameras: Cameras, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle(tr("Visitor's window"))
        self.banner, self.live = Banner(), LiveView(cameras, "", always_mirrored=True)
        self.reading, self._blank = reading_box(tr("Consent text")), QWidget()
        self.reading.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        parts = column((self.banner, 1), (self.live, 4), (self.reading, 4), (self._blank, 4), spacing=14)
        self.setLayout(column(holder(parts, "page", 18)))
        self.resize(900, 680)
        self._fade = QTimer(self, singleShot=True)
        self._fade.timeout.connect(lambda: self._show(Message(tr("Next, please"), camera=self.live.isVisible())))
        self._scroll = QTimer(self, interval=_SCROLL_MILLISECONDS)
        self._scroll.timeout.connect(self._read_on)
        self.shut()

    def follow(self, view: LiveView) -> None:
        view.pointed.connect(self.live.point_at)
        view.guided.connect(self.live.show_guidance)

    def tell(self, message: Message) -> None:
        self._show(message)
        if message.tone:
            self._fade.start(round(1000 * RESULT_SECONDS))
        else:
            self._fade.stop()

    def shut(self) -> None:
        self.tell(Message(tr("This desk is closed"), camera=False))

    def put_up(self, beside: QWidget) -> None:
        """On the whole of another screen, if there is one."""
        if others := [screen for screen in QGuiApplication.screens() if screen is not beside.screen()]:
            self.setScreen(others[0])
            self.setGeometry(others[0].geometry())
            self.showFullScreen()
        else:
            self.show()

    def _show(self, message: Message) -> None:
        self.banner.say(message.headline, message.tone, message.note)
        if self.reading.toPlainText() != shown(message.reading):
            self.reading.setPlainText(shown(message.reading))
        chosen = self.reading if message.reading else self.live if message.camera else self._blank
        for part in sorted((self.live, self.reading, self._blank), key=lambda part: part is chosen):
            part.setVisible(part is chosen)
        if message.reading:
            self._scroll.start()
        else:
            self._scroll.stop()

    def _read_on(self) -> None:
        bar = self.reading.verticalScrollBar()
        bar.setValue((bar.value() + 1) % (bar.maximum() + 1))

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.reading.setStyleSheet(f"font-size: {max(14, self.height() // _LINES_OF_TEXT)}px; padding: 24px;")

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous():
            self.closed.emit()
