"""Getting the opencv pack: from a stand-in for the hub on this computer, or from a folder."""

import hashlib
import queue
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from station.errors import ModelError
from station.runtime import model_files
from station.runtime.model_files import SFACE, YUNET, ModelFiles

CONTENT = bytes(range(256)) * 400


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", self.path.split("/")[-2].rjust(40, "0"))
        self.send_header("ETag", f'"{hashlib.sha256(CONTENT).hexdigest()}"')
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.go_on.wait()
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        """Quiet."""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.status, server.go_on = [], 200, threading.Event()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        for name, file in (("YUNET", YUNET), ("SFACE", SFACE)):
            monkeypatch.setattr(model_files, name, replace(file, sha256=hashlib.sha256(CONTENT).hexdigest()))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


def test_a_line_that_has_answered_may_take_its_time_and_shows_progress(hub, monkeypatch):
    limits, get = [], queue.Queue.get
    monkeypatch.setattr(queue.Queue, "get", lambda news, timeout=None: limits.append(timeout) or get(news))

    def progress(steps, description):
        # The hub sends no byte until progress is shown.
        assert description == "Fetching the face pack"
        hub.go_on.set()
        return steps

    files = ModelFiles()
    assert (files.default_pack(progress), files.at_hand("opencv")) == ("opencv", True)
    assert (limits.count(model_files.PATIENCE_SECONDS), limits[-1]) == (2, None)
    assert {len(path.split("/")[-2]) for path in hub.asked} == {40}


def test_a_failure_names_its_cause(hub, station, tmp_path):
    hub.status = 403
    said = station("--gallery", tmp_path / "g.db", "init")[1]
    assert "could not be fetched: the hub answered with status 403" in said
    assert "status 403" in station("--gallery", tmp_path / "g.db", "models", "use", "opencv")[2]


def test_the_pack_is_loaded_from_a_folder_once_and_for_all(station, gallery, opencv_models, tmp_path, monkeypatch):
    monkeypatch.setattr(model_files, "installed_folder", lambda: tmp_path / "installed")
    stick = shutil.copytree(opencv_models, tmp_path / "stick")
    use = ["--gallery", gallery, "models", "use", "opencv", "--from"]
    assert "lacks face_detection" in station(*use, tmp_path)[2]
    assert station(*use, stick)[0] == 0
    shutil.rmtree(stick)
    assert "opencv   in use, ready" in station("--gallery", gallery, "models")[1]


def test_a_folder_with_other_files_under_the_packs_names_is_refused(tmp_path):
    for file in (YUNET, SFACE):
        (tmp_path / file.name).write_bytes(CONTENT)
    with pytest.raises(ModelError, match="SHA-256"):
        model_files.install("opencv", tmp_path)
    assert list(model_files.installed_folder().glob("*.onnx")) == []
