"""Ids, names and reasons as users type them: what is tidied, and what is refused."""

from collections.abc import Callable

from station.errors import InputError
from station.support.arguments import of_type
from station.support.language import tr
from station.support.text import is_control, is_invisible, reorders, tidied

MAX_ID = 64
MAX_NAME = 200
MAX_REASON = 500


def clean_id(text: str) -> str:
    """For looking an id up. A new one must also pass `check_visible`."""
    return _required(text, MAX_ID, tr("The id is empty. Give the person an id, such as a badge number."))


def clean_name(text: str) -> str:
    return _in_order(_cleaned(text, MAX_NAME))


def clean_account(text: str) -> str:
    """For looking an account up. A new one must also pass `check_visible`."""
    return _required(text, MAX_ID, tr("The account has no name. Give it one."))


def clean_reason(text: str) -> str:
    return _in_order(_required(text, MAX_REASON, tr("The reason is empty. Say why, for the record.")))


def clean_note(text: str) -> str:
    return _in_order(_cleaned(text, MAX_REASON))


def clean_desk(text: str) -> str:
    check_visible(name := _required(text, MAX_ID, tr("The desk has no name. Give it one, such as North door.")))
    return name


def check_visible(text: str) -> None:
    """Or two ids could look alike."""
    _refuse_any(text, is_invisible)


def check_consent_text(text: str) -> None:
    _refuse_any(text, lambda letter: reorders(letter) or (is_control(letter) and letter not in "\n\r\t"))


def _in_order(text: str) -> str:
    _refuse_any(text, reorders)
    return text


def _refuse_any(text: str, unwanted: Callable[[str], bool]) -> None:
    if letter := next(filter(unwanted, text), None):
        raise InputError(
            tr(
                "{text!r} holds the invisible character U+{code:04X}. Type it afresh, rather than paste it.",
                text=text[:40],
                code=ord(letter),
            )
        )


def _required(text: str, longest: int, if_empty: str) -> str:
    if cleaned := _cleaned(text, longest):
        return cleaned
    raise InputError(if_empty)


def _cleaned(text: str, longest: int) -> str:
    text = tidied(of_type(text, str, tr("An id, a name or a reason")))
    if len(text) > longest or any(map(is_control, text)):
        raise InputError(
            tr(
                "{text!r} must be one line of at most {longest} characters, without control characters.",
                text=text[:40],
                longest=longest,
            )
        )
    return text
