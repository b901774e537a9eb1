"""Where a worker process begins. The server imports this module, so it loads nothing heavy."""

import gc
import os
import subprocess
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Literal

from qscope.child_process import Pipe, connect_to_parent, start_child
from qscope.protocol.workers.events import Crashed, Ready
from qscope.user_code import import_user_code, summarize
from qscope.workers.channel import Channel
from qscope.workers.output import capture_output

Role = Literal["trainer", "inference"]

ENVIRONMENT = {
    "SDL_VIDEODRIVER": "offscreen",  # under "dummy", highway-env draws nothing
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # By default torch's threads spin while they wait, and so stall whenever anything else wants a core.
    "OMP_WAIT_POLICY": "PASSIVE",
    "GOMP_SPINCOUNT": "2000",
}


def start_worker(role: Role, imports: Sequence[str]) -> tuple[subprocess.Popen[bytes], Pipe]:
    """All that it prints comes out of the process's `stderr`.

    It leads a process group of its own, so the terminal's signals reach neither it nor what it starts.
    """
    process, pipe = start_child(
        __name__,
        env=os.environ | ENVIRONMENT,
        stderr=subprocess.PIPE,
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    with suppress(OSError):  # its reader reports its end
        pipe.send((role, list(imports), sys.path))
    return process, pipe


def run_worker() -> None:
    pipe = connect_to_parent()
    capture_output()
    role, imports, sys.path[:] = pipe.recv()
    channel = Channel(pipe)
    status = 0
    try:
        worker = import_module(f"qscope.workers.{role}.process")
        code_hash = import_user_code(imports)
        gc.freeze()  # or each full collection would walk all of torch
        channel.send(Ready())
        worker.serve(channel, code_hash)
    except BaseException as error:  # an environment may even call sys.exit
        channel.send(Crashed(summarize(error), traceback.format_exc()))
        status = 1
    channel.flush()
    os._exit(status)  # tearing torch down takes a while, and users' threads might never end


if __name__ == "__main__":
    run_worker()
