"""Printing a page, or saving it as PDF, through the system's own dialog."""

from collections.abc import Iterable, Sequence
from html import escape

from PySide6.QtGui import QTextDocument
from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrinterInfo
from PySide6.QtWidgets import QWidget

from station.errors import InputError
from station.support.language import tr
from station.support.text import shown

_RULED = 'width="100%" border="1" cellspacing="0" cellpadding="5" style="border-collapse: collapse; border-color: #999"'


def print_html(parent: QWidget, html: str) -> None:
    if QPrintDialog(printer := QPrinter(), parent).exec():
        as_document(html).print_(printer)


def print_at_once(html: str) -> str:
    """On the default printer, whose name it returns. Raises InputError if there is none, or it takes nothing."""
    if not (default := QPrinterInfo.defaultPrinter()).isNull():
        as_document(html).print_(printer := QPrinter(default))
        if printer.printerState() != QPrinter.PrinterState.Error:
            return default.printerName()
    raise InputError(tr("The default printer cannot be used. Choose another."))


def as_document(html: str) -> QTextDocument:
    document = QTextDocument()
    document.setHtml(html)
    return document


def as_markup(text: object) -> str:
    return escape(shown(text))


def as_paragraphs(title: str, text: str) -> str:
    lines = (f"<p>{as_markup(line)}</p>" for line in text.splitlines() if line)
    return f"<h2>{as_markup(title)}</h2>{''.join(lines)}"


def as_table(header: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> str:
    """The caption and the header are repeated on each printed page."""
    head = "".join(f'<th align="left" bgcolor="#e9edf3">{as_markup(cell)}</th>' for cell in header)
    above = f'<tr><td colspan="{len(header)}">{as_markup(caption)}</td></tr>' if caption else ""
    body = ("".join(f"<td>{as_markup(cell)}</td>" for cell in cells) for cells in rows)
    lines = "".join(f"<tr>{cells}</tr>" for cells in body)
    return f"<table {_RULED}><thead>{above}<tr>{head}</tr></thead>{lines}</table>"
