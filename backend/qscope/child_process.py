"""Starting a Python process and talking to it. A child leaves it to its parent to say when it ends.

This is not multiprocessing, which would run a user's script again in each child, and share the console.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

# systemd sends these to every process of a service at once, and the server has yet to save its runs.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Pipe:
    """Objects to and from the other process. Once that has ended, either raises EOFError or OSError."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        self._outgoing.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        self._outgoing.flush()

    def recv(self) -> Any:
        try:
            return pickle.load(self._incoming)
        except pickle.UnpicklingError as error:  # it ended in the middle of a message
            raise EOFError from error

    def close(self) -> None:
        self._incoming.close()
        with suppress(OSError):
            self._outgoing.close()


@contextmanager
def _stop_signals_blocked() -> Iterator[None]:
    """A child inherits the block, so it is safe from its first instruction."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def start_child(module: str, **options: Any) -> tuple[subprocess.Popen[bytes], Pipe]:
    """Run a module that calls `connect_to_parent`. The options are those of Popen."""
    command = [sys.executable, "-P", "-u", "-m", module]  # -u also turns off C's buffering of printf
    with _stop_signals_blocked():
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
    assert process.stdin and process.stdout
    return process, Pipe(process.stdout, process.stdin)


def connect_to_parent() -> Pipe:
    for number in _STOP_SIGNALS:
        # Not SIG_IGN, which a simulator that an environment starts would inherit.
        signal.signal(number, lambda *_: None)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    pipe = Pipe(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    # Whatever else reads or prints must stay out of the messages.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipe
