"""The field that takes a visitor's claim, from a keyboard or a badge scanner."""

import re
import time
from collections.abc import Callable

from PySide6.QtCore import QModelIndex, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCompleter, QLineEdit

from station.domain.listings import Excerpt
from station.domain.people import Person
from station.gui.shell import Shell
from station.support.language import tr
from station.support.text import searchable, shown

_ID = Qt.ItemDataRole.UserRole
_TYPING_SECONDS = 5.0


class ClaimField(QLineEdit):
    """Offers people as the operator types, but changes the text only when one is picked, so a badge's id is kept.

    The only person whose name fits is picked beforehand, for Enter to take.
    """

    def __init__(self, shell: Shell, paste_images: Callable[[], bool]) -> None:
        super().__init__(placeholderText=tr("Scan a badge, or type an id or a name"))
        self.setObjectName("claim")
        self.setAccessibleName(tr("Claimed person"))
        self._shell, self._paste_images = shell, paste_images
        self.offers = QStandardItemModel(self)
        self.picker = QCompleter(self.offers, self)
        self.picker.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.picker.setWidget(self)
        self.picker.activated[QModelIndex].connect(lambda index: self.setText(index.data(_ID)))  # type: ignore[index]
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self._search)
        self._asked: str | None = None
        self._typed_at: float | None = None
        self.textEdited.connect(self._edited)

    @property
    def is_being_typed(self) -> bool:
        return self._typed_at is not None and time.monotonic() - self._typed_at < _TYPING_SECONDS

    def reset(self) -> None:
        self.clear()
        self.hold_for_next()

    def hold_for_next(self) -> None:
        """The text stays, until the next badge replaces it."""
        self._typed_at = None
        self.withdraw_offers()
        self.selectAll()
        self.setFocus()

    def _edited(self) -> None:
        self._typed_at = time.monotonic()
        self._pause.start()
        # What was picked for an earlier text must not take the place of a badge that is scanned now.
        if popup := self.picker.popup():
            popup.selectionModel().clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.picker.popup()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and popup and popup.isVisible():
            if popup.selectionModel().hasSelection():
                self.setText(popup.currentIndex().data(_ID))
            self.withdraw_offers()
            self.returnPressed.emit()
        elif event.key() == Qt.Key.Key_Down:
            self._search()
        elif not (event.matches(QKeySequence.StandardKey.Paste) and self._paste_images()):
            super().keyPressEvent(event)

    def withdraw_offers(self) -> None:
        self._pause.stop()
        self._asked = None
        self.offers.clear()
        if popup := self.picker.popup():
            popup.hide()

    def _search(self) -> None:
        self._asked = text = self.text()

        def found(people: list[Person]) -> None:
            if text == self._asked == self.text() and self.isVisible():
                self.withdraw_offers()
                for person in people:
                    self.offers.appendRow(item := QStandardItem(shown(f"{person.id}    {person.name}")))
                    item.setData(person.id, _ID)
                if people and (popup := self.picker.popup()):
                    self.picker.complete()
                    picked = len(people) == 1 and _names(text, people[0])
                    popup.setCurrentIndex(popup.model().index(0, 0) if picked else QModelIndex())

        self._shell.front.submit(lambda desk: desk.people(text, excerpt=Excerpt("id", limit=8)), found)


def _names(text: str, person: Person) -> bool:
    """Whether the text begins a part of the name. One that has a digit, or is a part of the id, may be a badge."""
    typed = searchable(text)
    may_be_badge = any(letter.isdigit() for letter in typed) or typed in searchable(person.id)
    return not may_be_badge and bool(re.search(rf"\b{re.escape(typed)}", searchable(person.name)))
