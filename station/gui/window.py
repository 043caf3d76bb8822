"""The main window: three capture panels, the forms, the outcome and the ROC."""

from collections.abc import Callable

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QPushButton, QTabWidget, QVBoxLayout, QWidget

from station import assets
from station.desk import Desk
from station.gallery.records import Person
from station.gui.feeds import Cameras, Feeds
from station.gui.forms import EnrollForm, VerifyForm
from station.gui.outcome import Outcome
from station.gui.roc import RocPlot
from station.gui.trait_panel import TraitPanel
from station.gui.widgets import plain_label
from station.gui.worker import DeskOpener, Worker
from station.mdhnd.calibration import Calibration
from station.progress import Item
from station.traits import Trait
from station.verdict import Verdict


class Window(QMainWindow):
    def __init__(self, open_desk: DeskOpener, cameras: Cameras) -> None:
        super().__init__()
        self.setWindowTitle("station")
        self.setStyleSheet((assets.RESOURCES / "style.qss").read_text(encoding="utf-8"))
        self.resize(1280, 690)
        self.worker, self._feeds = Worker(open_desk, self), Feeds(cameras)
        self.panels = {trait: TraitPanel(trait, self.worker, self._feeds) for trait in Trait}
        self.verify_form, self.enroll_form, self.tabs = VerifyForm(), EnrollForm(), QTabWidget()
        self.outcome, self.roc, self.clear_button = Outcome(), RocPlot(), QPushButton("Clear samples")
        self._gallery_label = plain_label()
        self._spent = False
        self._lay_out()

        self.tabs.currentChanged.connect(self._change_job)
        self.clear_button.clicked.connect(self._start_afresh)
        self.verify_form.verify_button.clicked.connect(lambda: self._decide(self.verify_form.person.currentText()))
        self.verify_form.identify_button.clicked.connect(lambda: self._decide(None))
        self.enroll_form.enroll_button.clicked.connect(self._enroll)
        for panel in self.panels.values():
            panel.started.connect(self._begin_capture)
        self.worker.busy_changed.connect(self._show_busy)
        self.worker.progressed.connect(self.statusBar().showMessage)

        self.outcome.say("Loading…")
        self.worker.submit(_load_models, self._loaded, self.outcome.show_refusal)

    def _lay_out(self) -> None:
        self.tabs.addTab(self.verify_form, "&Verify")
        self.tabs.addTab(self.enroll_form, "&Enroll")
        side = QWidget()
        side.setFixedWidth(400)
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        for widget in (self.tabs, self.clear_button, self.outcome):
            column.addWidget(widget)
        column.addWidget(self.roc, 1)
        self.setCentralWidget(page := QWidget())
        row = QHBoxLayout(page)
        for panel in self.panels.values():
            row.addWidget(panel, 1)
        row.addWidget(side)
        self._gallery_label.setWordWrap(False)
        self.statusBar().addPermanentWidget(self._gallery_label)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.worker.stop()
        self._feeds.close()
        super().closeEvent(event)

    def _loaded(self, calibration: Calibration) -> None:
        self.roc.use(calibration)
        self.outcome.say("Ready")
        self._list_people()

    def _list_people(self) -> None:
        def show(found: tuple[list[Person], str]) -> None:
            people, pack = found
            self.verify_form.offer([person.id for person in people])
            self._gallery_label.setText(f"{len(people):,} enrolled  ·  {pack} face pack")

        self.worker.submit(lambda desk: (desk.people(), desk.pack), show, self.outcome.show_refusal)

    def _show_busy(self, busy: bool) -> None:
        """A form waits for the captures before it, so that it never acts on half a visit."""
        forms = (self.verify_form.verify_button, self.verify_form.identify_button, self.enroll_form.enroll_button)
        for widget in (*forms, self.clear_button, self.tabs.tabBar()):
            widget.setEnabled(not busy)

    def _change_job(self) -> None:
        for panel in self.panels.values():
            panel.keeps_several = self.tabs.currentWidget() is self.enroll_form
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._spent = False
        for panel in self.panels.values():
            panel.clear()
        self.outcome.say("Ready")

    def _begin_capture(self) -> None:
        if self._spent:
            self._start_afresh()

    def _use_up_samples(self) -> None:
        """The pictures stay beside the outcome, but their samples can never serve the next visitor."""
        self._spent = True
        for panel in self.panels.values():
            panel.captured = []

    def _decide(self, claimed: str | None) -> None:
        captured = {trait: panel.captured[-1] for trait, panel in self.panels.items() if panel.captured}
        samples = {trait: one.sample for trait, one in captured.items()}
        source = "+".join(sorted({one.source for one in captured.values()}))
        self._submit(lambda desk: desk.decide(claimed, samples, source), self._decided)

    def _decided(self, verdict: Verdict) -> None:
        self._use_up_samples()
        self.outcome.show_verdict(verdict)
        self.roc.mark(verdict.traits, verdict.threshold)

    def _enroll(self) -> None:
        form = self.enroll_form
        person_id, name, consent = form.person.text(), form.name.text(), form.consent.isChecked()
        face, left, right = ([one.sample for one in self.panels[trait].captured] for trait in Trait)
        self._submit(
            lambda desk: desk.enroll(person_id, name=name, consent=consent, face=face, left=left, right=right),
            self._enrolled,
        )

    def _enrolled(self, person: Person) -> None:
        self._use_up_samples()
        self.enroll_form.clear()
        self.outcome.say("✓ Enrolled", f"{person.id}\nSamples held: {person.summary}.", "good")
        self._list_people()

    def _submit(self, job: Callable[[Desk], Item], done: Callable[[Item], None]) -> None:
        self.outcome.say("Working…")
        self.worker.submit(job, done, self.outcome.show_refusal)


def _load_models(desk: Desk) -> Calibration:
    desk.encoder.load()
    return desk.matcher.calibration
