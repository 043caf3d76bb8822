"""The main window: locked behind the gate, or open on the workspace."""

from PySide6.QtCore import QEvent, QObject, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QPaintEvent, QWindow
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QStackedWidget, QWidget

from station.capture.cameras import open_camera
from station.capture.preferences import Preferences
from station.capture.rig import Opener
from station.desk import Desk, Engines, Entrance, Session
from station.domain.settings import ChallengeRule
from station.errors import StationError
from station.gui import theme
from station.gui.gate import Gate
from station.gui.pages.overrides import challenges_at
from station.gui.parts.basics import button, column, holder, label, row
from station.gui.shell import Shell
from station.gui.smoothness import Collector
from station.gui.status_bar import StatusBar
from station.gui.visitor_window import VisitorWindow
from station.gui.workspace import Workspace
from station.support.language import tr

MINUTE_MILLISECONDS = 60_000
_RESTYLE_MILLISECONDS = 35
_SHORT_JOB_MILLISECONDS = 3000
_ACTIVITY = (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.Wheel, QEvent.Type.TouchBegin)


class Window(QMainWindow):
    # Signed in, with the models loaded.
    ready = Signal()

    def __init__(
        self,
        entrance: Entrance,
        engines: Engines,
        preferences: Preferences,
        account: str | None = None,
        opener: Opener = open_camera,
    ) -> None:
        super().__init__()
        self._collector = Collector(self)
        self.setWindowTitle("station")
        self._sheet = theme.choose(preferences.get("theme", theme.SYSTEM))
        self._styled: list[QWidget] = []
        self.shell = Shell(engines, preferences, self, opener)
        self.gate, self.status, self._stack = (
            Gate(self.shell, entrance, account),
            StatusBar(self.shell),
            QStackedWidget(),
        )
        self._workspace: Workspace | None = None
        self._painted = self.is_ready = False
        self.locks = True
        self._stack.addWidget(self.gate)
        self.visitor_window = VisitorWindow(self.shell.cameras, self)
        self.sign_in_button = button(tr("Sign in…"), self.lock, "primary")
        about = label(tr("The window locked because it was idle. Hands-free visits go on."), wrap=False)
        self.unattended = holder(row(about, None, self.sign_in_button), "banner", 3)
        self.unattended.setContentsMargins(12, 0, 12, 0)
        self.unattended.hide()
        self.frame = column(self.unattended, (self._stack, 1), spacing=0)
        self.setCentralWidget(holder(self.frame))
        self.setStatusBar(self.status)
        self.dress(self.gate, self.status, self.unattended, self.visitor_window)
        self.resize(self.screen().availableSize().boundedTo(QSize(1400, 860)))

        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._fall_idle)
        self.gate.opened.connect(self.enter)
        self.shell.signed_out.connect(self.lock)
        self.shell.changed.connect(self._set_idle_limit)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusWindowChanged.connect(self._watch_for_activity)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    @property
    def workspace(self) -> Workspace:
        """Built after the first painting, as that takes a while."""
        if self._workspace is None:
            self._workspace = Workspace(self.shell)
            self.dress(self._workspace.rail, *self._workspace.pages)
            self._stack.addWidget(self._workspace)
            self._workspace.lock_wanted.connect(self.lock)
            self._workspace.settings.theme_chosen.connect(self.use_theme)
            self._face_the_visitor(self._workspace)
            self._workspace.resize(self._stack.size())
            self._workspace.grab()
            self._workspace.rehearse()
        return self._workspace

    def _face_the_visitor(self, workspace: Workspace) -> None:
        for page, view in (
            (workspace.verify, workspace.verify.live),
            (workspace.enroll, workspace.enroll.capture.live),
        ):
            page.told.connect(self.visitor_window.tell)
            self.visitor_window.follow(view)
        switch = workspace.verify.strip.visitor_window
        switch.toggled.connect(self._show_visitor_window)
        self.visitor_window.closed.connect(lambda: switch.setChecked(False))

    def _show_visitor_window(self) -> None:
        if self.workspace.verify.strip.visitor_window.isChecked():
            self.visitor_window.put_up(self)
        else:
            self.visitor_window.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:
            self._painted = True
            self._watch_for_activity(self.windowHandle())
            QTimer.singleShot(0, self, self._prepare)

    def _prepare(self) -> None:
        if not self.shell.state:
            self.shell.front.call(self.shell.engines.warm_up)
        _ = self.workspace

    def enter(self, session: Session) -> None:
        def entered() -> None:
            self.gate.wipe()
            self._stack.setCurrentWidget(self.workspace)
            self.workspace.open(self.workspace.verify)
            self._show_visitor_window()
            self.status.say(tr("Loading the models…"))
            self.shell.front.submit(Desk.warm_up, self._warmed)

        def failed(error: StationError) -> None:
            self.shell.use(None)
            self.gate.reset(error)

        self.shell.enter(session, entered, failed)

    def _warmed(self, _: None) -> None:
        self._collector.settle()
        self.status.say()
        self.is_ready = True
        self.ready.emit()

    def lock(self, reason: str = "") -> None:
        """Close the gallery and the cameras, and take everything about people off the screen."""
        if not self.shell.state:
            return
        self._idle.stop()
        self.is_ready = False
        self.gate.account.setText(self.shell.state.account.name)
        self._leave_unattended(False)
        self._forget()
        self.visitor_window.shut()
        self.shell.leave()
        self.status.say()
        self.status.show_state()
        self._stack.setCurrentWidget(self.gate)
        self.gate.reset(reason)

    def _forget(self) -> None:
        while popup := QApplication.activePopupWidget():
            popup.hide()
        for dialog in self.findChildren(QDialog):
            dialog.done(QDialog.DialogCode.Rejected)
        self.workspace.forget()

    @property
    def _may_go_unattended(self) -> bool:
        """Only while every visitor proves to be live, since nobody is there to see a photograph held up."""
        state, strip = self.shell.state, self.workspace.verify.strip
        proven = state and challenges_at(self.shell) and state.settings.challenge is ChallengeRule.ALWAYS
        return bool(proven and strip.hands_free.isChecked())

    def _fall_idle(self) -> None:
        if self._may_go_unattended:
            self._forget()
            self.workspace.open(self.workspace.verify)
            self._leave_unattended(True)
            QTimer.singleShot(_SHORT_JOB_MILLISECONDS, self, self._lock_for_long_job)
        else:
            self._lock_as_idle()

    def _lock_for_long_job(self) -> None:
        """Its report would otherwise come up with nobody there."""
        if not self.unattended.isHidden() and (self.shell.back.busy or QApplication.activeModalWidget()):
            self._lock_as_idle()

    def _lock_as_idle(self) -> None:
        self.lock(tr("The window locked because it was idle."))

    def _leave_unattended(self, unattended: bool) -> None:
        """All that can then be done is to sign in, which locks the window first."""
        for part in (self.workspace.rail, self.status):
            part.setEnabled(not unattended)
            part.setVisible(not unattended)
        self.workspace.verify.leave_unattended(unattended)
        self.unattended.setVisible(unattended)

    def dress(self, *parts: QWidget) -> None:
        """Each part has its own copy of the style sheet, as restyling the whole window at once would stall it."""
        self._styled += parts
        for part in parts:
            part.setStyleSheet(self._sheet)

    def use_theme(self, choice: str) -> None:
        self.shell.preferences.set("theme", choice)
        self._sheet = theme.choose(choice)
        for turn, part in enumerate(sorted(self._styled, key=QWidget.isVisible, reverse=True)):
            delay = 0 if part.isVisible() else _RESTYLE_MILLISECONDS * turn
            QTimer.singleShot(delay, part, lambda part=part: part.setStyleSheet(self._sheet))
        if self._workspace:
            QTimer.singleShot(_RESTYLE_MILLISECONDS, self, self._workspace.thresholds.redraw)

    def _follow_system(self) -> None:
        if self.shell.preferences.get("theme", theme.SYSTEM) == theme.SYSTEM:
            QTimer.singleShot(0, self, lambda: self.use_theme(theme.SYSTEM))

    def _set_idle_limit(self) -> None:
        if not self.unattended.isHidden():
            if not self._may_go_unattended:
                self._lock_as_idle()
            return
        limit = self.shell.state.settings.idle_minutes * MINUTE_MILLISECONDS if self.shell.state else 0
        if self.locks and limit and not (self._idle.isActive() and self._idle.interval() == limit):
            self._idle.start(limit)

    def _watch_for_activity(self, window: QWindow | None) -> None:
        """Input passes through a native window first, so this filter sees far fewer events than one on every widget."""
        if window:
            window.installEventFilter(self)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() in _ACTIVITY and self._idle.isActive():
            self._idle.start()
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        self._idle.stop()
        if self._workspace:
            self._workspace.current.leave()
        self.visitor_window.hide()
        self.shell.close()
        self._collector.stop()
        super().closeEvent(event)
