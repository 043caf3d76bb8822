"""Users' text, as the station compares it."""

import unicodedata


def tidied(text: str) -> str:
    """In one Unicode form, with plain spaces and none at the ends, so that text which looks the same is the same."""
    composed = unicodedata.normalize("NFC", text)
    return "".join(" " if unicodedata.category(letter) == "Zs" else letter for letter in composed).strip()


def folded(text: str) -> str:
    """For searching and sorting without regard to letter case."""
    return tidied(text).casefold()
