"""Setting up this desk's receivers, testing them, and seeing how they fare."""

import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from station.capture.network.address import RTSP, Address
from station.desk import pins
from station.desk.doors import command as commands
from station.desk.doors import webhook
from station.desk.doors.courier import POLL_SECONDS
from station.desk.doors.feed import EventFeed, FeedStep
from station.desk.doors.receiver import (
    DOORS_MOVED,
    PLACE,
    DeliveryError,
    Notification,
    Receiver,
    ReceiverMode,
    ReceiverState,
    receivers_of,
    why_silenced,
)
from station.desk.doors.sending import try_sending
from station.domain.accounts import Permission
from station.domain.names import clean_name
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.support.arguments import of_type, one_of
from station.support.language import tr

_TOKEN_BYTES = 8


class Doors:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery

    def receivers(self) -> list[ReceiverState]:
        self._gallery.require(Permission.VIEW)
        return [self._state(receiver) for receiver in receivers_of(self._gallery)]

    def add_webhook(
        self,
        name: str,
        address: str,
        mode: ReceiverMode | str = ReceiverMode.DOOR,
        *,
        user: str = "",
        password: str = "",
        get: bool = False,
    ) -> str:
        """Returns the signing secret, which is not shown again. With `get`, a door is called without the event."""
        self._gallery.require(Permission.CONFIGURE)
        if get and one_of(mode, ReceiverMode) is ReceiverMode.FEED:
            raise InputError(tr("A GET request carries no event, so it suits a door alone. Use POST for a feed."))
        account = (of_type(one, str, tr("The user or the password")) for one in (user, password))
        whole, secret = _web_address(address).signed_in(*account).whole, webhook.new_secret()
        self._add(replace(_new(name, mode), address=whole, method="GET" if get else "POST", secret=secret))
        webhook.warm_up()
        return secret

    def add_command(self, name: str, command: Sequence[str], mode: ReceiverMode | str = ReceiverMode.DOOR) -> None:
        """`command` is a program and its arguments. No shell reads them."""
        self._gallery.require(Permission.CONFIGURE)
        words = [of_type(word, str, tr("An argument")) for word in of_type(command, list | tuple, tr("The command"))]
        if not words or any("\0" in word for word in words) or not (program := shutil.which(words[0])):
            raise InputError(tr("There is no such program to run. Give its whole path, apart from its arguments."))
        receiver = replace(_new(name, mode), command=[str(Path(program).absolute()), *words[1:]])
        commands.allow(receiver.command)
        self._add(receiver)

    def remove(self, name: str) -> None:
        self._gallery.require(Permission.CONFIGURE)
        with self._gallery.transaction():
            receiver = self._named(name)
            self._keep([one for one in receivers_of(self._gallery) if one != receiver])
            self._gallery.store.pin(receiver.pin, "")
            self._gallery.record("remove receiver", detail=self._described(receiver))

    def test(self, name: str) -> None:
        """Send an event of the kind `test`, and wait for the answer. **A door opens.** Raises DeliveryError."""
        self._gallery.require(Permission.CONFIGURE)
        self._require_sending()
        receiver = self._named(name)
        event = self._gallery.record("test receiver", detail=self._described(receiver))
        message = Notification.of(replace(event, kind="test"), receiver, opens=receiver.mode == ReceiverMode.DOOR)
        # A feed gets the test's own audit entry too, under the usual id.
        failure = try_sending(receiver, replace(message, id=f"{message.id}_test"))
        receiver.note(self._gallery, failure)
        if failure:
            raise DeliveryError(tr("The test of {name} failed. {cause}", name=receiver.name, cause=failure))

    def deliver(self) -> list[ReceiverState]:
        """Send each feed what waits for it, until it has all or fails. Returns the feeds that failed."""
        self._gallery.require(Permission.VIEW)
        self._require_sending()
        failed = []
        for receiver in receivers_of(self._gallery):
            if receiver.mode == ReceiverMode.FEED:
                feed = EventFeed(self._gallery, receiver)
                while (step := feed.step(patient=False)) in (FeedStep.DELIVERED, FeedStep.WAITING):
                    time.sleep(POLL_SECONDS if step is FeedStep.WAITING else 0)
                if step is FeedStep.FAILED:
                    failed.append(self._state(receiver))
        return failed

    def _require_sending(self) -> None:
        if cause := why_silenced(self._gallery):
            raise DeliveryError(cause)

    def _add(self, receiver: Receiver) -> None:
        with self._gallery.transaction():
            others = receivers_of(self._gallery)
            if any(one.name.casefold() == receiver.name.casefold() for one in others):
                raise InputError(
                    tr("This desk has a receiver {name!r} already. Choose another name.", name=receiver.name)
                )
            self._keep([*others, receiver])
            event = self._gallery.record("add receiver", detail=self._described(receiver))
            with pins.changing(self._gallery, receiver.pin) as record:
                record["cursor"] = event.number

    def _keep(self, receivers: list[Receiver]) -> None:
        setup = self._gallery.desk_setup()
        if not setup.get("receivers"):
            setup[PLACE] = pins.place_of(self._gallery)
        setup["receivers"] = list(map(asdict, receivers))
        setup.pop(DOORS_MOVED, None)
        self._gallery.set_desk_setup(setup)

    def _named(self, name: str) -> Receiver:
        for receiver in receivers_of(self._gallery):
            if receiver.name.casefold() == clean_name(name).casefold():
                return receiver
        raise InputError(tr("This desk has no receiver {name!r}. Check the list.", name=name))

    def _described(self, receiver: Receiver) -> str:
        return f"{receiver.name} ({receiver.mode}, {receiver.target}) at {self._gallery.desk}"

    def _state(self, receiver: Receiver) -> ReceiverState:
        record, mode = pins.read(self._gallery, receiver.pin), ReceiverMode(receiver.mode)
        behind = mode is ReceiverMode.FEED and EventFeed(self._gallery, receiver).behind
        failure = why_silenced(self._gallery) or record.get("failure", "")
        return ReceiverState(receiver.name, mode, receiver.target, record.get("at", ""), failure, behind)


def _new(name: str, mode: ReceiverMode | str) -> Receiver:
    if not (name := clean_name(name)):
        raise InputError(tr("The receiver has no name. Give it one, such as Turnstile."))
    return Receiver(name, one_of(mode, ReceiverMode), secrets.token_hex(_TOKEN_BYTES))


def _web_address(text: str) -> Address:
    of_type(text, str, tr("The address"))
    with suppress(InputError):
        if (address := Address.parse(text)).scheme != RTSP:
            return address
    raise InputError(
        tr("That is no web address. Give one like http://192.168.1.30/open, with any user and password apart from it.")
    )
