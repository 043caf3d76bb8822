"""One connection to the server: many statements to a round trip, a short wait, and errors in plain words.

It drives libpq's pipeline through psycopg's lower layer, as the upper one would wait on a silent server for ever.
"""

import selectors
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from station.domain.sharing import SERVER_AWAY
from station.errors import GalleryError
from station.gallery.postgres.address import ServerAddress, malformed, with_safe_defaults
from station.gallery.sqlite.database import LOCK_SECONDS, busy
from station.support.language import tr

if TYPE_CHECKING:
    import psycopg
    from psycopg.pq.abc import PGresult

# After this much silence a second connection is tried, which tells a server that is busy from one that is away.
SILENCE_SECONDS = 0.5
CONNECT_SECONDS = 2.0
_LONGEST_STATEMENT_SECONDS = 600
# Jobs that queued up behind one which waited in vain are refused at once.
_REST_SECONDS = 0.5
CHANNEL = "station"
# Its text, and then the values of $1, $2 and so on.
Statement = tuple[Any, ...]
_SESSION: tuple[Statement, ...] = (
    (f"SET lock_timeout = '{LOCK_SECONDS}s'",),
    ("SET client_min_messages = error",),
    ("SET jit = off",),
    ("SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",),
    (f"LISTEN {CHANNEL}",),
)
_LOCK_NOT_AVAILABLE = "55P03"


