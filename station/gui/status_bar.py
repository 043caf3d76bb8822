"""Messages, the progress of long work, and the state of the gallery."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from station.domain.accounts import Permission
from station.gui.parts.basics import Notice, button, label
from station.gui.shell import Shell
from station.gui.worker import Worker
from station.support.language import tr

_MESSAGE_SECONDS = 12


class StatusBar(QStatusBar):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._working: Worker | None = None
        self.message, self.task, self.gallery = Notice(), label(role="hint", wrap=False), label(role="hint", wrap=False)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress, self.stop_button = QProgressBar(textVisible=False), button(tr("Stop"), self._stop)
        self.progress.setAccessibleName(tr("Progress"))
        self.progress.setFixedWidth(160)
        self.setSizeGripEnabled(False)
        self.setMinimumHeight(38)
        self.setContentsMargins(6, 0, 12, 0)
        self.addWidget(self.message, 1)
        for widget in (self.task, self.progress, self.stop_button, self.gallery):
            self.addPermanentWidget(widget)
        self._fade = QTimer(self, singleShot=True, interval=1000 * _MESSAGE_SECONDS)
        self._fade.timeout.connect(self.message.say)
        shell.said.connect(self.say)
        shell.changed.connect(self.show_state)
        for worker in (shell.front, shell.back, shell.sign_in):
            worker.progressed.connect(self._progressed)
        self._progressed(shell.back, "", 0, 0)
        self.message.hide()

    def say(self, text: str = "", tone: str = "") -> None:
        self.message.say(text, tone)
        self._fade.start()

    def show_state(self) -> None:
        parts = []
        if state := self._shell.state:
            parts = [tr("{count:,} enrolled", count=state.people), tr("{pack} face pack", pack=state.settings.pack)]
            if state.expired and state.account.may(Permission.ERASE):
                parts.insert(1, tr("{count:,} with ended consent, listed under People", count=state.expired))
            if state.needing_samples:
                parts.insert(1, tr("{count:,} in need of new samples", count=state.needing_samples))
        self.gallery.setText("  ·  ".join(parts))

    def _progressed(self, worker: Worker, description: str, done: int, total: int) -> None:
        if description or self._working in (worker, None):
            self._working = worker if description else None
            self.task.setText(tr("{task}: {done:,} of {total:,}", task=description, done=done, total=total))
            self.progress.setRange(0, max(1, total))
            self.progress.setValue(done)
            for widget in (self.task, self.progress):
                widget.setVisible(bool(description))
            self.stop_button.setVisible(bool(description and self._shell.state))

    def _stop(self) -> None:
        if self._working and self._shell.state:
            self._working.stop_job()
