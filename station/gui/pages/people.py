"""The list of people."""

from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox

from station.desk import Desk
from station.domain.accounts import Permission
from station.domain.people import Person
from station.gui.pages.import_dialog import LIST_KINDS, ask_to_import
from station.gui.pages.page import Page
from station.gui.pages.person_dialogs import ask_for_day_visitor, ask_to_register
from station.gui.pages.person_panel import PersonPanel
from station.gui.pages.person_words import access_tone, access_words, samples_tone, samples_words
from station.gui.parts import intake
from station.gui.parts.basics import button, label, line, menu_button, row, shortcut
from station.gui.parts.dialogs import Question, ReportDialog, erasure_warning
from station.gui.parts.table import Column, Count, Fetch, Table
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr


class PeoplePage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("People"), "people")
        columns = (
            Column(tr("Id"), "id", lambda one: one.id, 95, access_tone),
            Column(tr("Name"), "name", lambda one: one.name, tone=access_tone),
            Column(tr("Kind"), "kind", lambda one: one.kind.label, 72),
            Column(tr("Department"), "organisation", lambda one: one.organisation, 130, grows=True),
            Column(tr("Access"), "access_until", access_words, 160, access_tone),
            Column(tr("Samples"), "traits", samples_words, 140, samples_tone),
            Column(tr("Consent until"), "consent_until", lambda one: one.consent.until, 135, optional=True),
            Column(tr("Registered"), "enrolled_at", lambda one: clock.local(one.enrolled_at)[:10], 115, optional=True),
        )
        self.search, self.count = line(tr("Search people"), tr("Search by id or name")), label(role="hint", wrap=False)
        self.expired, self.needing = QCheckBox(tr("Consent ended")), QCheckBox(tr("Need new samples"))
        self.table = Table(shell, tr("People"), columns, self._query, self._if_empty, identity=lambda one: one.key)
        self.panel = PersonPanel(shell)
        self.erase_expired_button = button(tr("Erase all whose consent ended…"), self._erase_expired)
        self.register_button = button(tr("Register…"), lambda: ask_to_register(self, shell, self._registered))
        self.visitor_button = button(
            tr("Day visitor…"), lambda: ask_for_day_visitor(self, shell, self._registered), "primary"
        )
        self.import_button = menu_button(
            tr("Import"),
            {
                tr("A list…"): lambda: self._import(intake.choose_file(self, tr("Import"), LIST_KINDS)),
                tr("A folder of pictures…"): lambda: self._import(intake.choose_folder(self, tr("Import"))),
            },
        )
        actions = self.erase_expired_button, self.import_button, self.register_button, self.visitor_button
        self.fill(
            row(label(self.title, "title", wrap=False), self.count, None, *actions, spacing=12),
            row((self.search, 1), self.needing, self.expired, spacing=12),
            (row((self.table, 1), self.panel, spacing=12), 1),
        )
        self.search.textChanged.connect(self.table.start_over)
        self.expired.toggled.connect(self.table.start_over)
        self.needing.toggled.connect(self.table.start_over)
        self.table.chosen.connect(self.panel.show_person)
        self.table.activated.connect(lambda: self.panel.edit_button.setFocus())
        self.table.rows.loaded.connect(lambda: self.count.setText(tr("{count:,} listed", count=self.table.rows.total)))
        self.panel.id_changed.connect(self.show_record)
        shortcut(self, QKeySequence.StandardKey.Find, self.search.setFocus)

    def show_record(self, person: Person) -> None:
        self.expired.setChecked(False)
        self.needing.setChecked(False)
        self.search.setText(person.id)
        self.search.selectAll()
        self.table.pick(person.key)

    def enter(self) -> None:
        self.search.setFocus()
        self.panel.show_person(self.table.record)

    def refresh(self) -> None:
        expired = self.shell.state.expired if self.shell.state else 0
        self.expired.setText(tr("Consent ended ({count:,})", count=expired))
        self.expired.setVisible(expired > 0 or self.expired.isChecked())
        needing = self.shell.state.needing_samples if self.shell.state else 0
        self.needing.setText(tr("Need new samples ({count:,})", count=needing))
        self.needing.setVisible(needing > 0 or self.needing.isChecked())
        self.erase_expired_button.setVisible(self.shell.may(Permission.ERASE) and expired > 0)
        self.table.reload()

    def leave(self) -> None:
        self.table.clear()

    def forget(self) -> None:
        self.search.clear()
        self.expired.setChecked(False)
        self.needing.setChecked(False)
        self.table.clear()

    def _query(self) -> tuple[Count, Fetch]:
        search, expired, needing = self.search.text(), self.expired.isChecked(), self.needing.isChecked()
        return (
            lambda desk: desk.count_people(search, expired, needing),
            lambda desk, part: desk.people(search, expired, part, needing),
        )

    def _if_empty(self) -> str:
        if self.shell.state and self.shell.state.people:
            return tr("Nobody fits this search.")
        return tr("Nobody is here yet. Enroll or register somebody, or import a staff list.")

    def _registered(self, person: Person) -> None:
        self.shell.said.emit(tr("{who} is registered.", who=person.who), "good")
        self.show_record(person)

    def _import(self, source: Path | None) -> None:
        if source:
            ask_to_import(self, self.shell, source)

    def _erase_expired(self) -> None:
        count = self.shell.state.expired if self.shell.state else 0
        text = tr("People to erase: {count:,}. Their records go too, with any bar.", count=count)
        Question(
            self,
            self.shell,
            tr("Erase all whose consent ended?"),
            f"{text}\n\n{erasure_warning()}",
            tr("Erase"),
            lambda: _erase_expired,
            lambda receipt: ReportDialog(self, tr("Receipt for an erasure"), receipt),
            danger=True,
        )


def _erase_expired(desk: Desk) -> str:
    """Returns what was done, in words."""
    ids = desk.admin.erase_expired()
    done = tr(
        "On {time}, {account} erased the people whose consent had ended: {count:,}.",
        time=clock.local(clock.stamp()),
        account=desk.account.name,
        count=len(ids),
    )
    owed = [
        tr("The scheduled backups in {path} still hold them, until the station can reach that folder.", path=path)
        for path in desk.backups.state().owed
    ]
    return "\n\n".join((done, ", ".join(ids), *owed))
