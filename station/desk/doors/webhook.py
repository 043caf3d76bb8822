"""Sending a message to an HTTP address, signed as the Standard Webhooks specification says.

The HTTP client is slow to import, so only a desk with such a receiver does.
"""

import base64
import hmac
import logging
import secrets
import socket
import struct
import sys
import threading
from concurrent.futures import Future
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from station.capture.network.address import Address
from station.desk.doors.receiver import DeliveryError, Notification, Receiver, too_slow
from station.support import clock
from station.support.language import tr

if TYPE_CHECKING:
    import httpx2

_SECRET_PREFIX, _SECRET_BYTES = "whsec_", 32
# Closing then drops what is unsent. Otherwise the kernel goes on trying, and delivers it when the network is back.
_ABORT_ON_CLOSE = socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(_SECRET_BYTES)).decode()


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    key, time = base64.b64decode(secret.removeprefix(_SECRET_PREFIX)), str(int(clock.now().timestamp()))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{time}.".encode() + body, "sha256")).decode()
    return {"webhook-id": message_id, "webhook-timestamp": time, "webhook-signature": f"v1,{signature}"}


def warm_up() -> None:
    """So that the first door does not wait for the import."""
    _client(secure=False, abortive=False).close()


def _client(secure: bool, abortive: bool) -> httpx2.Client:
    """It uses no proxy and follows no redirection."""
    import httpx2

    # It would log each address in full.
    logging.getLogger("httpx2").setLevel(logging.WARNING)
    # Plain HTTP is spared the loading of certificates.
    transport = httpx2.HTTPTransport(verify=secure, trust_env=False, socket_options=[_ABORT_ON_CLOSE] * abortive)
    return httpx2.Client(transport=transport, trust_env=False)


def send(receiver: Receiver, message: Notification) -> None:
    """On a thread of its own, since no time limit of the client covers a name lookup, or an answer that trickles."""
    outcome, seconds = Future[None](), message.seconds_left()

    def attempt() -> None:
        try:
            _exchange(receiver, message)
            outcome.set_result(None)
        except DeliveryError as error:
            outcome.set_exception(error)
        except Exception:
            # Not passed on: the library's errors can hold the whole address.
            cause = tr("It cannot be reached. Check its address, its cable and, for https, its certificate.")
            outcome.set_exception(DeliveryError(cause))

    threading.Thread(target=attempt, name="delivery request", daemon=True).start()
    try:
        outcome.result(seconds)
    except TimeoutError:
        raise too_slow() from None


def _exchange(receiver: Receiver, message: Notification) -> None:
    import httpx2

    def before_each_step(step: str, details: dict[str, Any]) -> None:
        """Among the steps is the sending of the first byte. Each gets only the time that is left."""
        if step.endswith(
            (".send_request_headers.started", ".send_request_body.started", ".receive_response_headers.started")
        ):
            details["request"].extensions["timeout"].update(dict.fromkeys(("write", "read"), message.seconds_left()))

    address, body = Address.parse(receiver.address), message.body if receiver.method == "POST" else b""
    headers = signed_headers(receiver.secret, message.id, body) | ({"Content-Type": "application/json"} if body else {})
    with _client(address.scheme == "https", message.opens) as client:
        request = client.build_request(
            receiver.method,
            address.public + address.path,
            content=body,
            headers=headers,
            timeout=message.seconds_left(),
            extensions={"trace": before_each_step},
        )
        account = address.user, address.password
        try:
            # Basic gives the password away, so it is only for a receiver that does not ask for a digest.
            response = client.send(request, stream=True, auth=httpx2.DigestAuth(*account) if any(account) else None)
            if response.status_code == HTTPStatus.UNAUTHORIZED and any(account) and not response.history:
                response.close()
                response = client.send(request, stream=True, auth=httpx2.BasicAuth(*account))
        except httpx2.TimeoutException:
            raise too_slow() from None
        response.close()
    _check(response.status_code)


def _check(status: int) -> None:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        raise DeliveryError(tr("It refuses the user name, the password or the signature."))
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        raise DeliveryError(tr("It points to another address, which is not followed. Give that address instead."))
    if not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        raise DeliveryError(tr("It answered with the error {status}.", status=status))
