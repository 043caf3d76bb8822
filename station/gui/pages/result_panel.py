"""The outcome of a visit: the verdict, whom it is about, what to do, and the evidence."""

import math
import time

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from station.domain.people import Kind, Person
from station.domain.verdict import Verdict
from station.gui import theme
from station.gui.pages.evidence import Bits, Gauge, Shares, Trace
from station.gui.pages.pass_decoding import PassBits
from station.gui.pages.wordings import Wording, of_wait
from station.gui.parts.banner import Banner
from station.gui.parts.basics import Notice, button, column, holder, label, row
from station.gui.parts.pictures import Picture
from station.gui.previews import Record
from station.support.language import tr

# The photo is as large as fits beside words that have this share of the width, and so many pixels at least.
_WORDS_SHARE, _WORDS_WIDTH = 0.42, 310
# Longer words of a record are cut short, so that they never push the advice out of view.
_MOST_LETTERS = 90


class ResultPanel(QFrame):
    def __init__(self, actions: QWidget) -> None:
        super().__init__()
        self.setObjectName("card")
        self.banner, self.gauge, self.shares, self.trace, self.bits = Banner(), Gauge(), Shares(), Trace(), Bits()
        self.decoding = PassBits()
        self.photo = Picture(tr("Enrolled photo"), QSize(110, 110), tr("Enrolled photo"))
        self.who, self.about, self.standing = label(role="who"), label(role="hint"), Notice()
        self.advice, self.detail = label(role="advice"), label(role="hint")
        self.details_button = button(tr("Details"), role="fold")
        self.details_button.setCheckable(True)
        self.details_button.toggled.connect(self._fold)
        self.details = holder(column(row((self.shares, 1), (self.trace, 1), spacing=16), self.bits))
        self.trace.setMaximumHeight(90)
        self._words = words = holder(
            column(self.who, self.about, self.standing, self.advice, self.detail, None, spacing=6)
        )
        # Wrapped labels would otherwise make the window grow with a long message.
        words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        last_row = row(self.details_button, None, actions, spacing=6)
        last_row.addStrut(self.details_button.sizeHint().height() + 8)
        (photo := column((self.photo, 1), spacing=0)).addStretch()
        middle = row(photo, (words, 1), spacing=14)
        self.setLayout(
            layout := column((self.banner, 1), (middle, 3), self.gauge, self.decoding, self.details, last_row)
        )
        layout.setContentsMargins(14, 14, 14, 10)
        self.setMinimumWidth(540)
        self._fold(False)
        self._countdown, self._wait_ends = QTimer(self, interval=250), 0.0
        self._countdown.timeout.connect(lambda: self._write(of_wait(math.ceil(self._wait_ends - time.monotonic()))))

    def show_wording(self, wording: Wording, verdict: Verdict | None = None) -> None:
        self._countdown.stop()
        self._write(wording)
        for drawing in (self.gauge, self.shares, self.bits, self.decoding):
            drawing.show_verdict(verdict)

    def count_down(self, seconds: int) -> None:
        """A wait, until another wording is shown."""
        self._wait_ends = time.monotonic() + seconds
        self._countdown.start()

    def _write(self, wording: Wording) -> None:
        self.banner.say(wording.headline, wording.tone, wording.note)
        for words, text in ((self.advice, wording.advice), (self.detail, wording.cause)):
            words.setText(text)
            words.setVisible(bool(text))

    def show_person(self, record: Record | None, confirmed: bool = True, discreet: bool = False) -> None:
        """One who is not `confirmed` is only claimed. A `discreet` panel keeps the reason for a bar to itself."""
        person = record.person if record else None
        name = _cut(person.name or person.id) if person else ""
        self._name(name if confirmed or not name else tr("Claims to be {name}", name=name))
        self.about.setText(_about(person, discreet) if person else "")
        self.about.setVisible(person is not None)
        self.standing.say(_standing(person) if person and not discreet else "")
        self.photo.show_image(record.photo if record else None)
        # A pass has neither a photo nor distances.
        by_pass = bool(person and person.holds_pass)
        for part in (self.photo, self.gauge, self.details_button):
            part.setVisible(not by_pass)
        self.details.setVisible(self.details_button.isChecked() and not by_pass)

    def show_nobody(self) -> None:
        self.show_person(None)
        self._name(tr("Unknown visitor"))

    def _name(self, text: str) -> None:
        self.who.setText(text)
        self.who.setVisible(bool(text))

    def _fold(self, unfolded: bool) -> None:
        self.details.setVisible(unfolded)
        self.details_button.setIcon(theme.icon("up" if unfolded else "down"))
        self._size_photo()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._size_photo()

    def _size_photo(self) -> None:
        if layout := self.layout():
            layout.activate()
        widest = self.width() - max(_WORDS_WIDTH, round(_WORDS_SHARE * self.width()))
        side = max(self.photo.minimumHeight(), min(widest, self._words.height()))
        self.photo.setFixedWidth(side)
        self.photo.setMaximumHeight(side)


def _about(person: Person, discreet: bool) -> str:
    visitor = "" if person.kind is Kind.STAFF else person.kind.label
    host = person.host and tr("Host: {name}", name=person.host)
    facts = "  ·  ".join(filter(None, (person.id, visitor, person.organisation, host)))
    return "\n".join(_cut(line) for line in (facts, "" if discreet else person.note) if line)


def _standing(person: Person) -> str:
    if person.access.bar:
        return _cut(tr("Barred: {reason}", reason=person.access.bar))
    if person.revoked:
        return tr("Revoked")
    return tr("Access {limits}", limits=person.access) if person.access.hindrance else ""


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…"
