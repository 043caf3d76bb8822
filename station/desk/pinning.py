"""A gallery decides only with the models that it pins, so that nobody but an administrator changes what matches."""

from importlib.metadata import version

from station.desk.engine import Engine
from station.domain.accounts import Permission
from station.errors import ModelError
from station.gallery.gallery import Gallery
from station.gallery.pin import Pin
from station.runtime.model_files import ModelFiles
from station.support import assets
from station.support.language import tr


def pin_of(files: ModelFiles, pack: str, digest: str) -> Pin:
    shipped = files.folder == assets.MODELS or digest == ModelFiles().fingerprint(pack)
    return Pin(digest, version("station") if shipped else "")


def is_pinned(gallery: Gallery, engine: Engine) -> bool:
    pin = Pin.read(gallery.store)
    return pin is not None and pin.digest == engine.matcher.fingerprint


def require(gallery: Gallery, engine: Engine) -> None:
    """Raises ModelError unless the gallery pins these models, or they may take over by themselves."""
    if is_pinned(gallery, engine):
        return
    new = pin_of(engine.files, engine.pack, engine.matcher.fingerprint)
    with gallery.transaction():
        if is_pinned(gallery, engine):
            return
        old, pack = Pin.read(gallery.store), gallery.settings.pack
        allowed = new.succeeds(old) if old else new.release or gallery.account.may(Permission.CONFIGURE)
        if not allowed or engine.pack != pack:
            raise ModelError(
                tr(
                    "These weights or their calibration are not the ones that the gallery uses. Start with its "
                    "models or its release, or have an administrator change to these (`station models use {pack}`).",
                    pack=pack,
                )
            )
        adopt(gallery, engine)


def adopt(gallery: Gallery, engine: Engine) -> None:
    """Inside a transaction."""
    if not is_pinned(gallery, engine):
        pin = pin_of(engine.files, engine.pack, engine.matcher.fingerprint)
        pin.write(gallery.store)
        origin = f"of release {pin.release}" if pin.release else "from a folder"
        gallery.record("change models", detail=f"{engine.pack} {origin}, digest {pin.digest[:16]}")
