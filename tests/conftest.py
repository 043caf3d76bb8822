import os
import shutil
import threading
from pathlib import Path

# Before Qt and the hub's client are imported.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["HF_HUB_OFFLINE"] = "1"

import pytest

from station.cli import main
from station.demo import enroll_drawn
from station.desk import Desk
from station.synthetic.people import CAST, export


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """No test may find the user's gallery, models or downloads."""
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("home")
        patch.setattr("station.desk.default_gallery", lambda: home / "gallery.db")
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(home / "hub"))
        patch.setenv("HF_HUB_CACHE", str(home / "hub"))
        patch.delenv("STATION_GALLERY", raising=False)
        patch.delenv("STATION_MODELS", raising=False)
        yield


@pytest.fixture(autouse=True)
def _no_leaked_threads():
    yield
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith(("desk", "camera"))]


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """A folder with the images and manifest of four drawn people."""
    return export(CAST[:4], tmp_path_factory.mktemp("drawn")).parent


@pytest.fixture(scope="session")
def _two_enrolled(tmp_path_factory):
    with Desk.create(tmp_path_factory.mktemp("seed") / "gallery.db", pack="builtin") as desk:
        for person in CAST[:2]:
            enroll_drawn(desk, person)
    return desk


@pytest.fixture(scope="session")
def encoder(_two_enrolled):
    return _two_enrolled.encoder


@pytest.fixture(scope="session")
def matcher(_two_enrolled):
    return _two_enrolled.matcher


@pytest.fixture
def gallery(_two_enrolled, tmp_path):
    """A gallery of drawn-01 and drawn-02, each with three samples of every trait."""
    return Path(shutil.copy(_two_enrolled.gallery.path, tmp_path))


@pytest.fixture
def desk(gallery, encoder, matcher):
    with Desk.open(gallery) as desk:
        desk.encoder, desk.matcher = encoder, matcher
        yield desk


@pytest.fixture
def station(capsys):
    """Runs the command line in this process, and returns its status, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def opencv_models():
    if not os.environ.get("STATION_TEST_OPENCV"):
        pytest.skip("STATION_TEST_OPENCV does not name a folder with the opencv pack's files")
    return Path(os.environ["STATION_TEST_OPENCV"])


@pytest.fixture(scope="session")
def open_samples():
    folder = Path(os.environ.get("STATION_TEST_SAMPLES") or Path(__file__).parents[2] / "shared" / "samples")
    if not folder.is_dir():
        pytest.skip("STATION_TEST_SAMPLES does not name a folder with the open faces and clips")
    return folder
