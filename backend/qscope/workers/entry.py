"""Where a worker process begins. The server imports this module, so it loads nothing heavy."""

import gc
import os
import signal
import traceback
from importlib import import_module
from typing import Literal

from qscope.schema.events import Crashed, Ready
from qscope.workers.channel import Channel, Pipe
from qscope.workers.user_code import import_user_code, summarize

_ENVIRONMENT = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def main(connection: Pipe, role: Literal["trainer", "player"], imports: list[str]) -> None:
    # Ctrl-C reaches the whole process group, and it is the server that decides what is saved.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(_ENVIRONMENT)
    channel = Channel(connection)
    status = 0
    try:
        worker = import_module(f"qscope.workers.{role}")
        code_hash = import_user_code(imports)
        gc.freeze()  # or each full collection would walk all of torch
        channel.send(Ready())
        worker.serve(channel, code_hash)
    except BaseException as error:  # an environment may even call sys.exit
        channel.send(Crashed(summarize(error), traceback.format_exc()))
        status = 1
    channel.flush()
    os._exit(status)  # tearing torch down takes a while, and users' threads might never end
