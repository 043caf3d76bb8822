"""Nothing of the command line reaches the window."""

import ast
import re
from pathlib import Path

import pytest

import station
from station.gui.remedies import for_window

SOURCE = Path(station.__file__).parent
# What only commands run.
NOT_FOR_THE_WINDOW = ("cli/", "training/", "papers/", "desk/doctor.py", "evaluation/report.py", "gui/launch.py")
JARGON = re.compile(r"(?i:manifest|digest)|(?<![\w-])--[a-z]|`|STATION_|pip install|station models")


def messages():
    """The text of each translation and each error, with a stand-in for what is filled in."""
    for path in SOURCE.rglob("*.py"):
        if path.relative_to(SOURCE).as_posix().startswith(NOT_FOR_THE_WINDOW):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and node.args and re.search(r"^tr$|Error$|__init__$", ast.unparse(node.func)):
                text = node.args[0]
                if isinstance(text, ast.Constant):
                    yield re.sub(r"\{.*?\}", "builtin", str(text.value))
                elif isinstance(text, ast.JoinedStr):
                    yield "".join(part.value if isinstance(part, ast.Constant) else "builtin" for part in text.values)


def test_no_message_names_a_flag_a_command_a_manifest_or_a_digest_in_the_window():
    # A part of a message is taken to end one.
    found = [f"{text}." if text.endswith(")") else text for text in messages()]
    assert len([text for text in found if JARGON.search(text)]) > 20
    assert [text for text in map(for_window, found) if JARGON.search(text)] == []


@pytest.mark.parametrize("own", ["x (--vouch)", "(--vouch).", "Restore (`station restore`)."])
def test_what_a_user_typed_stays(own):
    assert for_window(f"Enrolled as {own!r}. Allow it (--allow-duplicate).") == f"Enrolled as {own!r}. Allow it."
    assert for_window(message := f"The id {own!r} is taken. Give another.") == message
