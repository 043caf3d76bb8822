"""The list of people."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox

from station.desk import Desk
from station.domain.accounts import Permission
from station.domain.people import Person
from station.domain.traits import traits_label
from station.errors import ConsentError
from station.gui.pages.page import Page
from station.gui.pages.person_panel import PersonPanel
from station.gui.parts import intake
from station.gui.parts.basics import button, label, line, menu_button, row, shortcut
from station.gui.parts.dialogs import Question, ReportDialog, erasure_warning, reading_box
from station.gui.parts.table import Column, Count, Fetch, Table
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr


def _until(person: Person) -> str:
    return tr("ended {day}", day=person.consent.until) if person.consent.expired else person.consent.until


def _traits(person: Person) -> str:
    return tr("! Needs samples") if person.unusable else traits_label(person.traits)


class PeoplePage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("People"), "people")
        columns = (
            Column(tr("Id"), "id", lambda person: person.id, 130),
            Column(tr("Name"), "name", lambda person: person.name),
            Column(tr("Traits"), "traits", _traits, 150),
            Column(tr("Enrolled"), "enrolled_at", lambda person: clock.local(person.enrolled_at)[:10], 110),
            Column(tr("Consent until"), "consent_until", _until, 145),
        )
        self.search, self.count = line(tr("Search people"), tr("Search by id or name")), label(role="hint", wrap=False)
        self.expired, self.needing = QCheckBox(tr("Consent ended")), QCheckBox(tr("Need new samples"))
        self.table = Table(shell, tr("People"), columns, self._query, self._if_empty, identity=lambda one: one.key)
        self.panel = PersonPanel(shell)
        self.erase_expired_button = button(tr("Erase all whose consent ended…"), self._erase_expired)
        manifests = tr("Manifests (*.csv *.tsv *.txt);;All files (*)")
        self.import_button = menu_button(
            tr("Import"),
            {
                tr("From a manifest…"): lambda: self._import(intake.choose_file(self, tr("Import"), manifests)),
                tr("From a folder for each person…"): lambda: self._import(intake.choose_folder(self, tr("Import"))),
            },
        )
        self.fill(
            row(
                label(self.title, "title", wrap=False),
                self.count,
                None,
                self.erase_expired_button,
                self.import_button,
                spacing=12,
            ),
            row((self.search, 1), self.needing, self.expired, spacing=12),
            (row((self.table, 1), self.panel, spacing=12), 1),
        )
        self.search.textChanged.connect(self.table.start_over)
        self.expired.toggled.connect(self.table.start_over)
        self.needing.toggled.connect(self.table.start_over)
        self.table.chosen.connect(self.panel.show_person)
        self.table.activated.connect(lambda: self.panel.rename_button.setFocus())
        self.table.rows.loaded.connect(lambda: self.count.setText(tr("{count:,} listed", count=self.table.rows.total)))
        shortcut(self, QKeySequence.StandardKey.Find, self.search.setFocus)

    def enter(self) -> None:
        self.search.setFocus()
        self.panel.show_person(self.table.record)

    def refresh(self) -> None:
        expired = self.shell.state.expired if self.shell.state else 0
        self.expired.setText(tr("Consent ended ({count:,})", count=expired))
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
        return tr("Nobody is enrolled yet. Start on the Enroll page, or import people from files.")

    def _import(self, source: Path | None) -> None:
        if source is None or not self.shell.state:
            return
        settings, agreed = self.shell.state.settings, QCheckBox(tr("Everybody in it has agreed to this text"))
        partly = QCheckBox(tr("Enroll people without a trait that fails, and record the exception"))

        partly.setAccessibleName(partly.text())

        def start() -> None:
            if not agreed.isChecked():
                raise ConsentError(tr("Import needs everybody's consent. Tick the box if you have it."))
            run = partial(Desk.import_people, source=source, allow_partial=partly.isChecked())
            self.shell.in_background(
                lambda desk: run(desk, consent=desk.take_consent(version=settings.consent_version)),
                lambda report: ReportDialog(self, tr("Import of {name}", name=source.name), str(report)),
            )

        text = tr("Enroll everybody in {path}. Visits can go on meanwhile, and nothing is added twice.", path=source)
        fields = {
            tr("Consent"): reading_box(tr("Consent text"), settings.consent_text),
            "": agreed,
            " ": partly,
        }
        Question(self, self.shell, tr("Import people"), text, tr("Import"), start, fields=fields)

    def _erase_expired(self) -> None:
        count = self.shell.state.expired if self.shell.state else 0
        Question(
            self,
            self.shell,
            tr("Erase all whose consent ended?"),
            tr("People to erase: {count:,}. {warning}", count=count, warning=erasure_warning()),
            tr("Erase"),
            lambda: lambda desk: desk.admin.erase_expired(),
            lambda ids: self.shell.said.emit(tr("People erased: {count:,}.", count=len(ids)), "good"),
            danger=True,
        )