class Connection:
    """Any failure closes it, which also ends its transaction. `open` may be called again."""

    def __init__(self, address: ServerAddress) -> None:
        # Here, since it takes a tenth of a second, which a gallery file need not pay.
        import psycopg.adapt
        import psycopg.conninfo

        self._psycopg, self.address = psycopg, address
        try:
            given = psycopg.conninfo.conninfo_to_dict(address.url)
        except psycopg.Error, UnicodeError:
            raise malformed() from None
        self._conninfo = psycopg.conninfo.make_conninfo(**with_safe_defaults({k: str(v) for k, v in given.items()}))
        self._link: psycopg.Connection | None = None
        self._dialling: Future[psycopg.Connection] | None = None
        self._unanswered, self._sent_at, self._rest_until = 0, 0.0, 0.0
        self.round_trips = 0

    @property
    def is_open(self) -> bool:
        return self._link is not None

    def open(self) -> None:
        if time.monotonic() < self._rest_until:
            raise self._silent()
        self._link = self._dial()
        self._link.pgconn.enter_pipeline_mode()
        self.exchange(*_SESSION)

    def close(self) -> None:
        link, self._link, self._unanswered = self._link, None, 0
        if link:
            link.close()

    def exchange(self, *statements: Statement) -> list[list[Any]]:
        """The rows of each statement, in one round trip."""
        self.send(*statements)
        self.round_trips += 1
        with self._closing_on_failure() as link:
            results = self._collect()
            while self._unanswered:
                self._wait(selectors.EVENT_READ)
                results += self._collect()
            loader, found = self._psycopg.adapt.Transformer(link), []
            for result in results[-len(statements) :]:
                loader.set_pgresult(result)
                found.append(loader.load_rows(0, result.ntuples, tuple) if result.ntuples else [])
            return found

    def send(self, *statements: Statement) -> None:
        """Without waiting for the answer."""
        with self._closing_on_failure() as link:
            dumper, binary = self._psycopg.adapt.Transformer(link), self._psycopg.adapt.PyFormat.BINARY
            for sql, *values in statements:
                dumped = dumper.dump_sequence(values, [binary] * len(values))
                link.pgconn.send_query_params(
                    sql.encode(), dumped, dumper.types, dumper.formats, self._psycopg.pq.Format.BINARY
                )
            link.pgconn.pipeline_sync()
            self._unanswered, self._sent_at = self._unanswered + 1, time.monotonic()
            while link.pgconn.flush():
                self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)

    def has_news(self) -> bool:
        """Whether another program has announced a write, or the connection is lost. It does not wait."""
        try:
            with self._closing_on_failure() as link:
                link.pgconn.consume_input()
                self._collect()
                senders = {notice.be_pid for notice in iter(link.pgconn.notifies, None)}
                return bool(senders - {link.pgconn.backend_pid})
        except GalleryError:
            return True

    def _collect(self) -> list[PGresult]:
        """The results that have arrived."""
        assert self._link
        pgconn, status, results = self._link.pgconn, self._psycopg.pq.ExecStatus, []
        while self._unanswered and not pgconn.is_busy():
            if (result := pgconn.get_result()) is None:
                if pgconn.status == self._psycopg.pq.ConnStatus.BAD:
                    raise self.away()
            elif result.status == status.PIPELINE_SYNC:
                self._unanswered -= 1
            elif result.status == status.FATAL_ERROR:
                raise self._psycopg.errors.error_from_result(result)
            else:
                results.append(result)
        return results

    def _wait(self, events: int) -> None:
        assert self._link
        with selectors.DefaultSelector() as selector:
            selector.register(self._link.pgconn.socket, events)
            if not selector.select(SILENCE_SECONDS):
                if time.monotonic() > self._sent_at + _LONGEST_STATEMENT_SECONDS:
                    raise self._silent()
                try:
                    self._dial().close()
                except GalleryError:
                    if not selector.select(0):
                        raise
        self._link.pgconn.consume_input()

    def _dial(self) -> psycopg.Connection:
        """On a thread, as looking a name up has no time limit. One that comes too late serves the next call."""

        def connect(outcome: Future[psycopg.Connection]) -> None:
            try:
                patience = round(2 * CONNECT_SECONDS) + 1
                outcome.set_result(self._psycopg.connect(self._conninfo, autocommit=True, connect_timeout=patience))
            except Exception as error:
                outcome.set_exception(error)

        if not self._dialling or (self._dialling.done() and self._dialling.exception()):
            self._dialling = Future()
            threading.Thread(target=connect, args=(self._dialling,), name="connecting", daemon=True).start()
        try:
            failure = self._dialling.exception(CONNECT_SECONDS)
        except TimeoutError:
            self._rest_until = time.monotonic() + _REST_SECONDS
            raise self._silent() from None
        dialled, self._dialling = self._dialling, None
        if failure:
            raise self._not_connected(failure) from None
        return dialled.result()

    @contextmanager
    def _closing_on_failure(self) -> Iterator[psycopg.Connection]:
        if not self._link:
            raise self.away()
        try:
            yield self._link
        except BaseException as error:
            self.close()
            if isinstance(error, self._psycopg.Error):
                raise self._explained(error) from None
            raise

    def _explained(self, error: psycopg.Error) -> GalleryError:
        if error.sqlstate == _LOCK_NOT_AVAILABLE:
            return busy()
        if not error.sqlstate or error.diag.severity_nonlocalized != "ERROR":
            return self.away()
        return GalleryError(
            tr(
                "The server of {path} refused: {cause}. Nothing was changed. Tell its administrator.",
                path=self.address,
                cause=error.diag.message_primary,
            )
        )

    def _not_connected(self, error: BaseException) -> GalleryError:
        """libpq gives these no code, only words, and never the password among them."""
        cause = (str(error).splitlines() or [""])[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip(" .")
        for signs, remedy in {
            ("password",): tr("Put the database's password in libpq's password file (~/.pgpass) or in PGPASSWORD."),
            ("certificate", "support SSL"): tr(
                "A server on another computer needs TLS, and its authority's certificate in ~/.postgresql/root.crt."
            ),
            ("does not exist", "pg_hba.conf", "permission", "invalid"): tr("Check the URL and the server's setup."),
        }.items():
            if any(sign in cause for sign in signs):
                message = tr("Cannot connect to {path}: {cause}.", path=self.address, cause=cause)
                return GalleryError(f"{message} {remedy}")
        return self.away(cause)

    def _silent(self) -> GalleryError:
        return self.away(tr("it does not answer"))

    def away(self, cause: str = "") -> GalleryError:
        message = tr(
            "The gallery's server is away ({cause}), so nothing was decided or changed. Try again when it is back.",
            cause=cause or tr("the connection was lost"),
        )
        return GalleryError(message, SERVER_AWAY)
