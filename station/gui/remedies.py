"""The core's refusals, as they read in a window.

A message may end with the flags or the commands of its remedy, in brackets before its full stop: (--vouch), or
(`station init`, --gallery). Those are the same in every language, and the window leaves them out. Ids, names and paths
stand earlier in a message, and stay as they are.
"""

import re

_FLAG_OR_COMMAND = r"(?:--[a-z-]+(?: \w+=\w*)?|`[^`\n]+`)"
_FOR_THE_COMMAND_LINE = re.compile(rf" \({_FLAG_OR_COMMAND}(?:, {_FLAG_OR_COMMAND})*\)(?=\.$)", re.MULTILINE)


def for_window(message: str) -> str:
    return _FOR_THE_COMMAND_LINE.sub("", message)
