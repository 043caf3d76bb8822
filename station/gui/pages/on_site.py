"""The roll call: who is in the building."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence

from station.desk import Desk
from station.desk.api import Status
from station.domain.listings import Excerpt
from station.domain.people import Kind, Person
from station.errors import InputError
from station.gui.pages.page import Page
from station.gui.pages.person_dialogs import sign_out
from station.gui.pages.person_words import access_tone, access_words, short_time
from station.gui.parts import printing
from station.gui.parts.basics import button, label, line, menu_button, row, shortcut
from station.gui.parts.dialogs import Question
from station.gui.parts.table import Column, Count, Fetch, Table
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr
from station.support.text import searchable

_ORDERS: dict[str, Callable[[Person], str]] = {
    "name": lambda person: person.name or person.id,
    "id": lambda person: person.id,
    "kind": lambda person: person.kind,
    "organisation": lambda person: person.organisation,
    "host": lambda person: person.host,
    "since": lambda person: person.passage.at,
    "desk": lambda person: person.passage.desk,
    "access": lambda person: person.access.hindrance or "",
}
# Rows on the printed sheet for people who turn up at the assembly point and are not on it.
_SPARE_ROWS = 3


def _came_before_today(person: Person) -> bool:
    return not clock.local(person.passage.at).startswith(str(clock.today()))


def _since(person: Person) -> str:
    return f"{'! ' if _came_before_today(person) else ''}{short_time(person.passage.at)}"


class OnSitePage(Page):
    record_wanted = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("On site"), "on-site")
        columns = (
            Column(tr("Name"), "name", _ORDERS["name"]),
            Column(tr("Id"), "id", _ORDERS["id"], 105),
            Column(tr("Kind"), "kind", lambda person: person.kind.label, 80),
            Column(tr("Department"), "organisation", _ORDERS["organisation"]),
            Column(tr("Host"), "host", _ORDERS["host"], 150),
            Column(tr("Since"), "since", _since, 155, lambda person: "warn" if _came_before_today(person) else ""),
            Column(tr("Desk"), "desk", _ORDERS["desk"], 115),
            Column(tr("Access"), "access", access_words, 165, access_tone),
        )
        self.search, self.count = line(tr("Search on site"), tr("Search by id or name")), label(role="hint", wrap=False)
        self.table = Table(shell, self.title, columns, self._query, self._if_empty, identity=lambda one: one.key)
        self.print_button = button(tr("Print the roll call"), self._print, "primary")
        self.more_button = menu_button(
            tr("More"),
            {
                tr("Print on another printer…"): lambda: self._print(at_once=False),
                tr("Sign everybody out…"): self._sign_everybody_out,
            },
        )
        self.sign_out_button = button(tr("Sign out"), lambda: sign_out(shell, self.table.record))
        self.sign_out_button.setEnabled(False)
        about = tr(
            "People are listed from a match or a sign-in by hand until they leave by a desk or are signed out. "
            "A time with ! is from an earlier day: that person may have left without signing out."
        )
        title = label(self.title, "title", wrap=False)
        self.fill(
            row(title, self.count, None, self.more_button, self.print_button, spacing=12),
            row((self.search, 1), self.sign_out_button, spacing=12),
            (self.table, 1),
            label(about, "hint"),
        )
        self.search.textChanged.connect(self.table.start_over)
        self.table.chosen.connect(lambda person: self.sign_out_button.setEnabled(person is not None))
        self.table.activated.connect(lambda: self.record_wanted.emit(self.table.record) if self.table.record else None)
        shortcut(self, QKeySequence.StandardKey.Find, self.search.setFocus)
        shortcut(self, QKeySequence.StandardKey.Print, self.print_button.click)

    def enter(self) -> None:
        self.search.setFocus()

    def refresh(self) -> None:
        self.count.setText(tr("{count:,} in the building", count=self.shell.state.on_site if self.shell.state else 0))
        self.table.reload()

    def leave(self) -> None:
        """A search that was left behind would hide people from whoever looks next."""
        self.search.clear()
        self.table.clear()

    def forget(self) -> None:
        self.leave()

    def _query(self) -> tuple[Count, Fetch]:
        wanted = searchable(self.search.text())

        def found(desk: Desk) -> list[Person]:
            return [
                one for one in desk.site.roll_call() if wanted in searchable(one.id) or wanted in searchable(one.name)
            ]

        def fetch(desk: Desk, part: Excerpt) -> list[Person]:
            people = sorted(found(desk), key=lambda one: searchable(_ORDERS[part.order](one)), reverse=part.descending)
            return people[part.offset :][: part.limit]

        return lambda desk: len(found(desk)), fetch

    def _if_empty(self) -> str:
        return tr("Nobody on site fits this search.") if self.search.text() else tr("Nobody is on site.")

    def _print(self, at_once: bool = True) -> None:
        """Everybody, as of this moment, whatever the search shows."""

        def send(html: str) -> None:
            if at_once:
                with suppress(InputError):
                    printer = printing.print_at_once(html)
                    self.shell.said.emit(tr("The roll call was sent to {printer}.", printer=printer), "good")
                    return
            printing.print_html(self, html)

        self.shell.front.submit(lambda desk: as_sheet(desk.status(), desk.site.roll_call()), send)

    def _sign_everybody_out(self) -> None:
        def everybody(desk: Desk) -> None:
            for person in desk.site.roll_call():
                desk.site.sign_out(person.id)

        Question(
            self,
            self.shell,
            tr("Sign everybody out?"),
            tr("This empties the roll call, and cannot be undone. Do it only when you know that the site is empty."),
            tr("Sign everybody out"),
            lambda: everybody,
            danger=True,
        )


def as_sheet(state: Status, people: Sequence[Person]) -> str:
    """The roll call on paper, with a box to tick for each person."""
    visitors, box = sum(person.kind is Kind.VISITOR for person in people), "\N{BALLOT BOX}"
    # On every page, as the pages may be shared out.
    caption = ", ".join(filter(None, (state.settings.site, state.desk, clock.local(clock.stamp())[:16])))
    about = tr(
        "People on site: {count:,}. Staff: {staff:,}. Visitors: {visitors:,}. Printed by {account}.",
        count=len(people),
        staff=len(people) - visitors,
        visitors=visitors,
        account=state.account.name,
    )
    header = (tr("Here"), tr("Name"), tr("Id"), tr("Department or host"), tr("Since"))
    rows = [(box, one.name, one.id, _belonging(one), clock.local(one.passage.at)[:16]) for one in people]
    table = printing.as_table(header, rows + [(box, "", "", "", "")] * _SPARE_ROWS, caption)
    signature = tr("Checked by: {blank}  Time: {short}  Missing: {short}", blank="_" * 24, short="_" * 8)
    return printing.as_paragraphs(tr("Roll call"), about) + f"{table}<br><p>{printing.as_markup(signature)}</p>"


def _belonging(person: Person) -> str:
    if person.kind is Kind.STAFF:
        return person.organisation
    visitor = tr("Visitor of {host}", host=person.host) if person.host else person.kind.label
    return ", ".join(filter(None, (visitor, person.organisation)))
