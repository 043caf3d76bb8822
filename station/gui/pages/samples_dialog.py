"""Every stored picture of a person, and the corrections to them."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from station.desk import Desk
from station.domain.people import Person
from station.domain.traits import Trait, eyes_of
from station.errors import InputError
from station.gui.parts import intake
from station.gui.parts.basics import button, label, row
from station.gui.parts.dialogs import Dialog, ask_reason
from station.gui.parts.pictures import as_qimage
from station.gui.shell import Shell
from station.support.arrays import Image
from station.support.language import tr

_PICTURE, _CELL = QSize(124, 112), QSize(140, 140)


class SamplesDialog(Dialog):
    def __init__(self, parent: QWidget, shell: Shell, person: Person) -> None:
        super().__init__(parent, tr("Samples of {who}", who=person.who))
        self._shell, self._person, self._closed = shell, person, False
        # The trait and the number of each picture in the list.
        self._places: list[tuple[Trait, int]] = []
        self.pictures = QListWidget()
        self.pictures.setViewMode(QListWidget.ViewMode.IconMode)
        self.pictures.setIconSize(_PICTURE)
        self.pictures.setGridSize(_CELL)
        self.pictures.setViewportMargins(4, 8, 0, 0)
        self.pictures.setMovement(QListWidget.Movement.Static)
        self.pictures.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.pictures.setAccessibleName(tr("Samples"))
        self.pictures.setMinimumSize(6 * _CELL.width() + 30, 2 * _CELL.height() + 30)
        self.replace_button = button(tr("Replace from a file…"), self._replace)
        self.remove_button = button(tr("Remove…"), self._remove)
        self.swap_button = button(tr("Swap the eyes…"), self._swap)
        self.close_button = button(tr("Close"), self.accept, "primary")
        about = tr(
            "Left and right are the person's own. To replace a picture at the camera, add samples first, and then "
            "remove the old one here."
        )
        buttons = row(self.replace_button, self.remove_button, self.swap_button, None, self.close_button)
        self.fill(label(about, "hint"), (self.pictures, 1), buttons)
        self.close_button.setDefault(True)
        self.pictures.itemSelectionChanged.connect(self._offer)
        self.finished.connect(self._note_closing)
        shell.changed.connect(self._load)
        self._offer()
        self._load()

    def _note_closing(self) -> None:
        self._closed = True

    def _load(self) -> None:
        known, shown = self._person, bool(self._places)

        def read(desk: Desk) -> tuple[Person | None, dict[Trait, list[Image]] | None]:
            person = desk.find(known.id)
            if not person or person.key != known.key or not person.samples:
                return None, None
            return person, None if shown and _same_samples(person, known) else desk.photos(person)

        self._shell.front.submit(read, lambda found: None if self._closed else self._show(*found))

    def _show(self, person: Person | None, photos: dict[Trait, list[Image]] | None) -> None:
        if person is None:
            self.accept()
        elif photos is not None:
            self._person = person
            self.pictures.clear()
            self._places = [(trait, number + 1) for trait in Trait for number in range(len(photos.get(trait, ())))]
            for trait, number in self._places:
                picture = QPixmap.fromImage(as_qimage(photos[trait][number - 1]))
                icon = QIcon(picture)
                # Or Qt tints the chosen picture.
                icon.addPixmap(picture, QIcon.Mode.Selected)
                item = QListWidgetItem(icon, f"{trait.heading} {number}", self.pictures)
                item.setSizeHint(_CELL - QSize(4, 4))
                item.setTextAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom)
            self._offer()

    def _offer(self) -> None:
        for each in (self.replace_button, self.remove_button):
            each.setEnabled(bool(self.pictures.selectedItems()))
        self.swap_button.setEnabled(bool(eyes_of(self._person.traits)))

    @property
    def _chosen(self) -> tuple[Trait, int]:
        return self._places[self.pictures.selectedIndexes()[0].row()]

    def _remove(self) -> None:
        (trait, number), person = self._chosen, self._person
        text = tr("Remove picture {number} of the {trait}. This cannot be undone.", number=number, trait=trait.label)
        if person.samples[trait] == 1:
            text += " " + tr("It is the last one, so the {trait} will no longer be checked.", trait=trait.label)
        self._correct(
            tr("Remove the sample"),
            text,
            lambda desk, why: desk.corrections.remove_sample(person.id, trait, number, why),
            tr("The sample is removed."),
        )

    def _replace(self) -> None:
        (trait, number), person = self._chosen, self._person
        if paths := intake.choose_images(self, trait.heading, several=False):
            text = tr(
                "{file} takes the place of picture {number} of the {trait}, if it matches the record.",
                file=paths[0].name,
                number=number,
                trait=trait.label,
            )
            self._correct(
                tr("Replace the sample"),
                text,
                lambda desk, why: desk.corrections.replace_sample(person.id, trait, number, paths[0], why),
                tr("The sample is replaced."),
            )

    def _swap(self) -> None:
        person = self._person
        self._correct(
            tr("Swap the eyes"),
            tr("For eyes that were enrolled the wrong way round: left becomes right, and right becomes left."),
            lambda desk, why: desk.corrections.swap_eyes(person.id, why),
            tr("The eyes are swapped."),
        )

    def _correct(self, title: str, text: str, act: Callable[[Desk, str], object], done: str) -> None:
        seen = self._person

        def checked(desk: Desk, reason: str) -> None:
            # Samples go by number, and another desk may have renumbered them.
            if not _same_samples(desk.person(seen.id), seen):
                raise InputError(tr("The samples have changed meanwhile. Cancel, and look at them again."))
            act(desk, reason)

        ask_reason(self, self._shell, title, text, checked, done)


def _same_samples(one: Person, other: Person) -> bool:
    return (one.key, one.revision, one.samples) == (other.key, other.revision, other.samples)
