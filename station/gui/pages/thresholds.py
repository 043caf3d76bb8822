"""Reviewing the threshold, and changing it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QSpinBox

from station.desk import Desk
from station.domain.accounts import Permission
from station.domain.settings import FMR_RANGE
from station.domain.thresholds import fmr_at, threshold_for
from station.domain.traits import Subset, traits_label
from station.errors import StationError
from station.evaluation.tradeoff import PastDecisions, Study
from station.gui import theme
from station.gui.pages import threshold_report as reports
from station.gui.pages.page import Page
from station.gui.pages.plots import Legend, Plots
from station.gui.parts import intake
from station.gui.parts.basics import button, card, choice, column, holder, label, menu_button, row
from station.gui.shell import Shell
from station.papers.classic.curves import validation_curves
from station.support.language import tr

SHIPPED, GALLERY, MANIFEST = "shipped", "gallery", "manifest"
_KEY = tr(
    "Green: genuine pairs. Red: strangers. ▼ and ✕: this station's latest matches and non-matches. "
    "Grey: rates that the data is too small to support."
)
_CAVEAT = tr(
    "Ranges are 95% intervals that take pairs as independent. The face and the eyes must also each pass a fixed "
    "minimum, which these curves leave out."
)


class ThresholdsPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Thresholds"), "thresholds")
        self.study, self.past = Study("", {}), PastDecisions.of([])
        self._applied = 0.0
        self._request = 0
        self._studying = self._stale = False
        self._redraw = QTimer(self, singleShot=True, interval=0)
        self._redraw.timeout.connect(self._show_effect)

        self.source = choice(
            tr("Data"), {SHIPPED: tr("Shipped calibration"), GALLERY: tr("This gallery"), MANIFEST: tr("A manifest…")}
        )
        self.focus = choice(tr("Traits"), {})
        self.focus.setMinimumWidth(170)
        self.classic = QCheckBox(tr("Classic fusion too"))
        self.plots, self.legend, self.about = Plots(), Legend(), label(role="hint")
        self.target = QSpinBox(minimum=round(1 / FMR_RANGE[1]), maximum=round(1 / FMR_RANGE[0]), prefix=tr("1 in "))
        self.target.setAccessibleName(tr("Target false match rate"))
        self.target.setGroupSeparatorShown(True)
        self.target.setStepType(QSpinBox.StepType.AdaptiveDecimalStepType)
        self.target.setKeyboardTracking(False)
        self.target.setCorrectionMode(QSpinBox.CorrectionMode.CorrectToNearestValue)
        self.threshold, self.strangers, self.genuine, self.changes = label(role="hint"), label(), label(), label()
        self.apply_button = button(tr("Apply"), self._apply, "primary")
        self.revert_button = button(tr("Revert"), lambda: self.target.setValue(round(1 / self._applied)))
        self.permission = label(tr("Only an administrator can apply a threshold."), "hint")
        self.export_button = menu_button(
            tr("Export"),
            {
                tr("PDF report…"): partial(self._export, "threshold.pdf"),
                tr("HTML report…"): partial(self._export, "threshold.html"),
                tr("Curves as CSV…"): partial(self._export, "curves.csv"),
            },
        )
        self._lay_out()
        self.source.activated.connect(self._choose_source)
        self.focus.activated.connect(self.redraw)
        self.classic.toggled.connect(self.redraw)
        self.target.valueChanged.connect(lambda: self._redraw.start())
        self.plots.dragged.connect(lambda threshold: self.target.setValue(round(float(f"{1 / fmr_at(threshold):.2g}"))))
        self.redraw()

    def _lay_out(self) -> None:
        self._figure = holder(column(self.legend, (self.plots, 1), spacing=0))
        effects = {
            tr("Strangers accepted"): self.strangers,
            tr("Genuine visitors refused"): self.genuine,
            tr("Past decisions"): self.changes,
        }
        side = card(
            label(tr("Aim to accept a stranger"), "heading"),
            self.target,
            self.threshold,
            *(column(label(title, "heading"), words, spacing=2) for title, words in effects.items()),
            None,
            label(_CAVEAT, "hint"),
            self.permission,
            row(None, self.revert_button, self.apply_button),
            spacing=10,
        )
        side.setFixedWidth(330)
        top = row(
            label(self.title, "title", wrap=False),
            None,
            self.classic,
            self.source,
            self.focus,
            self.export_button,
            spacing=10,
        )
        self.fill(
            top, (row((card((self._figure, 1), label(_KEY, "hint"), margin=10), 1), side, spacing=12), 1), self.about
        )

    @property
    def fmr(self) -> float:
        return 1 / self.target.value()

    def enter(self) -> None:
        self._applied = 0
        self.target.setFocus()

    def refresh(self) -> None:
        if not self.shell.state:
            return
        if (applied := self.shell.state.settings.fmr) != self._applied:
            self._applied = applied
            self.target.setValue(round(1 / applied))
        self.permission.setHidden(self.shell.may(Permission.CONFIGURE))
        self.export_button.setVisible(self.shell.may(Permission.EXPORT))
        self.shell.front.submit(lambda desk: desk.review.past_decisions(), self._show_past)
        if self.source.currentData() != MANIFEST:
            self._load()

    def forget(self) -> None:
        self._request += 1
        self._studying = self._stale = False
        self.source.setCurrentIndex(0)
        self.study, self.past = Study("", {}), PastDecisions.of([])

    def _choose_source(self) -> None:
        manifest = None
        if self.source.currentData() == MANIFEST and not (
            manifest := intake.choose_file(self, tr("Choose a manifest"))
        ):
            self.source.setCurrentIndex(0)
        self._request += 1
        self._studying = False
        self._show_study(Study(tr("Comparing… Visits can go on meanwhile."), {}))
        self._load(manifest)

    def _load(self, manifest: Path | None = None) -> None:

        if self._studying:
            self._stale = True
            return
        request, source = self._request, self.source.currentData()

        def arrived(outcome: Study | StationError) -> None:
            if request == self._request:
                self._studying = False
                self._show_study(outcome if isinstance(outcome, Study) else Study(str(outcome), {}))
                if self._stale and source != MANIFEST:
                    self._stale = False
                    self._load()

        self._studying = True
        if manifest:
            self.shell.back.submit(lambda desk: desk.review.of_manifest(manifest), arrived, arrived)
        elif source == GALLERY:
            self.shell.back.submit(lambda desk: desk.review.of_gallery(), arrived, arrived)
        else:
            self.shell.front.submit(lambda desk: desk.review.shipped(validation_curves), arrived, arrived)

    def _show_study(self, study: Study) -> None:
        names, chosen = [traits_label(subset) for subset in study.tradeoffs], self.focus.currentText()
        self.study = study
        self.focus.clear()
        self.focus.addItems(names)
        self.focus.setCurrentText(chosen)
        self.about.setText(study.about)
        self.classic.setEnabled(bool(study.classic))
        self.export_button.setEnabled(bool(names))
        self.redraw()

    def _show_past(self, past: PastDecisions) -> None:
        self.past = past
        self.plots.show_attempts(past)
        self._redraw.start()

    @property
    def _focus(self) -> Subset | None:
        return dict(enumerate(self.study.tradeoffs)).get(self.focus.currentIndex())

    def redraw(self) -> None:
        self._draw(theme.is_dark())

    def _draw(self, dark: bool) -> None:
        self.plots.restyle(dark)
        classic = self.study.classic if self.classic.isChecked() else {}
        self.legend.show_entries(self.plots.show_curves(self.study.tradeoffs, self._focus, classic, dark), dark)
        self.plots.show_attempts(self.past)
        self._show_effect()

    def _show_effect(self) -> None:
        threshold, applied = threshold_for(self.fmr), threshold_for(self._applied or self.fmr)
        differs = bool(self._applied) and self.target.value() != round(1 / self._applied)
        self.plots.show_threshold(threshold, applied)
        if differs:
            self.threshold.setText(
                tr("Threshold {new:.3f}. Until you apply it, {old:.3f} holds.", new=threshold, old=applied)
            )
        else:
            self.threshold.setText(tr("Threshold {value:.3f}, which is in use.", value=threshold))
        tradeoff = self.study.tradeoffs.get(self._focus or ())
        unknown = tr("Not known: it takes two people, one of them with two samples.")
        strangers, genuine = tradeoff.in_words(threshold) if tradeoff else (unknown, unknown)
        if tradeoff and self.fmr < tradeoff.least_fmr:
            strangers += " " + tr("This data is too small to confirm the aim.")
        self.strangers.setText(strangers)
        self.genuine.setText(genuine)
        self.changes.setText(self.past.in_words(self.fmr))
        self.apply_button.setEnabled(differs and self.shell.may(Permission.CONFIGURE))
        self.revert_button.setEnabled(differs)

    def _apply(self) -> None:
        fmr = self.fmr

        def applied(_: object) -> None:
            self.shell.said.emit(tr("The threshold is now {value:.3f}.", value=threshold_for(fmr)), "good")
            self.shell.poll()

        self.shell.front.submit(lambda desk: desk.admin.change(fmr=fmr), applied)

    def _export(self, suggestion: str) -> None:
        if not (path := intake.choose_target(self, tr("Export"), suggestion)):
            return
        study, threshold, kind = self.study, threshold_for(self.fmr), Path(suggestion).suffix
        aim = tr("Aim: to accept 1 stranger in {many:,}.", many=self.target.value())
        findings = (f"{aim} {self.threshold.text()}", f"{tr('Past decisions')}: {self.changes.text()}", _CAVEAT, _KEY)
        self._draw(dark=False)
        picture = self._figure.grab().toImage()
        self.redraw()

        def job(desk: Desk) -> None:
            target = desk.admin.allow_export(path, "thresholds")
            if kind == ".csv":
                reports.write_curves(target, study)
            else:
                html = reports.as_html(study, threshold, findings, picture)
                (reports.write_pdf if kind == ".pdf" else reports.write_html)(target, html)

        self.shell.in_background(job, lambda _: self.shell.said.emit(tr("Wrote {path}.", path=path), "good"))
