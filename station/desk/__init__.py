"""The API: what the window, the commands and other programs call."""

from station.capture.rig import Cameras
from station.desk import doctor
from station.desk.api import Desk
from station.desk.engine import Engines
from station.desk.entrance import Entrance
from station.gallery.approval import Approval
from station.gallery.sign_in import Session

__all__ = ["Approval", "Cameras", "Desk", "Engines", "Entrance", "Session", "doctor"]
