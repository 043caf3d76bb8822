"""A PostgreSQL server of the tests' own, in a temporary folder and on a free loopback port, and its fixtures."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg
import pytest

PATIENCE_SECONDS = 120


def programs():
    """Debian keeps them off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


def send_signal(processes, number):
    for pid in processes:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Cluster:
    def __init__(self, **settings):
        if not programs():
            raise RuntimeError("PostgreSQL's server is missing. scripts/test installs it (Debian: postgresql).")
        self.folder, self._names, self._process = Path(tempfile.mkdtemp(prefix="station-pg-")), count(), None
        self.data, self.log = self.folder / "data", self.folder / "log"
        # The server will not run as root.
        self._user = {"user": "nobody", "cwd": self.folder} if os.geteuid() == 0 else {}
        self.own(self.folder)
        options = ["-U", "owner", "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8", "--wal-segsize=1"]
        subprocess.run([programs() / "initdb", *options, self.data], check=True, capture_output=True, **self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        # Shared memory that is a file in the folder, of which a kill leaves nothing behind.
        self.settings |= {"dynamic_shared_memory_type": "mmap", "shared_buffers": "16MB", "fsync": "off", **settings}

    def __enter__(self):
        self.start()
        self.run("CREATE ROLE desk LOGIN")
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def own(self, path):
        if self._user:
            shutil.chown(path, self._user["user"])

    def url(self, user="owner"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/postgres"

    def new_database(self):
        """A schema, which is as good as a database and far quicker to make."""
        self.run(f"CREATE SCHEMA {(name := f'gallery{next(self._names)}')} AUTHORIZATION desk")
        return f"{self.url('desk')}?options=-csearch_path%3D{name}"

    def run(self, sql, values=None, url=None):
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(sql, values)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        command = [programs() / "postgres", "-D", self.data, *(f"--{k}={v}" for k, v in self.settings.items())]
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            # After a kill it refuses to start until the last of its old processes has gone.
            if not self._process or self._process.poll() is not None:
                with self.log.open("ab") as log:
                    self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._user)
            with suppress(psycopg.OperationalError):
                return self.run("SELECT 1")
            time.sleep(0.03)
        raise RuntimeError(self.log.read_text())

    def stop(self, how=signal.SIGINT):
        if self._process and self._process.poll() is None:
            self._process.send_signal(how)
            self._process.wait()

    def signal_all(self, number):
        """Each of the server's processes. Returns them, for a second signal."""
        processes = [self._process.pid, *(pid for (pid,) in self.run("SELECT pid FROM pg_stat_activity"))]
        send_signal(processes, number)
        return processes

    @contextmanager
    def frozen(self):
        """As behind a cable that was pulled: nothing is refused, and nothing answers."""
        processes = self.signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            send_signal(processes, signal.SIGCONT)

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self._process.wait()

    def files(self):
        for path in (self.log, *self.data.rglob("*")):
            with suppress(FileNotFoundError, IsADirectoryError):
                yield path.read_bytes()


@pytest.fixture(scope="session")
def server():
    if sys.platform == "win32" or (sys.platform != "linux" and not programs()):
        pytest.skip("The tests start PostgreSQL on Linux, and on macOS if it is installed")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def url(server, monkeypatch, tmp_path):
    """An empty database, for a computer that has no preferences yet and is in no hurry."""
    monkeypatch.setattr("station.capture.preferences.default_file", lambda: tmp_path / "preferences.json")
    monkeypatch.setattr("station.gallery.postgres.connection.CONNECT_SECONDS", PATIENCE_SECONDS)
    return server.new_database()
