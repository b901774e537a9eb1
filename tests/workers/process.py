import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from qscope.formats.blobs import join_file
from qscope.protocol.workers.commands import Ask
from qscope.protocol.workers.events import Answer, Crashed, Declined, Failure, FetchBlob
from qscope.protocol.workers.manifest import Blob
from qscope.workers.entry import start_worker
from qscope.workers.fork_server import ForkServer

ROOT = Path(__file__).parents[2]
IMPORTS = [str(ROOT / "tests/toys.py"), str(ROOT / "examples/corridor.py")]

_fork_server = cache(ForkServer)  # it ends with this process


class Worker:
    """A real worker process, with the test standing where the server would."""

    def __init__(self, role, imports, blobs, forked):
        self.process, self.pipe = (_fork_server().start_worker if forked else start_worker)(role, imports)
        self.output = ThreadPoolExecutor(1).submit(self.process.stderr.read)  # done when it has ended
        self.send, self.events, self.blobs = self.pipe.send, [], blobs

    def until(self, *kinds, where=lambda event: True):
        while True:
            event = self.pipe.recv()
            self.events.append(event)
            if isinstance(event, Blob):
                self.blobs[event.digest] = event
            elif isinstance(event, FetchBlob):
                self.send(self.blobs[event.digest])
            if isinstance(event, kinds) and where(event):
                return event
            assert not isinstance(event, Crashed), event.traceback

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def ask(self, request, request_id=0):
        self.send(Ask(request_id, request))
        return self.until(Answer, Declined, Failure, where=lambda reply: reply.request_id == request_id)

    def read(self, manifest, name):
        return join_file(self.blobs[digest].data for digest in manifest.files[name])


@contextmanager
def worker(role, imports=IMPORTS, blobs=None, forked=sys.platform == "linux"):
    """It starts as a server's would. One that is not forked takes seconds to import torch."""
    started = Worker(role, imports, {} if blobs is None else blobs, forked)
    try:
        yield started
    finally:
        if not forked:
            started.process.kill()
        elif started.process.pid:
            with suppress(ProcessLookupError):
                os.kill(started.process.pid, signal.SIGKILL)
        started.process.wait()
        started.pipe.close()
        started.output.add_done_callback(lambda _: started.process.stderr.close())
