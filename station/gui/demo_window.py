"""The window with simulated cameras, and a choice of which drawn person stands before them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QComboBox, QLabel

from station.gui.window import Window
from station.gui.worker import DeskOpener
from station.synthetic.people import DrawnPerson, SimulatedCamera
from station.traits import Trait


class DemoWindow(Window):
    def __init__(self, open_desk: DeskOpener, cast: Sequence[DrawnPerson]) -> None:
        # The camera threads read this attribute rather than the widget.
        self._visitor = cast[0]
        cameras = {
            f"Simulated: {trait.label}": partial(SimulatedCamera, trait, lambda: self._visitor) for trait in Trait
        }
        super().__init__(open_desk, cameras)
        self.setWindowTitle("station: demo with drawn people")
        self._cast = cast
        self.visitor = QComboBox()
        self.visitor.setAccessibleName("Drawn person at the desk")
        self.visitor.addItems([f"{person.name} ({person.id})" for person in cast])
        self.visitor.currentIndexChanged.connect(self._step_up)
        bar = self.addToolBar("Demo")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        bar.addWidget(
            QLabel("Demo: these people are drawn, and the gallery is thrown away at the end.   At the desk: ")
        )
        bar.addWidget(self.visitor)
        for panel, name in zip(self.panels.values(), cameras, strict=True):
            panel.use_camera(name)
        self.verify_form.person.setEditText(cast[0].id)

    def _step_up(self, index: int) -> None:
        self._visitor = self._cast[index]
