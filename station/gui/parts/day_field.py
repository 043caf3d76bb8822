"""A field for a date."""

from datetime import date, datetime

from PySide6.QtCore import QDate, QRect, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCalendarWidget, QLineEdit, QToolButton

from station.errors import InputError
from station.support import assets, clock
from station.support.language import tr


class DayField(QLineEdit):
    """Typed, or picked from a calendar of so many days. Qt's own date field drops keys and mends dates unasked."""

    def __init__(self, days_back: int, days_ahead: int) -> None:
        super().__init__(placeholderText=tr("Year-month-day"))
        self._days_back, self._days_ahead = days_back, days_ahead
        icon = QIcon(str(assets.RESOURCES / "icons" / "down.svg"))
        self.addAction(icon, QLineEdit.ActionPosition.TrailingPosition).triggered.connect(self._open_calendar)
        (self.calendar_button,) = self.findChildren(QToolButton)
        self.calendar_button.setAccessibleName(tr("Calendar"))
        self.calendar_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @property
    def day(self) -> date:
        try:
            return datetime.strptime(self.text().strip(), "%Y-%m-%d").date()
        except ValueError:
            raise InputError(
                tr(
                    "{text!r} is not a date. Type it as year-month-day, like {day}.",
                    text=self.text(),
                    day=clock.today(),
                )
            ) from None

    def _open_calendar(self) -> None:
        def picked(day: QDate) -> None:
            self.setText(day.toString(Qt.DateFormat.ISODate))
            calendar.close()

        calendar, today = QCalendarWidget(self), QDate.fromString(str(clock.today()), Qt.DateFormat.ISODate)
        calendar.setWindowFlags(Qt.WindowType.Popup)
        calendar.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        calendar.setDateRange(today.addDays(-self._days_back), today.addDays(self._days_ahead))
        calendar.setSelectedDate(QDate.fromString(self.text(), Qt.DateFormat.ISODate))
        calendar.clicked.connect(picked)
        calendar.activated.connect(picked)
        place = QRect(self.mapToGlobal(self.rect().bottomLeft()), calendar.sizeHint() * 1.3)
        place.moveRight(min(place.right(), self.screen().availableGeometry().right()))
        calendar.setGeometry(place)
        calendar.show()
        calendar.setFocus()
