"""One try at a receiver of either kind."""

from station.desk.doors import command, webhook
from station.desk.doors.receiver import DeliveryError, Notification, Receiver


def try_sending(receiver: Receiver, message: Notification) -> str:
    """Returns why it failed, or nothing."""
    try:
        (webhook.send if receiver.address else command.send)(receiver, message)
    except DeliveryError as error:
        return str(error)
    return ""
