import os
import threading
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path

# Before Qt and the hub's client are imported.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"

import pytest
from helpers import PASSPHRASE, copied

from station.cli import main
from station.desk import Desk
from station.desk.stored import embed_stored
from station.gallery.crypto import stretched
from station.gui.demo.script import enroll_drawn
from station.support import clock
from station.synthetic.people import CAST, export


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """No test may find the user's gallery, models or downloads."""
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("home")
        patch.setattr("station.gallery.sign_in.default_gallery", lambda: home / "gallery.db")
        patch.setattr("station.capture.preferences.default_file", lambda: home / "preferences.json")
        patch.setattr("station.runtime.model_files.installed_folder", lambda: home / "models")
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(home / "hub"))
        # Most tests sign in to copies of one gallery, and stretching its passphrase again would only take time.
        patch.setattr("station.gallery.keyring.stretched", cache(stretched))
        patch.setenv("HF_HUB_CACHE", str(home / "hub"))
        for variable in ("GALLERY", "MODELS", "ACCOUNT", "NEW_PASSPHRASE", "RECOVERY_KEY", "BACKUP_PASSPHRASE"):
            patch.delenv(f"STATION_{variable}", raising=False)
        patch.setenv("STATION_PASSPHRASE", PASSPHRASE)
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
    with Desk.create(tmp_path_factory.mktemp("seed") / "gallery.db", passphrase=PASSPHRASE, pack="builtin") as desk:
        for person in CAST[:2]:
            enroll_drawn(desk, person)
    return desk


@pytest.fixture(scope="session")
def encoder(_two_enrolled):
    return _two_enrolled.engines["builtin"].encoder


@pytest.fixture(scope="session")
def matcher(_two_enrolled):
    return _two_enrolled.engines["builtin"].matcher


@pytest.fixture
def gallery(_two_enrolled, tmp_path):
    """A gallery of drawn-01 and drawn-02, each with three samples of every trait."""
    return copied(_two_enrolled.gallery.path, tmp_path / "gallery" / "gallery.db")


@pytest.fixture(scope="session")
def engines(_two_enrolled):
    return _two_enrolled.engines


@pytest.fixture(scope="session")
def recovery_key(_two_enrolled):
    return _two_enrolled.recovery_key


@pytest.fixture
def session(_two_enrolled, gallery):
    """The administrator's sign-in to `gallery`."""
    return replace(_two_enrolled.session, path=gallery)


@pytest.fixture
def later(monkeypatch):
    """Moves the station's clock on."""

    def advance(**span):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + timedelta(**span))

    return advance


@pytest.fixture
def desk(session, engines):
    with Desk(session, engines) as desk:
        yield desk


@pytest.fixture
def operator_desk(desk, gallery, engines):
    desk.admin.add_account("front desk", "an operator's words")
    with Desk.open(gallery, engines, account="front desk", passphrase="an operator's words") as opened:
        yield opened


@pytest.fixture
def spoil(desk, matcher, monkeypatch):
    """Brings in a later model, which can make nothing of the first few of a person's stored samples of some traits."""

    def spoil(person_id, *traits, count=3):
        stored = desk.gallery.people.samples(desk.person(person_id).key)
        spoilt = [one for trait in traits for one in [each for each in stored if each.trait == trait][:count]]

        def embed_usable(encoder, samples):
            return embed_stored(encoder, [one for one in samples if one not in spoilt])

        for caller in ("index", "enrolment", "review", "calls.visiting"):
            monkeypatch.setattr(f"station.desk.{caller}.embed_stored", embed_usable)
        monkeypatch.setattr(matcher, "digest", f"after {matcher.digest}")

    return spoil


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


@pytest.fixture
def make_driver(qtbot, monkeypatch, gallery, session, engines):
    """The challenge is off in `gallery`, as it takes seconds. Tests of it turn it on."""
    from driver import Driver

    with Desk(session, engines) as desk:
        desk.admin.change(challenge="off")

    monkeypatch.setattr("station.gui.pages.enroll_capture.PAUSE_SECONDS", 0)
    monkeypatch.setattr("station.gui.pages.enroll_capture.ENROLMENT_BURST", 4)
    monkeypatch.setattr("station.capture.devices.list_devices", list)
    # Limits that a busy test machine must not run into. Tests of the limits set their own.
    for limit in ("desk.live.PATIENCE", "desk.live_visit.LINGER", "gui.pages.verify.CLEAR"):
        monkeypatch.setattr(f"station.{limit}_SECONDS", 80)
    for limit in (
        "pipeline.session.BURST_GAP",
        "capture.feed.SILENCE",
        *(f"desk.live_visit.UNASKED_{one}" for one in ("FACE", "EYE")),
    ):
        monkeypatch.setattr(f"station.{limit}_SECONDS", 80)
    made = []

    def make(path=gallery, models=engines, **options):
        made.append(Driver(qtbot, monkeypatch, path, models, **options))
        return made[-1]

    yield make
    for driver in made:
        driver.close()
        assert driver.stage.open_cameras == 0


@pytest.fixture
def driver(make_driver, session):
    """The window, signed in, with two cameras."""
    return make_driver().enter(session)


@pytest.fixture
def no_cameras(make_driver, session):
    return make_driver(cameras=()).enter(session)
