"""Several desks at once on one shared gallery, and a server that is killed."""

import pytest
from desk_rounds import kill_repeatedly, work_at_once
from helpers import PASSPHRASE

from station.desk import Desk

pytest_plugins = ["cluster"]


@pytest.fixture
def empty(url, engines):
    with Desk.create(url, engines, passphrase=PASSPHRASE, pack="builtin") as desk:
        yield desk


def test_desks_that_work_at_once_keep_one_record_five_tries_and_one_chain(empty):
    work_at_once(empty, desks=3)


def test_a_killed_server_loses_no_confirmed_write_and_its_files_name_nobody(server, empty):
    assert kill_repeatedly(server, empty.session, kills=3)["barred"]
