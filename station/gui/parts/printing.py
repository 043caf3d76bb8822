"""Printing a page, or saving it as PDF, through the system's own dialog."""

from html import escape

from PySide6.QtGui import QTextDocument
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from station.support.text import shown


def print_html(parent: QWidget, html: str) -> None:
    printer, document = QPrinter(), QTextDocument()
    document.setHtml(html)
    if QPrintDialog(printer, parent).exec():
        document.print_(printer)


def as_paragraphs(title: str, text: str) -> str:
    lines = (f"<p>{escape(shown(line))}</p>" for line in text.splitlines() if line)
    return f"<h2>{escape(shown(title))}</h2>{''.join(lines)}"
