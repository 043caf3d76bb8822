"""Importing a list or a folder of people."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from station.desk import Desk
from station.errors import ConsentError
from station.gui.parts.dialogs import Question, ReportDialog, reading_box
from station.gui.shell import Shell
from station.support.language import tr

LIST_KINDS = tr("Lists (*.xlsx *.csv *.tsv *.txt);;All files (*)")


def ask_to_import(parent: QWidget, shell: Shell, source: Path) -> None:
    if not shell.state:
        return
    settings, agreed = shell.state.settings, QCheckBox(tr("Everybody in it has agreed to this text"))
    partly = QCheckBox(tr("Enroll people without a trait that fails, and record the exception"))
    partly.setAccessibleName(partly.text())

    def start() -> None:
        if not agreed.isChecked():
            raise ConsentError(tr("Import needs everybody's consent. Tick the box if you have it."))
        run = partial(Desk.import_people, source=source, allow_partial=partly.isChecked())
        shell.in_background(
            lambda desk: run(desk, consent=desk.take_consent(version=settings.consent_version)),
            lambda report: ReportDialog(parent, tr("Import of {name}", name=source.name), str(report)),
        )

    text = tr("Enroll everybody in {path}. Visits can go on meanwhile, and nothing is added twice.", path=source)
    fields = {tr("Consent"): reading_box(tr("Consent text"), settings.consent_text), "": agreed, " ": partly}
    Question(parent, shell, tr("Import people"), text, tr("Import"), start, fields=fields)
