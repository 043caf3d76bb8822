"""The list of attempts."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from PySide6.QtGui import QKeySequence

from station.domain.accounts import Permission
from station.domain.listings import AttemptFilter
from station.domain.sources import SOURCE_LABELS, source_label
from station.domain.traits import from_key, traits_label
from station.domain.verdict import DECISION_LABELS, Decision
from station.gui.pages.page import Page
from station.gui.parts import intake
from station.gui.parts.basics import button, choice, label, line, row, shortcut
from station.gui.parts.table import Column, Count, Fetch, Table
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr

Attempt = Mapping[str, Any]
_KINDS = {"verify": tr("Verify"), "identify": tr("Identify"), "admit": tr("Admit"), "enroll": tr("Enroll")}


def _decision(attempt: Attempt) -> str:
    sign = {Decision.MATCH: "✓", Decision.NO_MATCH: "✕"}.get(attempt["decision"], "!")
    return f"{sign} {DECISION_LABELS[attempt['decision']]}"


def _number(name: str) -> Callable[[Attempt], str]:
    return lambda attempt: "" if attempt[name] is None else f"{attempt[name]:.3f}"


class HistoryPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("History"), "history")
        columns = (
            Column(tr("Time"), "at", lambda attempt: clock.local(attempt["at"]), 160),
            Column(tr("Id"), "person", lambda attempt: attempt["person"] or "", 105),
            Column(tr("Name"), "name", lambda attempt: attempt["name"] or ""),
            Column(tr("Job"), "kind", lambda attempt: _KINDS[attempt["kind"]], 80),
            Column(tr("Decision"), "decision", _decision, 150),
            Column(tr("Distance"), "distance", _number("distance"), 92),
            Column(tr("Threshold"), "threshold", _number("threshold"), 100),
            Column(tr("Traits"), "traits", lambda attempt: traits_label(from_key(attempt["traits"])), 135),
            Column(tr("Source"), "source", lambda attempt: source_label(attempt["source"]), 95),
            Column(tr("Account"), "account", lambda attempt: attempt["account"], 92),
        )
        self.search, self.count = (
            line(tr("Search attempts"), tr("Search by id or name")),
            label(role="hint", wrap=False),
        )
        self.decision = choice(
            tr("Decision"), {"": tr("Any decision")} | {str(one): text for one, text in DECISION_LABELS.items()}
        )
        self.source = choice(
            tr("Source"), {"": tr("Any source")} | {str(one): text for one, text in SOURCE_LABELS.items()}
        )
        self.period = choice(
            tr("Period"), {0: tr("All time"), 1: tr("Today"), 7: tr("7 days"), 30: tr("30 days"), 365: tr("A year")}
        )
        self.table = Table(shell, tr("Attempts"), columns, self._query, self._if_empty, descending=True, identity=dict)
        self.export_button, self.reason = button(tr("Export as CSV…"), self._export), label(role="hint")
        self.fill(
            row(label(self.title, "title", wrap=False), self.count, None, self.export_button, spacing=12),
            row((self.search, 1), self.decision, self.source, self.period),
            (self.table, 1),
            self.reason,
        )
        self.search.textChanged.connect(self.table.start_over)
        for box in (self.decision, self.source, self.period):
            box.currentIndexChanged.connect(self.table.start_over)
        self.table.chosen.connect(lambda attempt: self.reason.setText((attempt and attempt["reason"]) or ""))
        self.table.rows.loaded.connect(lambda: self.count.setText(tr("{count:,} listed", count=self.table.rows.total)))
        shortcut(self, QKeySequence.StandardKey.Find, self.search.setFocus)

    def enter(self) -> None:
        self.search.setFocus()

    def refresh(self) -> None:
        self.export_button.setVisible(self.shell.may(Permission.EXPORT))
        self.table.reload()

    def leave(self) -> None:
        self.table.clear()

    def forget(self) -> None:
        self.search.clear()
        self.table.clear()

    @property
    def _filter(self) -> AttemptFilter:
        days = self.period.currentData()
        first_day = clock.today() - timedelta(days - 1) if days else None
        return AttemptFilter(self.search.text(), self.decision.currentData(), self.source.currentData(), first_day)

    def _query(self) -> tuple[Count, Fetch]:
        wanted = self._filter
        return lambda desk: desk.count_attempts(wanted), lambda desk, part: desk.attempts(wanted=wanted, excerpt=part)

    def _if_empty(self) -> str:
        if self._filter == AttemptFilter():
            return tr("There are no attempts yet. Every visit on the Verify page is listed here.")
        return tr("No attempt fits these filters.")

    def _export(self) -> None:
        if path := intake.choose_target(self, tr("Export attempts"), "attempts.csv"):
            wanted = self._filter
            self.shell.in_background(
                lambda desk: desk.admin.export_attempts(path, wanted),
                lambda rows: self.shell.said.emit(
                    tr("Wrote {path}. Attempts: {rows:,}.", rows=rows, path=path), "good"
                ),
            )
