"""The accounts, and the audit log of what they did."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from station.desk import Desk
from station.domain.accounts import Account, Role
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, choice, column, label, line, row
from station.gui.parts.dialogs import NewPassphrase, Question
from station.gui.parts.table import Column, Count, Fetch, Table
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr

_MEANINGS = {
    Role.OPERATOR: tr("Enrolls and verifies."),
    Role.SUPERVISOR: tr("Also overrides checks, or approves that for an operator."),
    Role.ADMINISTRATOR: tr("May do everything."),
}
# Those of consent texts, models and scanners mean nothing to a reader. The export has them.
_DIGESTS = re.compile(r"^text [0-9a-f]+ |(?<=^consent_text) = \w+ \(was \w+\)|, (digest|certificate) [0-9a-fA-F:]+")


class AccountsTab(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        columns = (
            Column(tr("Account"), "", lambda one: one.name),
            Column(tr("Role"), "", lambda one: one.role.label, 300),
        )
        self.table = Table(shell, tr("Accounts"), columns, self._query, str, identity=lambda one: one)
        self.add_button = button(tr("Add account…"), self._add, "primary")
        self.reset_button = button(tr("Reset passphrase…"), lambda: self._reset(self.table.record))
        self.remove_button = button(tr("Remove…"), lambda: self._remove(self.table.record))
        about = tr(
            "Operators enroll and verify. Supervisors also admit by hand, lift waits and correct records, and can "
            "approve that at an operator's screen. Administrators also bar, erase, export and change settings."
        )
        buttons = row((label(about, "hint"), 1), self.reset_button, self.remove_button, self.add_button)
        self.setLayout(column(buttons, (self.table, 1)))
        self.table.chosen.connect(self._chosen)
        self._chosen(None)

    def _query(self) -> tuple[Count, Fetch]:
        return lambda desk: len(desk.admin.accounts()), lambda desk, part: desk.admin.accounts()[part.offset :]

    def _chosen(self, account: Account | None) -> None:
        for each in (self.reset_button, self.remove_button):
            each.setEnabled(bool(account and self._shell.state and account != self._shell.state.account))

    def _add(self) -> None:
        name, passphrase = line(tr("Account")), NewPassphrase()
        role = choice(tr("Role"), {one.value: one.label for one in Role})
        meaning = label(_MEANINGS[Role.OPERATOR], "hint")
        role.currentIndexChanged.connect(lambda: meaning.setText(_MEANINGS[Role(role.currentData())]))

        def prepare() -> Callable[[Desk], None]:
            given = name.text(), passphrase.text(), role.currentData()
            return lambda desk: desk.admin.add_account(*given)

        fields = {tr("Account"): name, tr("Role"): role, "": meaning, **passphrase.fields}
        text = tr("Give each person an account of their own, so that the log says who did what.")
        Question(self, self._shell, tr("Add account"), text, tr("Add"), prepare, fields=fields)

    def _reset(self, account: Account) -> None:
        passphrase = NewPassphrase()

        def prepare() -> Callable[[Desk], None]:
            typed = passphrase.text()
            return lambda desk: desk.admin.reset_passphrase(account.name, typed)

        text = tr("{name} is signed out everywhere, and signs in with this from now on.", name=account.name)
        Question(self, self._shell, tr("Reset passphrase"), text, tr("Reset"), prepare, fields=passphrase.fields)

    def _remove(self, account: Account) -> None:
        text = tr("{name} is signed out everywhere. Their entries in the log stay.", name=account.name)

        def remove(desk: Desk) -> None:
            desk.admin.remove_account(account.name)

        Question(self, self._shell, tr("Remove this account?"), text, tr("Remove"), lambda: remove, danger=True)


def _detail(entry: Mapping[str, Any]) -> str:
    return " – ".join(filter(None, (_DIGESTS.sub("", entry["detail"]), entry["note"])))


class AuditTab(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        columns = (
            Column(tr("Entry"), "", lambda entry: str(entry["entry"]), 75),
            Column(tr("Time"), "", lambda entry: clock.local(entry["at"]), 165),
            Column(tr("Account"), "", lambda entry: entry["account"], 120),
            Column(tr("Action"), "", lambda entry: entry["action"], 160),
            Column(tr("Person"), "", lambda entry: entry["person"] or "", 130),
            Column(tr("Detail"), "", _detail),
        )
        self.search, self.notice = line(tr("Search the log"), tr("Search the log")), Notice()
        self.table = Table(
            shell, tr("Audit log"), columns, self._query, lambda: tr("No entry has these words."), identity=dict
        )
        self.whole_entry = label(role="hint")
        self.export_button = button(tr("Export as CSV…"), self._export)
        self.check_button = button(tr("Check the log"), self._check, "primary")
        about = tr("Who did what and when. The check finds edited or removed entries, and a cut-off end.")
        tools = row((self.search, 1), self.export_button, self.check_button)
        self.setLayout(column(label(about, "hint"), tools, self.notice, (self.table, 1), self.whole_entry))
        self.search.textChanged.connect(self.table.start_over)
        self.table.chosen.connect(lambda entry: self.whole_entry.setText(_detail(entry) if entry else ""))

    def _query(self) -> tuple[Count, Fetch]:
        search = self.search.text()
        return (
            lambda desk: desk.admin.count_audit(search),
            lambda desk, part: desk.admin.audit(part.limit, part.offset, search),
        )

    def _export(self) -> None:
        if path := intake.choose_target(self, tr("Export the audit log"), "audit.csv"):
            search = self.search.text()
            self._shell.in_background(
                lambda desk: desk.admin.export_audit(path, search),
                lambda rows: self.notice.say(tr("✓ Wrote {path}. Entries: {rows:,}.", path=path, rows=rows), "good"),
            )

    def _check(self) -> None:
        self.notice.say(tr("Checking…"), "")
        self._shell.back.submit(
            lambda desk: desk.admin.check_audit(),
            lambda count: self.notice.say(tr("✓ The log is whole. Entries: {count:,}.", count=count), "good"),
            self.notice.say,
        )
