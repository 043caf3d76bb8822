"""Labels, buttons and layouts, made the same way everywhere."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from station.errors import StationError
from station.gui.remedies import for_window
from station.support.text import shown

# A widget or a layout, with or without its share of spare room; or None for spare room alone.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


class Label(QLabel):
    """Names and file paths reach labels, and must never be read as markup or change the order of the text."""

    def __init__(self, wrap: bool = True) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)

    def setText(self, text: str) -> None:
        super().setText(shown(text))


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    made = Label(wrap)
    made.setText(text)
    made.setObjectName(role)
    return made


class Notice(Label):
    """A message that takes room only while there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.hide()

    def say(self, text: object = "", tone: str = "warn") -> None:
        self.setText(for_window(str(text)) if isinstance(text, StationError) else str(text))
        self.setVisible(bool(self.text()))
        if self.property("tone") != tone:
            self.setProperty("tone", tone)
            self.style().polish(self)


def button(text: str, pressed: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setObjectName(role)
    # So that Enter presses the button that has the focus.
    made.setAutoDefault(True)
    if pressed:
        made.clicked.connect(lambda: pressed())
    return made


def menu_button(text: str, choices: Mapping[str, Callable[[], object]]) -> QPushButton:
    made = button(f"{text}  ")
    made.setMenu(menu := QMenu(made))
    for name, chosen in choices.items():
        menu.addAction(name, chosen)
    return made


def line(name: str, hint: str = "", secret: bool = False) -> QLineEdit:
    made = QLineEdit(placeholderText=hint)
    made.setAccessibleName(name)
    if secret:
        made.setEchoMode(QLineEdit.EchoMode.Password)
    return made


def choice(name: str, options: Mapping[Any, str]) -> QComboBox:
    """The keys of `options` come back from `currentData`."""
    made = QComboBox()
    made.setAccessibleName(name)
    for value, text in options.items():
        made.addItem(text, value)
    return made


def shortcut(page: QWidget, keys: str | QKeySequence.StandardKey, pressed: Callable[[], object]) -> None:
    """Active while the page is shown."""
    QShortcut(QKeySequence(keys), page).activated.connect(pressed)


def row(*parts: Part, spacing: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def _filled[Box: QBoxLayout](box: Box, parts: tuple[Part, ...], spacing: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item, share)
        else:
            box.addLayout(item, share)
    return box


def form(fields: Mapping[str, QWidget]) -> QFormLayout:
    made = QFormLayout()
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    made.setHorizontalSpacing(14)
    made.setVerticalSpacing(8)
    for name, field in fields.items():
        field.setAccessibleName(field.accessibleName() or name)
        if not name and len(fields) == 1:
            made.addRow(field)
            continue
        made.addRow(caption(name, field), field)
    return made


def caption(name: str, field: QWidget) -> QLabel:
    made = label(name, "hint", wrap=False)
    made.setBuddy(field)
    made.setMinimumHeight(30)
    return made


def holder(layout: QLayout, role: str = "", margin: int = 0) -> QFrame:
    made = QFrame()
    made.setObjectName(role)
    layout.setContentsMargins(margin, margin, margin, margin)
    made.setLayout(layout)
    return made


def card(*parts: Part, spacing: int = 8, margin: int = 14) -> QFrame:
    return holder(column(*parts, spacing=spacing), "card", margin)
