"""A visit's three traits, each with its sample, and the files that wait for the next visit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame, QWidget

from station.domain.sources import source_label
from station.domain.traits import Trait, swapped
from station.errors import CaptureError, StationError
from station.gui.parts import intake
from station.gui.parts.basics import button, column, label, row
from station.gui.parts.pictures import Picture
from station.gui.previews import Preview
from station.gui.shell import Shell
from station.support.language import tr

_SIDE = 72


class TraitCard(QFrame):
    def __init__(self, trait: Trait, arrived: Callable[[intake.Arrivals], None]) -> None:
        super().__init__()
        self.setObjectName("card")
        self.picture, self.status = Picture(trait.heading, QSize(_SIDE, _SIDE)), label(role="hint", wrap=False)
        self.picture.setFixedSize(_SIDE, _SIDE)
        self.status.setMinimumWidth(40)
        title = tr("Image of the {trait}", trait=trait.label)
        self.open_button = button(tr("File…"), lambda: arrived(intake.choose_images(self, title, several=False)))
        self.open_button.setAccessibleName(title)
        words = column(
            label(trait.heading, "heading", wrap=False), self.status, None, row(self.open_button, None), spacing=2
        )
        self.setLayout(layout := row(self.picture, (words, 1), spacing=8))
        layout.setContentsMargins(8, 8, 4, 8)
        intake.Drops(self, arrived)

    def show_sample(self, taken: Preview | None, otherwise: str = "") -> None:
        self.picture.show_image(taken.picture if taken else None)
        self.status.setText(source_label(taken.sample.source) if taken else otherwise)


class TraitCards(QWidget):
    # Files have come, so what is on the screen is of the last visitor.
    arriving = Signal()
    failed = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.slots = {trait: TraitCard(trait, partial(self.load, trait)) for trait in Trait}
        self.shown: dict[Trait, Preview] = {}
        self._files: dict[Trait, Preview] = {}
        self._loading: set[Trait] = set()
        self._visitor = 0
        self.setLayout(row(*((slot, 1) for slot in self.slots.values())))

    @property
    def has_files(self) -> bool:
        return bool(self._files or self._loading)

    def drop_files(self) -> None:
        self._files, self._loading = {}, set()
        self._visitor += 1

    def hand_over(self, take: Callable[[dict[Trait, Preview]], object]) -> None:
        """Give the files to one visit, once they are all read."""
        if self._loading:
            visitor = self._visitor
            self._shell.front.call(lambda: None, lambda _: self.hand_over(take) if visitor == self._visitor else None)
        else:
            take(dict(self._files))
            self._files = {}

    def clear(self) -> None:
        """All but the files that wait."""
        self._show(dict(self._files))

    def took(self, trait: Trait, taken: Preview) -> None:
        self._show(self.shown | {trait: taken})

    def swap_eyes(self) -> None:
        self._show(swapped(self.shown))

    def _show(self, samples: dict[Trait, Preview]) -> None:
        self.shown = samples
        for trait, slot in self.slots.items():
            slot.show_sample(
                samples.get(trait), tr("By camera") if self._shell.cameras.choice(trait) else tr("No camera")
            )

    def paste(self) -> bool:
        self.load(None, images := intake.pasted())
        return bool(images)

    def load(self, trait: Trait | None, images: intake.Arrivals) -> None:
        """With no trait named, each image goes to the first that has none."""
        if not (images and self.isEnabled()):
            return
        self.arriving.emit()
        free = [trait] if trait else [one for one in Trait if one not in {*self._files, *self._loading}]
        if len(images) > len(free):
            self.failed.emit(CaptureError(tr("A visit takes one image of each trait.")))
            return
        self._loading.update(free := free[: len(images)])
        arrived = partial(self._arrived, self._visitor, free)
        one_frame = self._shell.cameras.one_camera and not trait
        self._shell.front.submit(partial(intake.read, images, free, one_frame), arrived, arrived)

    def _arrived(self, visitor: int, traits: list[Trait], outcome: dict[Trait, Preview] | StationError) -> None:
        if visitor != self._visitor:
            return
        self._loading -= set(traits)
        if isinstance(outcome, StationError):
            # A failed capture must not leave an earlier sample in place.
            self._files = {trait: one for trait, one in self._files.items() if trait not in traits}
            self.failed.emit(outcome)
        else:
            self._files |= outcome
        self.clear()
