"""Giving a message to a program on this computer."""

import atexit
import hashlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from station.capture.preferences import Preferences
from station.desk.doors.receiver import DeliveryError, Notification, Receiver
from station.support.language import tr

_ALLOWED = "allowed commands"
# Passphrases, the recovery key and a database's password come in these.
_PRIVATE_VARIABLES = ("STATION_", "PGPASS")
_GRACE_SECONDS = 0.2
_running: set[subprocess.Popen[bytes]] = set()


def allow(command: Sequence[str]) -> None:
    """This computer keeps the list, or opening a gallery that somebody else wrote would run what they chose."""
    preferences = Preferences()
    preferences.set(_ALLOWED, sorted({*preferences.get(_ALLOWED, []), _digest(command)}))


def _digest(command: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(list(command)).encode()).hexdigest()


def send(receiver: Receiver, message: Notification) -> None:
    if _digest(receiver.command) not in Preferences().get(_ALLOWED, []):
        raise DeliveryError(tr("The command was added on another computer, or by another user of it. Add it here."))
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(_PRIVATE_VARIABLES)}
    message.seconds_left()
    try:
        process = subprocess.Popen(
            receiver.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,
        )
    except OSError as error:
        raise DeliveryError(tr("The command cannot be started: {cause}.", cause=error.strerror)) from None
    _running.add(process)
    with process:
        try:
            process.communicate(message.body + b"\n", message.seconds_left())
        except subprocess.TimeoutExpired, DeliveryError:
            _stop(process)
            raise DeliveryError(tr("The command did not end in time, and was stopped.")) from None
        finally:
            _running.discard(process)
    if process.returncode:
        raise DeliveryError(tr("The command ended with status {status}.", status=process.returncode))


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With the programs that it started, where the system can tell them. It has a moment to lock a door again."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            os.killpg(process.pid, signal.SIGKILL)


@atexit.register
def _stop_all() -> None:
    """Nothing would hold them to their time limit afterwards."""
    for process in list(_running):
        _stop(process)
