"""The core's refusals, as they read in a window.

They are worded for the command line too, so a remedy may name a flag or a command. Only the end of a message is
looked at: ids, names and paths stand before it, and stay as they are.
"""

import re

from station.support.language import tr

# Like (--vouch) or (--column face=), before the full stop that ends a message or a line of a report.
_FLAG = re.compile(r" \(--[a-z-]+(?: \w+=\w*)?\)(?=\.$)", re.MULTILINE)


def for_window(message: str) -> str:
    for ending, remedy in _remedies().items():
        if message.endswith(ending):
            return message.removesuffix(ending) + remedy
    return _FLAG.sub("", message)


def _remedies() -> dict[str, str]:
    restore, recover = tr("restore a backup."), tr("sign in with the recovery key.")
    other_models = tr("Have an administrator choose the models under Settings.")
    adopt = "Start with its --models folder or its release, or have an administrator run: station models use {}"
    return {
        "See `station cameras`.": tr("Check the list under Cameras."),
        "See `station cameras scanners`.": tr("Check the list under Cameras."),
        "Choose one with `station cameras use`, or in the window.": tr("Choose one under Cameras."),
        "or install the station's heic extra: pip install '.[heic]'": tr("or have support for HEIC installed."),
        "Name a file that `station backup` wrote.": tr("Choose a backup that the station wrote."),
        "Restore the latter with `station restore`.": tr("The latter can be restored where there is no gallery yet."),
        "run `station recover` with the recovery key.": recover,
        "run `station recover`.": recover,
        "run `station restore` with a backup.": restore,
        "Run `station restore` with a backup.": restore.capitalize(),
        "Run `station init`, or name one with --gallery.": tr("Set one up, or restore a backup."),
        "Run `station init`, or `station move` to bring one.": tr("Check the address, or set one up there."),
        "Run `station restore` with a backup, and the URL of a new, empty database.": tr(
            "Have a backup restored into a new, empty database."
        ),
        "Check --models or STATION_MODELS.": tr("Check how the station is started."),
        "Paths start at the manifest.": tr("Paths start at the list's folder."),
        "(station models use opencv --from DIR), or run: station models use builtin": tr(
            "under Settings, or use the builtin pack."
        ),
        "it (--consent). Or import the list without its photos (--column face=).": tr(
            "it. Or import the list without its photos."
        ),
        adopt.format("builtin"): other_models,
        adopt.format("opencv"): other_models,
    }
