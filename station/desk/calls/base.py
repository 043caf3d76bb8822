"""What all of a desk's methods work with."""

from station.capture.rig import Cameras
from station.desk.engine import Engine, Engines
from station.desk.live import Guide, LiveCapture
from station.desk.models import GalleryModels
from station.domain.accounts import Account
from station.domain.settings import Settings
from station.domain.traits import Subset
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.gallery.sign_in import Session
from station.pipeline.session import CaptureSession
from station.support.arguments import of_type
from station.support.language import tr
from station.support.progress import Progress


class DeskBase:
    def __init__(self, session: Session, engines: Engines, progress: Progress) -> None:
        self.engines, self.progress = engines, progress
        self.gallery = Gallery(session)
        self._models = GalleryModels(self.gallery, engines)

    @property
    def session(self) -> Session:
        """For opening a desk on another thread, without the passphrase."""
        return self.gallery.session

    @property
    def settings(self) -> Settings:
        return self.gallery.settings

    @property
    def account(self) -> Account:
        return self.gallery.account

    @property
    def engine(self) -> Engine:
        return self._models.engine

    def _live_capture(self, cameras: Cameras, challenge: bool, on_failure: Guide | None = None) -> LiveCapture:
        of_type(cameras, Cameras, tr("The cameras"))
        session = CaptureSession(self.engine.encoder, self.engine.checks, cameras.one_camera, challenge=challenge)
        return LiveCapture(session, cameras, on_failure)


def in_view(cameras: Cameras) -> Subset:
    if not of_type(cameras, Cameras, tr("The cameras")).traits:
        raise InputError(tr("No camera is chosen. Choose one first (`station cameras use`)."))
    return cameras.traits
