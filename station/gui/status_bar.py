"""Messages, the progress of long work, and the state of the gallery."""

from datetime import timedelta

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from station.desk.api import Status
from station.domain.accounts import Permission
from station.domain.settings import ChallengeRule
from station.gui.parts.basics import Notice, button, holder, label, row
from station.gui.shell import Shell
from station.gui.worker import Worker
from station.support import clock
from station.support.language import tr

_MESSAGE_SECONDS = 12
_AGE_MILLISECONDS = 30_000
_DESK_NAME_WIDTH = 160


class StatusBar(QStatusBar):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._working: Worker | None = None
        self.message, self.task, self.gallery = Notice(), label(role="hint", wrap=False), label(role="hint", wrap=False)
        self.backup, self.overdue, self.challenge = label(role="hint", wrap=False), Notice(), Notice()
        for warning in (self.overdue, self.challenge):
            warning.setWordWrap(False)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress, self.stop_button = QProgressBar(textVisible=False), button(tr("Stop"), self._stop)
        self.progress.setAccessibleName(tr("Progress"))
        self.progress.setFixedWidth(160)
        self.setSizeGripEnabled(False)
        self.setMinimumHeight(38)
        self.setContentsMargins(6, 0, 12, 0)
        self.addWidget(self.message, 1)
        for widget in (self.task, self.progress, self.stop_button):
            self.addPermanentWidget(widget)
        self._facts = holder(row(self.gallery, self.backup, self.overdue, self.challenge))
        self._facts.setContentsMargins(8, 0, 0, 0)
        self.addPermanentWidget(self._facts)
        ageing = QTimer(self, interval=_AGE_MILLISECONDS)
        ageing.timeout.connect(self.show_state)
        ageing.start()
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
        state = self._shell.state
        overdue, rule = bool(state and state.backup_overdue), state.settings.challenge if state else None
        self.gallery.setText("  ·  ".join(self._about(state)) if state else "")
        self.backup.setText(f"·  {_backup_age(state.last_backup)}" if state and not overdue else "")
        self.overdue.say(tr("! {backup}: overdue", backup=_backup_age(state.last_backup)) if state and overdue else "")
        limits = {
            ChallengeRule.OFF: tr("! Head turns are off"),
            ChallengeRule.WITHOUT_IRIS: tr("Head turns only without an iris"),
        }
        self.challenge.say(limits.get(rule, "") if rule else "", "warn" if rule is ChallengeRule.OFF else "")
        self.challenge.setToolTip(tr("Liveness: {meaning}.", meaning=rule.meaning) if rule else "")

    def _about(self, state: Status) -> list[str]:
        desk = self.fontMetrics().elidedText(state.desk, Qt.TextElideMode.ElideRight, _DESK_NAME_WIDTH)
        parts = [f"{desk} ({state.direction.label})", tr("{count:,} on site", count=state.on_site)]
        if state.expired and state.account.may(Permission.ERASE):
            parts.append(tr("{count:,} with ended consent", count=state.expired))
        if state.needing_samples:
            parts.append(tr("{count:,} in need of new samples", count=state.needing_samples))
        return parts

    def _progressed(self, worker: Worker, description: str, done: int, total: int) -> None:
        if description or self._working in (worker, None):
            self._working = worker if description else None
            self.task.setText(tr("{task}: {done:,} of {total:,}", task=description, done=done, total=total))
            self.progress.setRange(0, max(1, total))
            self.progress.setValue(done)
            for widget in (self.task, self.progress):
                widget.setVisible(bool(description))
            # A small screen has no room for both.
            self._facts.setHidden(bool(description))
            self.stop_button.setVisible(bool(description and self._shell.state))

    def _stop(self) -> None:
        if self._working and self._shell.state:
            self._working.stop_job()


def _backup_age(stamp: str) -> str:
    if not stamp:
        return tr("No backup yet")
    age = timedelta(seconds=clock.seconds_since(stamp))
    if age.days > 1:
        return tr("Backup {days:,} days ago", days=age.days)
    if hours := age // timedelta(hours=1):
        return tr("Backup {hours} h ago", hours=hours)
    minutes = age // timedelta(minutes=1)
    return tr("Backup {minutes} min ago", minutes=minutes) if minutes else tr("Backup just now")
