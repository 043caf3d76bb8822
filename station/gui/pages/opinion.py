"""The classic scheme's second opinion on the samples that are on screen."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from station.desk import Desk
from station.domain.traits import Trait
from station.gui.parts.dialogs import ReportDialog
from station.gui.previews import Preview
from station.gui.shell import Shell
from station.papers.classic.opinion import classic_opinion
from station.support.language import tr


def ask_second_opinion(parent: QWidget, shell: Shell, person_id: str, shown: Mapping[Trait, Preview]) -> None:
    probe = {trait: one.sample for trait, one in shown.items()}

    def job(desk: Desk) -> str:
        opinion = desk.second_opinion(person_id, probe, classic_opinion)
        lines = [
            tr("{name}: distance {distance:.3f}, threshold {threshold:.3f}", name=name, distance=score, threshold=limit)
            for name, (score, limit) in opinion.scores.items()
        ]
        verdict = (
            tr("The classic scheme finds a match.")
            if opinion.agrees_match
            else tr("The classic scheme finds no match.")
        )
        caveat = tr("This is advice and changes no decision. The classic scheme can pass a visitor on a face alone.")
        return "\n".join([verdict, "", *lines, "", caveat])

    shell.front.submit(job, lambda text: ReportDialog(parent, tr("Second opinion"), text))
