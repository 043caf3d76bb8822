"""A pass that has just been issued, to print or to save."""

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from station.capture.badge import DOTS_PER_INCH
from station.capture.images import from_png
from station.desk.passes import IssuedPass
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, column, label, row
from station.gui.parts.dialogs import Dialog
from station.gui.parts.pictures import Picture, as_qimage
from station.gui.shell import Shell
from station.support.language import tr

_PREVIEW = QSize(315, 444)


class BadgeDialog(Dialog):
    def __init__(self, parent: QWidget, shell: Shell, issued: IssuedPass) -> None:
        super().__init__(parent, tr("Pass {number}", number=issued.holder.id))
        # Without its opacity.
        self._shell, self._issued, self._pixels = shell, issued, from_png(issued.drawn)[..., :3]
        self._may_close = False
        self.picture, self.notice = Picture(tr("The badge"), _PREVIEW), Notice()
        self.picture.setFixedSize(_PREVIEW)
        self.picture.show_image(self._pixels)
        self.notice.say("\n".join(issued.cautions))
        self.print_button = button(tr("Print…"), self._print, "primary")
        self.save_button, self.close_button = button(tr("Save…"), self._save), button(tr("Close"), self.reject)
        words = column(
            label(tr("Print the badge now, or save it. The station keeps no copy of its code.")),
            label(tr("The visitor holds the code up to the face camera or a scanner, and is then verified."), "hint"),
            label(tr("Destroy the badge and its file after the visit."), "hint"),
            self.notice,
            None,
            row(None, self.close_button, self.save_button, self.print_button),
            spacing=12,
        )
        self.setMinimumWidth(720)
        self.fill(row(self.picture, (words, 1), spacing=18))
        self.print_button.setDefault(True)
        self.print_button.setFocus()

    def reject(self) -> None:
        if self._may_close:
            super().reject()
        else:
            self._may_close = True
            self.notice.say(tr("The badge was neither printed nor saved. Close again to give it up."))

    def _handed_over(self, words: str) -> None:
        self._may_close = True
        self.notice.say(words, "good")

    def _print(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        if not QPrintDialog(printer, self).exec():
            return
        if print_badge(as_qimage(self._pixels), printer):
            self._handed_over(tr("✓ Sent to the printer."))
        else:
            self.notice.say(tr("That printer cannot be used. Choose another, or save the badge."))

    def _save(self) -> None:
        issued = self._issued
        if path := intake.choose_target(self, tr("Save the badge"), f"pass-{issued.holder.id}.pdf"):
            path = path if path.suffix else path.with_suffix(".pdf")
            saved = tr("✓ Saved as {path}.", path=path)
            self._shell.front.submit(
                lambda desk: desk.passes.save(issued, path), lambda _: self._handed_over(saved), self.notice.say
            )


def print_badge(badge: QImage, printer: QPrinter) -> bool:
    """At its true size, for which the camera's distance was worked out, unless the paper is smaller."""
    size = QSizeF(badge.size()) * printer.resolution() / DOTS_PER_INCH
    room = printer.pageRect(QPrinter.Unit.DevicePixel).size().boundedTo(size)
    if not (painter := QPainter()).begin(printer):
        return False
    painter.drawImage(QRectF(QPointF(), size.scaled(room, Qt.AspectRatioMode.KeepAspectRatio)), badge)
    return painter.end()
