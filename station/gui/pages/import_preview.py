"""The parts of the import dialog: which column is which, and the table of what would change."""

from functools import partial

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QFrame, QHeaderView, QTableView

from station.capture.columns import Columns
from station.capture.dates import DateOrder
from station.desk.importing import ImportReport
from station.gui import theme
from station.gui.parts.basics import choice, column, form, label
from station.gui.parts.table import Index
from station.gui.remedies import for_window
from station.support.language import tr
from station.support.text import shown

_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
_CHOICES_WIDTH, _COLUMN_WIDTHS, _ROW_HEIGHT = 290, (120, 200), 32


class ColumnChoices(QFrame):
    """`chosen` has the headers that the user picked, by field."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        captions = {
            "person": tr("Id"),
            "name": tr("Full name"),
            "first": tr("First name"),
            "last": tr("Last name"),
            "department": tr("Department"),
            "from": tr("Access from"),
            "until": tr("Access until"),
            "status": tr("Status"),
            "face": tr("Photo"),
            "left": tr("Left eye"),
            "right": tr("Right eye"),
            "frame": tr("Face and eyes"),
        }
        orders = {
            None: tr("As the list shows"),
            DateOrder.DAY_FIRST.value: tr("Day first"),
            DateOrder.MONTH_FIRST.value: tr("Month first"),
            DateOrder.YEAR_FIRST.value: tr("Year first"),
        }
        self._picked: dict[str, str] = {}
        self.boxes = {field: choice(caption, {}) for field, caption in captions.items()}
        self.dates = choice(tr("Dates"), orders)
        fields = form({captions[field]: box for field, box in self.boxes.items()} | {tr("Dates"): self.dates})
        fields.setVerticalSpacing(3)
        self.setLayout(column(label(tr("Which column holds what")), fields, None))
        self.setFixedWidth(_CHOICES_WIDTH)
        self.dates.activated.connect(self.changed)
        for field, box in self.boxes.items():
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setPlaceholderText(tr("Unclear: choose"))
            box.activated.connect(partial(self._pick, field))

    @property
    def chosen(self) -> dict[str, str]:
        return dict(self._picked)

    def offer(self, columns: Columns) -> None:
        for field, box in self.boxes.items():
            box.clear()
            box.addItem(tr("(none)"), "")
            for header in columns.headers:
                box.addItem(shown(header), header)
            unclear = field not in columns.read and (field == "person" or field in columns.found)
            box.setCurrentIndex(-1 if unclear else box.findData(columns.read.get(field, "")))
        self.show()

    def _pick(self, field: str, _place: int) -> None:
        header = self.boxes[field].currentData()
        self._picked = {other: one for other, one in self._picked.items() if one != header or not one} | {field: header}
        self.changed.emit()


class _Changes(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self._titles = tr("Outcome"), tr("Who or where"), tr("Details")
        # The three cells of each, and the shade of the first.
        self.lines: list[tuple[str, str, str, str]] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> str | None:
        return self._titles[section] if role == _ROLE.DisplayRole and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> str | QColor | None:
        line = self.lines[index.row()]
        if role == _ROLE.ForegroundRole and index.column() == 0:
            return theme.colour(line[-1])
        return shown(for_window(line[index.column()])) if role == _ROLE.DisplayRole else None


class ChangeTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.changes = _Changes()
        self.changes.setParent(self)
        self.setModel(self.changes)
        self.setAccessibleName(tr("Changes"))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setSectionResizeMode(len(_COLUMN_WIDTHS), QHeaderView.ResizeMode.Stretch)
        for place, width in enumerate(_COLUMN_WIDTHS):
            header.resizeSection(place, width)
        for signal in (header.sectionResized, self.verticalScrollBar().valueChanged):
            signal.connect(self._fit_rows_in_view)

    def show_report(self, report: ImportReport) -> None:
        """What needs a look comes first."""
        self.changes.beginResetModel()
        self.changes.lines = [
            *((tr("Refused"), place, reason, "bad") for place, reason in report.refused.items()),
            *((tr("Exception"), place, reason, "warn") for place, reason in report.excepted.items()),
            *((tr("Changed"), one.who, one.what, "accent") for one in report.updated),
            *((tr("Passed over"), place, reason, "warn") for place, reason in report.ignored.items()),
            *((tr("New"), one.who, one.what, "good") for one in report.added),
            *((tr("Not listed"), one.who, one.what, "muted") for one in report.missing),
        ]
        self.changes.endResetModel()
        self._fit_rows_in_view()

    def _fit_rows_in_view(self) -> None:
        """Reasons run to several lines, and measuring every row of a long list would take seconds."""
        first = max(self.rowAt(0), 0)
        for place in range(first, min(first + self.screen().size().height() // _ROW_HEIGHT, len(self.changes.lines))):
            self.resizeRowToContents(place)
