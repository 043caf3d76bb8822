"""Users' text, as the station compares and shows it."""

import unicodedata

# Letters and marks that draw nothing, beyond Unicode's format characters.
_BLANKS = "\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\u034f"
# Persian and the Indian scripts spell with the joiners, and right-to-left text needs the marks.
_OF_SPELLING = "\u200c\u200d\u200e\u200f\u061c"
# Letters that Unicode does not take apart, as somebody without them on the keyboard types them.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "\u2019": "'"}
)


def tidied(text: str) -> str:
    """In one Unicode form, with plain spaces and none at the ends, so that text which looks the same is the same."""
    composed = unicodedata.normalize("NFC", text)
    return "".join(" " if unicodedata.category(letter) == "Zs" else letter for letter in composed).strip()


def folded(text: str) -> str:
    """For comparing without regard to letter case."""
    return tidied(text).casefold()


def searchable(text: str) -> str:
    """For searching and sorting without regard to letter case or accents."""
    if text.isascii():
        return text.strip().lower()
    apart = unicodedata.normalize("NFKD", folded(text).translate(_PLAIN_LETTERS))
    return "".join(letter for letter in apart if not unicodedata.combining(letter))


def is_control(letter: str) -> bool:
    return unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp")


def reorders(letter: str) -> bool:
    """Whether it can make 1234 show as 4321."""
    return unicodedata.bidirectional(letter) in ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def is_invisible(letter: str) -> bool:
    return unicodedata.category(letter) == "Cf" or letter in _BLANKS or _selects_variant(letter)


def shown(text: object) -> str:
    """With an escape in place of whatever would steer a terminal, reorder the text or hide in it."""
    plain = str(text)
    if plain.isascii() and plain.replace("\n", "").isprintable():
        return plain
    return "".join(ascii(letter)[1:-1] if _misleads(letter) else letter for letter in plain)


def _misleads(letter: str) -> bool:
    needed = letter in "\n\t" or letter in _OF_SPELLING or _selects_variant(letter)
    return not needed and (is_control(letter) or is_invisible(letter))


def _selects_variant(letter: str) -> bool:
    return "VARIATION SELECTOR" in unicodedata.name(letter, "")
