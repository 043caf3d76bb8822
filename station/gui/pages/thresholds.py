"""Reviewing the threshold, and changing it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QSpinBox

from station.desk import Desk
from station.desk.review import THRESHOLD_ENTRIES, ThresholdChange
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
from station.gui.parts.basics import Notice, button, card, choice, column, holder, label, menu_button, row
from station.gui.parts.dialogs import ReportDialog, ask_reason
from station.gui.shell import Shell
from station.papers.classic.curves import validation_curves
from station.support.language import tr

SHIPPED, GALLERY, MANIFEST = "shipped", "gallery", "manifest"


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
            tr("Data"),
            {SHIPPED: tr("Shipped calibration"), GALLERY: tr("This gallery"), MANIFEST: tr("A list of images…")},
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
        self.apply_button = button(tr("Apply…"), self._apply, "primary")
        self.revert_button = button(tr("Revert"), lambda: self.target.setValue(round(1 / self._applied)))
        self.close_pairs, self.close_pairs_button = Notice(), button(tr("Show all…"), self._list_close_pairs)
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
        figure = holder(column(self.legend, (self.plots, 1), spacing=0))
        key = tr(
            "Green: genuine pairs. Red: strangers. ▼ and ✕: this station's latest matches and non-matches. "
            "Grey: too rare for this data."
        )
        self._warning = holder(row((self.close_pairs, 1), self.close_pairs_button))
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
            label(reports.caveat(), "hint"),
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
        charts = card((figure, 1), label(key, "hint"), margin=10)
        self.fill(top, self._warning, (row((charts, 1), side, spacing=12), 1), self.about)

    @property
    def fmr(self) -> float:
        return 1 / self.target.value()

    @property
    def _differs(self) -> bool:
        return bool(self._applied) and self.target.value() != round(1 / self._applied)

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
        self.past = PastDecisions.of([])
        self._show_study(Study("", {}))

    def _choose_source(self) -> None:
        manifest = None
        if self.source.currentData() == MANIFEST and not (
            manifest := intake.choose_file(self, tr("Choose a list of images"))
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
        dark = theme.is_dark()
        self.plots.restyle(dark)
        classic = self.study.classic if self.classic.isChecked() else {}
        self.legend.show_entries(self.plots.show_curves(self.study.tradeoffs, self._focus, classic, dark), dark)
        self.plots.show_attempts(self.past)
        self._show_effect()

    def _show_effect(self) -> None:
        threshold, applied = threshold_for(self.fmr), threshold_for(self._applied or self.fmr)
        differs = self._differs
        self._warn_of_close_pairs(threshold)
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
        if tradeoff and not tradeoff.could_confirm(self.fmr):
            strangers += " " + tr("This data is too small to confirm the aim.")
        self.strangers.setText(strangers)
        self.genuine.setText(genuine)
        self.changes.setText(self.past.in_words(self.fmr))
        self.apply_button.setEnabled(differs and self.shell.may(Permission.CONFIGURE))
        self.revert_button.setEnabled(differs)

    def _warn_of_close_pairs(self, threshold: float) -> None:
        pairs = self.study.confused(threshold)
        self._warning.setVisible(bool(pairs))
        self.close_pairs.say(
            tr(
                "! Pairs of people within this threshold of each other: {count:,}. The closest are {pair}.",
                count=len(pairs),
                pair=pairs[0],
            )
            if pairs
            else ""
        )

    def _list_close_pairs(self) -> None:
        advice = tr(
            "Each pair is filed as two people, but is as alike as one. Compare their samples. It may be one person "
            "under two ids, a sample in the wrong record, or look-alikes. Mend the records before you change the "
            "threshold."
        )
        pairs = map(str, self.study.confused(threshold_for(self.fmr)))
        ReportDialog(self, tr("Suspiciously close strangers"), "\n".join((advice, "", *pairs)))

    def _apply(self) -> None:
        fmr = self.fmr
        text = tr(
            "The threshold goes from {old} to {new}. This holds at once, at every desk. Your account and the reason "
            "are logged.",
            old=reports.threshold_words(self._applied),
            new=reports.threshold_words(fmr),
        )
        done = tr("The threshold is now {value:.3f}.", value=threshold_for(fmr))
        title = tr("Change the threshold")
        ask_reason(self, self.shell, title, text, lambda desk, why: desk.admin.change(why, fmr=fmr), done)

    def _export(self, suggestion: str) -> None:
        if not (path := intake.choose_target(self, tr("Export"), suggestion)):
            return
        study, past, kind = self.study, self.past, Path(suggestion).suffix
        proposed = self.fmr if self._differs else None

        def job(desk: Desk) -> None:
            target = desk.admin.allow_export(path, "thresholds")
            if kind == ".csv":
                reports.write_curves(target, study)
            else:
                change = ThresholdChange.first_of(desk.admin.audit(search=THRESHOLD_ENTRIES))
                html = reports.as_html(desk.status(), study, past, proposed, change)
                (reports.write_pdf if kind == ".pdf" else reports.write_html)(target, html)

        self.shell.in_background(job, lambda _: self.shell.said.emit(tr("Wrote {path}.", path=path), "good"))
