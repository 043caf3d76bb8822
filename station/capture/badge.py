"""A visitor's printable badge, of size A6, as PNG or PDF.

Matplotlib draws it, because it shapes every script, falls back from font to font, and keeps a PDF's text as text.
It is slow to import, so that waits until a badge is drawn.
"""

import io
import math
import textwrap
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from station.capture.qr import to_picture
from station.errors import InputError
from station.support.files import private_file
from station.support.language import tr
from station.support.text import is_invisible, shown, tidied

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "pdf")
# Lengths are in millimetres, from the top left corner.
_WIDTH, _HEIGHT, _MARGIN = 105, 148, 7
_CODE_TOP, _CODE_SIDE = 48, 85
_PER_INCH, DOTS_PER_INCH = 25.4, 300
# This font comes with Matplotlib. So does the last resort, which has only a box for each script.
_FONT, _LAST_RESORT = "DejaVu Sans", "Last Resort"
_REGULAR = (400, "normal")
_SHORTEST_LINE, _MOST_LINES = 28, 3
# Users' text is never mathematics, and TrueType keeps it searchable in a PDF.
_STYLE = {"text.parse_math": False, "pdf.fonttype": 42}

# `Badge.undrawn` tells of these instead.
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")


@dataclass(frozen=True)
class Badge:
    """`box` is the sealed pass. `host` may be empty."""

    name: str
    host: str
    number: int
    until: datetime
    box: bytes = field(repr=False)

    @property
    def undrawn(self) -> str:
        """The letters that no font on this computer has, and that print as boxes."""
        return "".join(sorted(_fonts_for(_plain(self.name) + _plain(self.host))[1]))

    def save(self, path: Path) -> None:
        drawn = self.drawn(format_of(path))
        with private_file(path) as file:
            file.write(drawn)

    def drawn(self, kind: str) -> bytes:
        """The contents of a file of one of the `FORMATS`."""
        from matplotlib import style
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        with style.context(["default", _STYLE]), io.BytesIO() as file:
            figure = Figure((_WIDTH / _PER_INCH, _HEIGHT / _PER_INCH), DOTS_PER_INCH)
            FigureCanvasAgg(figure)
            until = self.until.astimezone().strftime("%Y-%m-%d %H:%M")
            _write(figure, tr("Visitor"), top=6, height=6, points=12)
            _write(figure, self.name, top=13, height=22, points=26)
            if self.host:
                _write(figure, tr("Host: {host}", host=self.host), top=36, height=11, points=13)
            _write(figure, tr("Pass {number}", number=self.number), top=132, height=5, points=11)
            _write(figure, tr("Valid until {until}", until=until), top=137, height=5, points=11)
            side = _CODE_SIDE / _WIDTH
            axes = figure.add_axes(((1 - side) / 2, 1 - (_CODE_TOP + _CODE_SIDE) / _HEIGHT, side, _CODE_SIDE / _HEIGHT))
            axes.imshow(to_picture(self.box), cmap="gray", interpolation="nearest")
            axes.set_axis_off()
            figure.savefig(file, format=kind)
            return file.getvalue()


def format_of(path: Path) -> str:
    """Call this before a pass is issued, so that a wrong name wastes none."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(tr("A badge cannot be saved as {path}. End the name in .png or .pdf.", path=path))
    return kind


def _write(figure: Figure, text: str, top: float, height: float, points: float) -> None:
    """Centred in a band of the badge, and wrapped and shrunk until all of it fits."""
    plain = _plain(text)
    lines = textwrap.fill(plain, max(_SHORTEST_LINE, math.ceil(len(plain) / _MOST_LINES)))
    middle, families = 1 - (top + height / 2) / _HEIGHT, _fonts_for(plain)[0]
    label = figure.text(0.5, middle, lines, ha="center", va="center", size=points, family=families)
    wide, tall = (dots * _PER_INCH / DOTS_PER_INCH for dots in label.get_window_extent().size)
    label.set_fontsize(points / max(1, wide / (_WIDTH - 2 * _MARGIN), tall / height))


def _plain(text: str) -> str:
    return shown(" ".join(tidied(text).split()))


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """The families that have a text's letters between them, and the letters that none has."""
    from matplotlib.font_manager import fontManager

    regular = {font.name for font in fontManager.ttflist if (font.weight, font.style) == _REGULAR}
    families, lacking = [_FONT], _lacking(_FONT, {letter for letter in text if not is_invisible(letter)})
    for family in sorted(name for name in regular if not name.startswith(_LAST_RESORT)):
        if lacking and (left := _lacking(family, lacking)) != lacking:
            families, lacking = [*families, family], left
    return families, lacking


def _lacking(family: str, letters: set[str]) -> set[str]:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    # A font may have been removed since Matplotlib listed it, or be one that FreeType cannot scale.
    with suppress(OSError, RuntimeError, ValueError):
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
        return {letter for letter in letters if not font.get_char_index(ord(letter))}
    return letters
