"""A review of the threshold as HTML, PDF or CSV. It holds rates, and nothing about any person."""

import base64
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter

from station.desk.api import Status
from station.desk.review import ThresholdChange
from station.domain.thresholds import threshold_for
from station.domain.traits import key, traits_label
from station.evaluation.review_figure import draw_review
from station.evaluation.tradeoff import GRID, PastDecisions, Study
from station.gui.parts.printing import as_document, as_markup, as_table
from station.support import clock
from station.support.files import private_file, write_csv
from station.support.language import tr


def caveat() -> str:
    return tr(
        "Each bound is the upper end of a 95% interval that counts people, or pairs of people, and not their samples. "
        "The face and the eyes must also each pass a fixed minimum, which these curves leave out."
    )


def threshold_words(fmr: float) -> str:
    return tr("{value:.3f} (1 stranger in {many:,.0f})", value=threshold_for(fmr), many=1 / fmr)


def write_curves(path: Path, study: Study) -> None:
    header = ("traits", "threshold", "false_match_rate", "false_non_match_rate", "genuine", "impostor")
    rows = (
        (key(subset), f"{threshold:.3f}", float(fmr), float(fnmr), one.genuine, one.impostor)
        for subset, one in study.tradeoffs.items()
        for threshold, fmr, fnmr in zip(GRID, one.fmr, one.fnmr, strict=True)
    )
    write_csv(path, header, rows)


def as_html(
    state: Status, study: Study, past: PastDecisions, proposed: float | None, change: ThresholdChange | None
) -> str:
    """It compares the threshold in use with a `proposed` false match rate or else with the one before the `change`."""
    in_use = state.settings.fmr
    # A restore can move the threshold too, and then the last change no longer says where it came from.
    change = change if change and change.new == in_use else None
    if proposed:
        compared = {tr("Old, in use"): in_use, tr("New, proposed"): proposed}
    else:
        compared = {tr("Old"): change.old, tr("New, in use"): in_use} if change else {tr("In use"): in_use}
    thresholds = {name: threshold_for(fmr) for name, fmr in compared.items()}
    picture = base64.b64encode(draw_review(study, thresholds)).decode()
    title = as_markup(tr("Review of the matching threshold"))
    signature, blank = (tr("Approved by"), tr("Date"), tr("Signature")), "\N{NO-BREAK SPACE}"
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><title>{title}</title></head>
<body style="font-family: sans-serif; font-size: 9pt; color: black; background: white; max-width: 760px">
<h1>{title}</h1>
{_facts(state, study)}
<h2>{as_markup(tr("Threshold"))}</h2>
{_comparison(study, past, compared)}
<p>{as_markup(_standing(proposed, change))}</p>
<h2>{as_markup(tr("Error rates"))}</h2>
{_rates(study, thresholds)}
<p>{as_markup(caveat())}</p>
<h2 style="page-break-before: always">{as_markup(tr("Plots"))}</h2>
<p><img width="620" alt="{as_markup(tr("ROC, DET and histograms"))}" src="data:image/png;base64,{picture}"></p>
<br>
{as_table(signature, [[blank] * len(signature)])}
</body></html>
"""


def _facts(state: Status, study: Study) -> str:
    settings = state.settings
    facts = {
        tr("Site"): settings.site or tr("not named"),
        tr("Desk"): state.desk,
        tr("Author"): f"{state.account.name} ({state.account.role.label})",
        tr("Written"): f"{clock.now().astimezone():%Y-%m-%d %H:%M %Z}",
        tr("Version"): tr("station {version}, {pack} face pack", version=version("station"), pack=settings.pack),
        tr("Trait policy"): settings.policy.meaning,
        tr("Liveness"): settings.challenge.meaning,
        tr("Data"): study.about,
    }
    rows = (
        f'<tr><td width="90"><b>{as_markup(name)}</b></td><td>{as_markup(fact)}</td></tr>'
        for name, fact in facts.items()
    )
    return f'<table cellspacing="0" cellpadding="2">{"".join(rows)}</table>'


def _comparison(study: Study, past: PastDecisions, compared: dict[str, float]) -> str:
    rows = [
        (tr("Threshold, and its aim"), *map(threshold_words, compared.values())),
        (tr("Past decisions"), *map(past.in_words, compared.values())),
    ]
    if study.close_pairs:
        counts = (f"{len(study.confused(threshold_for(fmr))):,}" for fmr in compared.values())
        rows.append((tr("Pairs of people within it"), *counts))
    return as_table(("", *compared), rows)


def _standing(proposed: float | None, change: ThresholdChange | None) -> str:
    if proposed:
        return tr("The new threshold has not been applied.")
    if not change:
        return tr("The audit log holds no change that led to this threshold.")
    return tr(
        "Applied on {time} by {account}. Reason: {reason}",
        time=clock.local(change.at),
        account=change.account,
        reason=change.reason or tr("none was given."),
    )


def _rates(study: Study, thresholds: dict[str, float]) -> str:
    header = (tr("Traits"), tr("Threshold"), tr("Strangers accepted"), tr("Genuine visitors refused"))
    rows = (
        (traits_label(subset), name, *tradeoff.in_words(threshold))
        for subset, tradeoff in study.tradeoffs.items()
        for name, threshold in thresholds.items()
    )
    return as_table(header, rows)


def write_html(path: Path, html: str) -> None:
    with private_file(path) as file:
        file.write(html.encode())


def write_pdf(path: Path, html: str) -> None:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(), QPageLayout.Unit.Millimeter)
    writer.setTitle(tr("Review of the matching threshold"))
    as_document(html).print_(writer)
    with private_file(path) as file:
        file.write(buffer.data().data())
