"""Waiting for things that other processes do."""

import socket
import time
from collections.abc import Callable
from typing import TypeVar

import psutil

T = TypeVar("T")


def until(look: Callable[[], T | None], what: str = "the condition", timeout: float = 120) -> T:
    """The first true value that `look` returns. The timeout only ends a test that would otherwise hang."""
    began = time.monotonic()
    while not (found := look()):
        if (waited := time.monotonic() - began) > timeout:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(min(0.15, 0.02 + waited / 10))  # looking takes time from what is waited for
    return found


def is_gone(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
