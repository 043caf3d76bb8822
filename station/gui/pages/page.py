"""What every page has."""

from PySide6.QtWidgets import QFrame

from station.gui.parts.basics import Part, column
from station.gui.shell import Shell


class Page(QFrame):
    def __init__(self, shell: Shell, title: str, icon: str) -> None:
        super().__init__()
        self.shell, self.title, self.icon = shell, title, icon
        self.setObjectName("page")
        self.setAccessibleName(title)

    def fill(self, *parts: Part) -> None:
        self.setLayout(layout := column(*parts, spacing=12))
        layout.setContentsMargins(18, 14, 18, 14)

    def enter(self) -> None:
        """The page has come to the front."""

    def leave(self) -> None:
        """Another page takes its place."""

    def refresh(self) -> None:
        """The page is in front, and has just come there or the gallery has changed."""

    def forget(self) -> None:
        """The window is locking: drop everything that is about a person."""
