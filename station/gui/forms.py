"""The two forms: who is being verified, and who is being enrolled."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QHBoxLayout, QLineEdit, QPushButton, QWidget

from station.desk import consent_text
from station.gui.widgets import plain_label, primary_button


class VerifyForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.person = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.person.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        # Completing in place would turn a typed id into a longer one, or into another letter case.
        self.person.setCompleter(None)  # type: ignore[arg-type]
        self.verify_button, self.identify_button = primary_button("Verify"), QPushButton("Identify")
        self.identify_button.setToolTip("Search everybody who is enrolled")
        buttons, layout = QHBoxLayout(), QFormLayout(self)
        buttons.addWidget(self.verify_button)
        buttons.addWidget(self.identify_button)
        layout.addRow("Claimed &id", self.person)
        layout.addRow(buttons)
        layout.addRow(
            plain_label("Capture the visitor's face and eyes, then verify their claim or identify them.", "hint")
        )

    def offer(self, ids: list[str]) -> None:
        typed = self.person.currentText()
        self.person.clear()
        self.person.addItems(ids)
        self.person.setCurrentIndex(self.person.findText(typed, Qt.MatchFlag.MatchCaseSensitive))
        self.person.setEditText(typed)


class EnrollForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.person, self.name = QLineEdit(), QLineEdit()
        self.consent = QCheckBox("The person has read this and &consents")
        self.enroll_button = primary_button("Enroll")
        layout = QFormLayout(self)
        layout.addRow("&Id", self.person)
        layout.addRow("&Name", self.name)
        layout.addRow(plain_label(consent_text(), "hint"))
        layout.addRow(self.consent)
        layout.addRow(self.enroll_button)

    def clear(self) -> None:
        self.person.clear()
        self.name.clear()
        self.consent.setChecked(False)
