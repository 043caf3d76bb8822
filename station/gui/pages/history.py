"""The list of attempts."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from PySide6.QtGui import QKeySequence

from station.domain.access import first_moment, last_moment
from station.domain.accounts import Permission
from station.domain.listings import AttemptFilter
from station.domain.liveness import Liveness
from station.domain.reasons import explained
from station.domain.settings import ATTEMPT_DAYS
from station.domain.sources import SOURCE_LABELS, source_label
from station.domain.traits import from_key, traits_label
from station.domain.verdict import DECISION_LABELS, Decision
from station.errors import InputError
from station.gui.pages.page import Page
from station.gui.parts import intake
from station.gui.parts.basics import button, choice, holder, label, line, row, shortcut
from station.gui.parts.day_field import DayField
from station.gui.parts.table import Column, Count, Fetch, Table
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr

Attempt = Mapping[str, Any]
_KINDS = {"verify": tr("Verify"), "identify": tr("Identify"), "admit": tr("By hand"), "enroll": tr("Enroll")}
_PASSED, _STOPPED, _UNDECIDED = ("✓", "good"), ("✕", "bad"), ("!", "warn")
# The sign and the colour of a decision.
_MARKS = {
    Decision.MATCH: _PASSED,
    Decision.ADMITTED: ("✓", "accent"),
    Decision.SIGNED_OUT: ("←", "muted"),
    **dict.fromkeys((Decision.NO_MATCH, Decision.NOT_LIVE, Decision.BARRED, Decision.LAPSED), _STOPPED),
}
_LIVENESS = {
    Liveness.PASSED: (tr("✓ Passed"), "good"),
    Liveness.FAILED: (tr("✕ Failed"), "bad"),
    Liveness.NOT_CHECKED: (tr("Not checked"), "muted"),
}
# In the place of a number of days.
BETWEEN = "between"


def _mark(attempt: Attempt) -> tuple[str, str]:
    return _MARKS.get(attempt["decision"], _UNDECIDED)


def _decision(attempt: Attempt) -> str:
    return f"{_mark(attempt)[0]} {DECISION_LABELS[attempt['decision']]}"


def _cause(attempt: Attempt) -> str:
    """Without the remedies, which were for the operator at the time."""
    reasons = [explained([code]) for code in attempt["reason_codes"]] or [attempt["reason"]]
    return ". ".join(reason.partition(". ")[0].removesuffix(".") for reason in reasons if reason)


def _liveness(attempt: Attempt) -> tuple[str, str]:
    """Nothing for a passage by hand."""
    return _LIVENESS.get(attempt["liveness"], ("", "")) if attempt["source"] else ("", "")


def _text(name: str) -> Callable[[Attempt], str]:
    return lambda attempt: attempt[name] or ""


def _number(name: str) -> Callable[[Attempt], str]:
    return lambda attempt: "" if attempt[name] is None else f"{attempt[name]:.3f}"


def _columns() -> tuple[Column, ...]:
    return (
        Column(tr("Time"), "at", lambda attempt: clock.local(attempt["at"]), 155),
        Column(tr("Id"), "person", _text("person"), 90),
        Column(tr("Name"), "name", _text("name"), 180, grows=True),
        Column(tr("Decision"), "decision", _decision, 155, lambda attempt: _mark(attempt)[1]),
        Column(tr("Cause"), "reason_codes", _cause),
        Column(tr("Liveness"), "liveness", lambda one: _liveness(one)[0], 105, lambda one: _liveness(one)[1]),
        Column(tr("Source"), "source", lambda attempt: source_label(attempt["source"]), 90),
        Column(tr("Desk"), "desk", _text("desk"), 105),
        Column(tr("Account"), "account", _text("account"), 110, optional=True),
        Column(tr("Distance"), "distance", _number("distance"), 92, optional=True),
        Column(tr("Threshold"), "threshold", _number("threshold"), 100, optional=True),
        Column(tr("Traits"), "traits", lambda one: traits_label(from_key(one["traits"])), 135, optional=True),
        Column(tr("Job"), "kind", lambda attempt: _KINDS.get(attempt["kind"], attempt["kind"]), 80, optional=True),
    )


class HistoryPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("History"), "history")
        self._columns, self._slip = _columns(), ""
        self.search = line(tr("Search attempts"), tr("Search by id or name"))
        self.count = label(role="hint", wrap=False)
        self.decision = choice(
            tr("Decision"), {"": tr("Any decision")} | {str(one): text for one, text in DECISION_LABELS.items()}
        )
        self.source = choice(
            tr("Source"), {"": tr("Any source")} | {str(one): text for one, text in SOURCE_LABELS.items()}
        )
        periods = {0: tr("All time"), 1: tr("Today"), 7: tr("7 days"), 30: tr("30 days"), 365: tr("A year")}
        self.period = choice(tr("Period"), {**periods, BETWEEN: tr("Between…")})
        self.first_day, self.last_day = (DayField(days_back=ATTEMPT_DAYS[1], days_ahead=0) for _ in range(2))
        for field, name in ((self.first_day, tr("First day")), (self.last_day, tr("Last day"))):
            field.setAccessibleName(name)
            field.setPlaceholderText(name)
            field.setFixedWidth(135)
        self._days = holder(row(self.first_day, label(tr("and"), wrap=False), self.last_day))
        self._days.hide()
        self.table = Table(
            shell, tr("Attempts"), self._columns, self._query, self._if_empty, descending=True, identity=dict
        )
        self.export_button, self.details = button(tr("Export as CSV…"), self._export), label(role="hint")
        self.fill(
            row(label(self.title, "title", wrap=False), self.count, None, self.export_button, spacing=12),
            row((self.search, 1), self.decision, self.source, self.period, self._days),
            (self.table, 1),
            self.details,
        )
        for typed in (self.search, self.first_day, self.last_day):
            typed.textChanged.connect(self.table.start_over)
        self.period.currentIndexChanged.connect(self._offer_days)
        for box in (self.decision, self.source, self.period):
            box.currentIndexChanged.connect(self.table.start_over)
        self.table.chosen.connect(self._show_details)
        self.table.rows.loaded.connect(lambda: self.count.setText(tr("{count:,} listed", count=self.table.rows.total)))
        shortcut(self, QKeySequence.StandardKey.Find, self.search.setFocus)
        self._show_details(None)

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

    def _offer_days(self) -> None:
        self._days.setVisible(between := self.period.currentData() == BETWEEN)
        if between:
            self.first_day.setText(str(clock.today() - timedelta(weeks=1)))
            self.last_day.setText(str(clock.today()))
            self.first_day.setFocus()
            self.first_day.selectAll()

    def _show_details(self, attempt: Attempt | None) -> None:
        """With what a small screen has no column for."""
        if attempt is None:
            self.details.setText(tr("Pick a row to see its details."))
            return
        cells = ((column.title, column.cell(attempt)) for column in self._columns if column.optional)
        facts = [f"{title}: {cell}" for title, cell in cells if cell]
        self.details.setText("  ·  ".join(filter(None, (*facts, attempt["reason"]))))

    @property
    def _filter(self) -> AttemptFilter:
        """Raises InputError for a slip in a date."""
        days, first, last = self.period.currentData(), None, None
        if days == BETWEEN:
            first, last = (field.day if field.text().strip() else None for field in (self.first_day, self.last_day))
            begins, ends = first_moment(first), last_moment(last)
            if ends and ends < begins:
                raise InputError(tr("The last day is before the first. Check both dates."))
        elif days:
            first = clock.today() - timedelta(days - 1)
        return AttemptFilter(self.search.text(), self.decision.currentData(), self.source.currentData(), first, last)

    def _query(self) -> tuple[Count, Fetch]:
        try:
            wanted, self._slip = self._filter, ""
        except InputError as error:
            self._slip = str(error)
        self.export_button.setEnabled(not self._slip)
        if self._slip:
            return lambda _: 0, lambda *_: []
        return lambda desk: desk.count_attempts(wanted), lambda desk, part: desk.attempts(wanted=wanted, excerpt=part)

    def _if_empty(self) -> str:
        if self._slip:
            return self._slip
        if self.search.text() or any(box.currentIndex() for box in (self.decision, self.source, self.period)):
            return tr("No attempt fits these filters.")
        return tr("There are no attempts yet. Every visit on the Verify page is listed here.")

    def _export(self) -> None:
        if path := intake.choose_target(self, tr("Export attempts"), "attempts.csv"):
            wanted = self._filter
            self.shell.in_background(
                lambda desk: desk.admin.export_attempts(path, wanted),
                lambda rows: self.shell.said.emit(
                    tr("Wrote {path}. Attempts: {rows:,}.", rows=rows, path=path), "good"
                ),
            )
