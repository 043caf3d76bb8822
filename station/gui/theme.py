"""The light and the dark look."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from station.support import assets

SYSTEM, LIGHT, DARK = "system", "light", "dark"
_SHADES = {
    "ground": ("#f1f4f8", "#10151c"),
    "card": ("#ffffff", "#1a212b"),
    "field": ("#ffffff", "#121820"),
    "raised": ("#e9edf3", "#262f3c"),
    "line": ("#d8dee7", "#2e3846"),
    "edge": ("#b4bdca", "#48556a"),
    "text": ("#1a222d", "#e7ecf3"),
    "muted": ("#535f6f", "#a0acbc"),
    "faint": ("#97a1af", "#657184"),
    "accent": ("#1f66c1", "#6aa9f7"),
    "chosen": ("#dbe9fb", "#213b5e"),
    "good": ("#17693a", "#63d391"),
    "good_wash": ("#dff3e6", "#16352a"),
    "bad": ("#b3261e", "#ff8d85"),
    "warn": ("#7d4a00", "#ffcd72"),
    "warn_wash": ("#fff0cf", "#3a2f17"),
    "face": ("#b76b00", "#f2ad4b"),
    "left": ("#7a4fd0", "#b89af7"),
    "right": ("#00838f", "#4fd0dc"),
}
_ROLES = {
    "Window": "ground",
    "Base": "field",
    "AlternateBase": "raised",
    "Button": "card",
    "WindowText": "text",
    "Text": "text",
    "ButtonText": "text",
    "PlaceholderText": "faint",
    "Highlight": "accent",
}
_ICONS = assets.RESOURCES / "icons"
VIEWPORT = QColor("#0b0f14")
# Behind whatever is drawn over a camera's picture.
OVERLAY = QColor(8, 12, 18, 215)


def choose(choice: str) -> str:
    """Set the application's palette, and return the style sheet that goes with it."""
    hints = QApplication.styleHints()
    hints.setColorScheme({LIGHT: Qt.ColorScheme.Light, DARK: Qt.ColorScheme.Dark}.get(choice, Qt.ColorScheme.Unknown))
    dark = choice == DARK or (choice != LIGHT and hints.colorScheme() == Qt.ColorScheme.Dark)
    shades = {name: pair[dark] for name, pair in _SHADES.items()}
    palette = QPalette(QColor(shades["card"]))
    for role, name in _ROLES.items():
        palette.setColor(QPalette.ColorRole[role], QColor(shades[name]))
    QApplication.setPalette(palette)
    sheet = Template((assets.RESOURCES / "style.qss").read_text(encoding="utf-8"))
    return sheet.substitute(shades, icons=_ICONS.as_posix())


def is_dark() -> bool:
    return QApplication.palette().window().color().lightness() < 128


def colour(name: str, alpha: int = 255, dark: bool | None = None) -> QColor:
    shade = QColor(_SHADES[name][is_dark() if dark is None else dark])
    shade.setAlpha(alpha)
    return shade


def icon(name: str) -> QIcon:
    return QIcon(str(_ICONS / f"{name}.svg"))
