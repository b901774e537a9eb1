"""The two threads between a watched loop and its server. Only they ever wait for it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from qscope.client import ApiError, Client
from qscope.client.connection import Connection
from qscope.protocol.ingest import MAX_BATCHES_PER_SECOND, POLL_SECONDS, Commands, EventBatch
from qscope.user_code import summarize
from qscope.watching.outbox import logger
from qscope.watching.tracker import Tracker

JSON = {"Content-Type": "application/json"}
PATIENCE_SECONDS = 10  # at the end, for a server that takes nothing

_BATCH_SECONDS = 1
_RETRY_SECONDS = 1
_TIMEOUT_SECONDS = 60
_FINAL_STATUSES = (404, 409, 413, 422)  # the run was deleted, or the same batch would be refused again
_THREAD = "qscope.watch"

# A script that logs at INFO would otherwise print every request.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != _THREAD)


class Sender:
    def __init__(
        self,
        run_id: int,
        key: str,
        tracker: Tracker,
        connection: Connection,
        make_client: Callable[[], Client],
    ) -> None:
        self._path, self._key, self._tracker = f"/ingest/{run_id}", key, tracker
        self._connection, self._make_client = connection, make_client
        self._answered_at = time.monotonic()
        self.is_done = threading.Event()
        for work in (self._send, self._listen):
            threading.Thread(target=work, name=_THREAD, daemon=True).start()

    def wait(self, began: float) -> None:
        """Until all is sent, or the server has taken nothing for a while. Sending goes on regardless."""
        while not self.is_done.wait(0.05):
            if time.monotonic() - max(began, self._answered_at) > PATIENCE_SECONDS:
                return logger.warning("qscope: the server does not answer, so it lacks the end of this run.")
        return None

    def _send(self) -> None:
        outbox, number, next_records = self._tracker.outbox, 0, 0.0
        try:
            while True:
                outbox.is_urgent.wait(max(0, next_records - time.monotonic()))
                outbox.is_urgent.clear()
                # Frames come far more often than records are worth a transaction.
                if with_records := time.monotonic() >= next_records or not outbox.frame or bool(outbox.end):
                    next_records = time.monotonic() + _BATCH_SECONDS
                    if outbox.is_idle:
                        self._tracker.window.close(is_idle=True)
                number += 1
                batch = EventBatch.model_construct(key=self._key, number=number, **outbox.take(with_records))
                self._deliver(batch.model_dump_json(warnings=False))
                if batch.end:
                    return
                time.sleep(1.2 / MAX_BATCHES_PER_SECOND)
        except Exception as error:
            self._tracker.end(None)
            logger.warning("qscope has stopped watching, and the loop goes on: %s", summarize(error))
        finally:
            self.is_done.set()

    def _deliver(self, body: str) -> None:
        while True:
            try:
                options = {"content": body, "headers": JSON, "timeout": _TIMEOUT_SECONDS}
                self._connection.request("POST", f"{self._path}/events", **options)
                self._answered_at = time.monotonic()
                return
            except Exception as error:
                if isinstance(error, ApiError) and error.status in _FINAL_STATUSES:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _listen(self) -> None:
        """With no word from the server, nobody is taken to be watching, so a held loop goes on."""
        connection, commands, streamer = None, None, self._tracker.streamer
        while self._tracker.is_on:
            try:
                connection = connection or self._make_client().connection
                options = {"params": {"after": commands and commands.version}, "timeout": 2 * POLL_SECONDS}
                answer = connection.request("GET", f"{self._path}/commands", **options)
                commands = Commands.model_validate_json(answer)
                streamer.command(commands if self._tracker.is_on else Commands())
            except Exception:
                commands = None
                streamer.command(Commands())
                time.sleep(_RETRY_SECONDS)
        if connection:
            with suppress(Exception):
                connection.close()
