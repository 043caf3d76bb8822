"""A review of the threshold as HTML, PDF or CSV. It holds rates, and nothing about any person."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QImage, QPageLayout, QPageSize, QPdfWriter, QTextDocument

from station.domain.traits import key, traits_label
from station.evaluation.tradeoff import GRID, Study
from station.support import clock
from station.support.files import private_file, write_csv
from station.support.language import tr


def write_curves(path: Path, study: Study) -> None:
    header = ("traits", "threshold", "false_match_rate", "false_non_match_rate", "genuine", "impostor")
    rows = (
        (key(subset), f"{threshold:.3f}", float(fmr), float(fnmr), one.genuine, one.impostor)
        for subset, one in study.tradeoffs.items()
        for threshold, fmr, fnmr in zip(GRID, one.fmr, one.fnmr, strict=True)
    )
    write_csv(path, header, rows)


def as_html(study: Study, threshold: float, findings: Sequence[str], plots: QImage) -> str:
    plots.save(picture := QBuffer(), "PNG")  # type: ignore[call-overload]
    table = [(tr("Traits"), tr("Strangers accepted"), tr("Genuine visitors refused"))]
    table += [(traits_label(subset), *one.in_words(threshold)) for subset, one in study.tradeoffs.items()]
    rows = (
        "".join(f"<{tag} align=left>{escape(cell)}</{tag}>" for cell in cells)
        for cells, tag in zip(table, ["th"] + ["td"] * len(table), strict=False)
    )
    title = escape(tr("Review of the threshold, {day}", day=clock.today()))
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><title>{title}</title></head>
<body style="font-family: sans-serif; color: black; max-width: 760px">
<h1>{title}</h1>
{"".join(f"<p>{escape(text)}</p>" for text in (study.about, *findings))}
<table border="1" cellspacing="0" cellpadding="5" style="border-collapse: collapse">
<tr>{"</tr><tr>".join(rows)}</tr></table>
<p><img width="620" alt="{escape(tr("ROC, DET and histograms"))}"
src="data:image/png;base64,{base64.b64encode(picture.data().data()).decode()}"></p>
</body></html>
"""


def write_html(path: Path, html: str) -> None:
    with private_file(path) as file:
        file.write(html.encode())


def write_pdf(path: Path, html: str) -> None:
    buffer, document = QBuffer(), QTextDocument()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(), QPageLayout.Unit.Millimeter)
    document.setHtml(html)
    document.print_(writer)
    with private_file(path) as file:
        file.write(buffer.data().data())
