"""The fields of a record beside its id and name."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from station.domain.people import Kind, Person
from station.gui.parts.basics import button, choice, form, holder, label, line, row
from station.support import clock
from station.support.language import tr

_DAY_BEGINS, _DAY_ENDS = " 00:00:00", " 23:59:59"


class ProfileForm(QWidget):
    """It checks nothing: the desk does, when it is given the `profile`."""

    def __init__(self) -> None:
        super().__init__()
        self.kind = choice(tr("Kind"), {kind.value: kind.label for kind in (Kind.STAFF, Kind.VISITOR)})
        self.organisation = line(tr("Organisation"), tr("Organisation or department"))
        self.host, self.note = line(tr("Host"), tr("Whom a visitor has come to see")), line(tr("Note"))
        self.access_from, self.access_until = line(tr("Access from")), line(tr("Access until"))
        self.today_button = button(tr("Today only"), self.limit_to_today)
        self._texts = {
            "organisation": self.organisation,
            "host": self.host,
            "note": self.note,
            "access_from": self.access_from,
            "access_until": self.access_until,
        }
        self._shown: dict[str, str] = {}
        fields: dict[str, QWidget] = {
            tr("Kind"): self.kind,
            tr("Organisation"): self.organisation,
            tr("Host"): self.host,
            tr("Note"): self.note,
            tr("Access from"): self.access_from,
            tr("Access until"): holder(row((self.access_until, 1), self.today_button)),
        }
        self.rows = form(fields)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.setLayout(self.rows)
        self.kind.currentIndexChanged.connect(self._hint)
        self.show_person(None)

    def prepend(self, fields: Mapping[str, QWidget]) -> None:
        """Further fields, above the form's own and in line with them."""
        for place, (name, field) in enumerate(fields.items()):
            caption = label(name, "hint", wrap=False)
            caption.setMinimumHeight(field.sizeHint().height())
            self.rows.insertRow(place, caption, field)

    def show_person(self, person: Person | None) -> None:
        """With none, the fields are those of a new member of staff."""
        person = person or Person("")
        self.kind.setCurrentIndex(self.kind.findData(person.kind.value))
        self.rows.setRowVisible(self.kind, not person.holds_pass)
        self.organisation.setText(person.organisation)
        self.host.setText(person.host)
        self.note.setText(person.note)
        self.access_from.setText(_as_typed(person.access.start, _DAY_BEGINS))
        self.access_until.setText(_as_typed(person.access.until, _DAY_ENDS))
        self._shown = self._values()
        self._hint()

    def keep_to_a_pass(self, only: bool) -> None:
        """Whether to hide the fields that a new pass does not have."""
        for field in (self.kind, self.organisation, self.note, self.access_from):
            self.rows.setRowVisible(field, not only)
        self._hint()

    def profile(self) -> dict[str, str]:
        """Only what was changed since `show_person`."""
        return {name: value for name, value in self._values().items() if value != self._shown[name]}

    def type_in(self, profile: Mapping[str, str]) -> None:
        """As if the operator had made these changes."""
        for name, value in profile.items():
            if name == "kind":
                self.kind.setCurrentIndex(self.kind.findData(str(value)))
            else:
                self._texts[name].setText(value)

    def limit_to_today(self) -> None:
        for field in (self.access_from, self.access_until):
            field.setText(str(clock.today()))

    def _values(self) -> dict[str, str]:
        return {"kind": self.kind.currentData()} | {name: field.text().strip() for name, field in self._texts.items()}

    def _hint(self) -> None:
        ends = self.kind.isHidden() or self.kind.currentData() == Kind.VISITOR
        usual = tr("The end of the day") if ends else tr("No end")
        self.access_from.setPlaceholderText(tr("Now, or like {day} 08:00", day=clock.today()))
        self.access_until.setPlaceholderText(tr("{usual}, or like {day} 17:30", usual=usual, day=clock.today()))


def _as_typed(stamp: str, whole_day: str) -> str:
    """Without the time of day if the whole day counts, and else without the seconds."""
    return clock.local(stamp).removesuffix(whole_day)[:16] if stamp else ""
