"""A table of any length, which fetches the rows in view on a worker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from station.desk import Desk
from station.domain.listings import Excerpt
from station.errors import StationError
from station.gui import theme
from station.gui.parts.pictures import write
from station.gui.shell import Shell
from station.support.text import shown

PAGE = 200
_PAGES_KEPT = 20
Index = QModelIndex | QPersistentModelIndex
Count = Callable[[Desk], int]
Fetch = Callable[[Desk, Excerpt], Sequence[Any]]
_ROOT = QModelIndex()
_DISPLAY = Qt.ItemDataRole.DisplayRole.value
_INK, _TIP = Qt.ItemDataRole.ForegroundRole.value, Qt.ItemDataRole.ToolTipRole.value
# The width that a column of no fixed width keeps before an optional column is shown.
_LEAST_SPARE = 170


@dataclass(frozen=True)
class Column:
    """`order` names the sort that it gives. A width of 0 takes the spare room.

    `tone` names a colour of the theme for a cell, or none. An `optional` column is shown where there is room for it.
    One that `grows` takes some of the room that is then left.
    """

    title: str
    order: str
    cell: Callable[[Any], str]
    width: int = 0
    tone: Callable[[Any], str] | None = None
    optional: bool = False
    grows: bool = False


class Rows(QAbstractTableModel):
    loaded = Signal()

    def __init__(self, shell: Shell, columns: Sequence[Column], descending: bool) -> None:
        super().__init__()
        self._shell, self._columns = shell, columns
        self.order, self.descending = columns[0].order, descending
        self.total, self._query = 0, 0
        self._fetch: Fetch | None = None
        self._pages: dict[int, Sequence[Any]] = {}
        self._wanted: list[int] = []
        self._fetching = False

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.total

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> str | None:
        return self._columns[section].title if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _DISPLAY) -> str | QColor | None:
        if role not in (_DISPLAY, _INK, _TIP) or (record := self.record(index.row())) is None:
            return None
        column = self._columns[index.column()]
        if role == _INK:
            return theme.colour(tone) if column.tone and (tone := column.tone(record)) else None
        text = shown(column.cell(record))
        # For a cell that is cut short. Qt would guess whether a tip is markup.
        return f"<qt>{escape(text)}</qt>" if role == _TIP and text else text

    def record(self, row: int) -> Any:
        page, place = divmod(row, PAGE)
        if page in self._pages:
            return next(iter(self._pages[page][place : place + 1]), None)
        if page not in self._wanted:
            # Only the pages asked for last are fetched, so dragging the scroll bar does not queue up work.
            self._wanted = [*self._wanted[-1:], page]
            self._fetch_next()
        return None

    def load(self, count: Count, fetch: Fetch, around: int = 0) -> None:
        """The old rows stay until the new ones are here. A later call makes this one void."""
        self._query += 1
        query, page = self._query, around // PAGE
        window = self._window(page)

        def job(desk: Desk) -> tuple[int, Sequence[Any]]:
            return (count(desk), fetch(desk, window)) if query == self._query else (0, [])

        def done(result: tuple[int, Sequence[Any]]) -> None:
            if query == self._query:
                self._replace(result[0], fetch, {page: result[1]})
                self.loaded.emit()

        self._shell.front.submit(job, done)

    def clear(self) -> None:
        self._query += 1
        self._replace(0, None, {})

    def _replace(self, total: int, fetch: Fetch | None, pages: dict[int, Sequence[Any]]) -> None:
        self.beginResetModel()
        self.total, self._fetch, self._pages, self._wanted, self._fetching = total, fetch, pages, [], False
        self.endResetModel()

    def _window(self, page: int) -> Excerpt:
        return Excerpt(self.order, self.descending, page * PAGE, PAGE)

    def _fetch_next(self) -> None:
        if self._wanted and not self._fetching and (fetch := self._fetch):
            self._fetching, page = True, self._wanted[-1]
            window, arrived = self._window(page), partial(self._arrived, self._pages, page)

            def failed(error: StationError) -> None:
                self._shell.complain(error)
                arrived([])

            self._shell.front.submit(lambda desk: fetch(desk, window), arrived, failed)

    def _arrived(self, pages: dict[int, Sequence[Any]], page: int, records: Sequence[Any]) -> None:
        if pages is self._pages:
            pages[page] = records
            if len(pages) > _PAGES_KEPT:
                del pages[next(iter(pages))]
            self._fetching, self._wanted = False, [one for one in self._wanted if one != page]
            last = min(self.total, (page + 1) * PAGE) - 1
            self.dataChanged.emit(self.index(page * PAGE, 0), self.index(last, len(self._columns) - 1))
            self._fetch_next()


class Table(QTableView):
    """`query` gives the current count and fetch functions, and `if_empty` the words for an empty table."""

    # The record of the current row, or None.
    chosen = Signal(object)

    def __init__(
        self,
        shell: Shell,
        name: str,
        columns: Sequence[Column],
        query: Callable[[], tuple[Count, Fetch]],
        if_empty: Callable[[], str],
        descending: bool = False,
        identity: Callable[[Any], object] = id,
    ) -> None:
        super().__init__()
        self.rows, self._columns = Rows(shell, columns, descending), columns
        self._query, self._if_empty, self._identity = query, if_empty, identity
        self._restore: tuple[int, object] = 0, None
        self._picked: object = None
        self._keeps_place = True
        self.record: Any = None
        self.rows.setParent(self)
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(32)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        for place, column in enumerate(columns):
            header.resizeSection(place, column.width)
            if not column.width:
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        sortable = all(column.order for column in columns)
        header.setSortIndicator(0, Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(sortable)
        header.setSectionsClickable(sortable)
        header.sortIndicatorChanged.connect(self._sort)
        self.selectionModel().currentRowChanged.connect(self._announce)
        self.rows.dataChanged.connect(self._announce)
        self.rows.loaded.connect(self._loaded)

    def reload(self, keep_place: bool = True) -> None:
        top = self.verticalScrollBar().value() if keep_place else 0
        self._keeps_place = keep_place
        self._restore = top, self._picked or (self.record and self._identity(self.record))
        self.rows.load(*self._query(), top)

    def pick(self, identity: object) -> None:
        """Reload from the top, and choose this record if it is among the first."""
        self._picked = identity
        self.reload(keep_place=False)

    def start_over(self) -> None:
        """The query has changed."""
        if self.isVisible():
            self.reload(keep_place=False)

    def clear(self) -> None:
        self._picked = None
        self.rows.clear()
        self._announce()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Alt with a digit sorts by that column, since a header cannot take the focus."""
        place, header = event.key() - Qt.Key.Key_1, self.horizontalHeader()
        by_digit = event.modifiers() == Qt.KeyboardModifier.AltModifier and 0 <= place < len(self._columns)
        if by_digit and header.sectionsClickable():
            turn = header.sortIndicatorSection() == place and not self.rows.descending
            header.setSortIndicator(place, Qt.SortOrder.DescendingOrder if turn else Qt.SortOrder.AscendingOrder)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        room = self.width() - sum(one.width or _LEAST_SPARE for one in self._columns if not one.optional)
        for place, column in enumerate(self._columns):
            if column.optional:
                room -= column.width
                self.setColumnHidden(place, room < 0)
        for place, column in enumerate(self._columns):
            if column.grows:
                self.setColumnWidth(place, column.width + max(0, room) // 3)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.total:
            with QPainter(self.viewport()) as painter:
                area = QRectF(self.viewport().rect()).adjusted(40, 0, -40, 0)
                write(painter, area, self._if_empty(), theme.colour("muted"))

    def _sort(self, place: int, order: Qt.SortOrder) -> None:
        self.rows.order, self.rows.descending = self._columns[place].order, order == Qt.SortOrder.DescendingOrder
        self.reload(keep_place=False)

    def _loaded(self) -> None:
        (top, wanted), self._picked = self._restore, None
        # By who it is and not by its place: the row that takes an erased person's place must not be chosen unasked.
        for row in range(top // PAGE * PAGE, min(self.rows.total, (top // PAGE + 1) * PAGE)) if wanted else ():
            if (record := self.rows.record(row)) and self._identity(record) == wanted:
                self.selectRow(row)
                break
        self.updateGeometries()
        self.verticalScrollBar().setValue(top)
        if not self._keeps_place:
            self.scrollTo(self.currentIndex())
        self._announce()

    def _announce(self) -> None:
        current = self.currentIndex()
        record = self.rows.record(current.row()) if current.isValid() else None
        if record is not self.record:
            self.record = record
            self.chosen.emit(record)
