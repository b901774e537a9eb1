"""Questions that the release and today's code are both asked."""

import json
from pathlib import Path

import numpy as np
import torch

import tests.released.own_code
from qscope.formats.blobs import join_file
from qscope.formats.uploads import RunArchive, Upload
from qscope.learning.saving.snapshot import restore
from qscope.learning.training import Training

HERE = Path(__file__).parent
CODE = tests.released.own_code.__file__

# Two stacks of Pong's size with a slope of brightness, so that a flipped or shifted picture would show.
_SCREENS = np.arange(2 * 4 * 42 * 42).reshape(2, 4, 42, 42) % 251
OBSERVATIONS = {
    "CartPole-v1": [[0.0, 0.1, -0.05, 0.2], [0.5, -1.0, 0.1, 1.5]],
    "FrozenLake-v1": [0, 9, 14],
    "ALE/Pong-v5": _SCREENS.tolist(),
    "Ramp-v0": [[-0.4], [0.6]],
}


def q_values(server, run_id):
    observations = OBSERVATIONS[server.get(f"/runs/{run_id}")["config"]["env"]]
    path = f"/checkpoints/{server.last_checkpoint(run_id)['id']}/q-values"
    return server.post(path, {"observations": observations})["q_values"]


def read_back(server, run_id):
    """All that the API says of a run."""
    path = f"/runs/{run_id}"
    names = [metric["name"] for metric in server.get(f"{path}/metrics")]
    return {
        "run": server.get(path),
        "curves": {name: server.get(f"{path}/metrics/{name}") for name in names},
        "q_values": q_values(server, run_id),
    } | {part: server.items(f"{path}/{part}") for part in ("episodes", "checkpoints", "evaluations")}


def q_values_after_more_training(server, run_id):
    """A few updates only: rounding differs between processors, and training amplifies it."""
    last = server.last_checkpoint(run_id)
    fork = server.post(f"/checkpoints/{last['id']}/fork", {"total_steps": last["step"] + 24}, replay=True)
    return q_values(server, server.wait_for(fork["id"], "completed")["id"])


def resumed(archive_path):
    """A `Training` at the archive's last checkpoint."""
    with archive_path.open("rb") as file:
        archive = RunArchive(Upload(file, 2**30))
        last = archive.header.checkpoints[-1]
        files = {
            name: join_file(archive.blob(digest).data for digest in digests)
            for name, digests in last.files.items()
        }
    training = Training(archive.header.run.config)
    assert restore(training, last.step, json.loads(files.pop("<state>")), files, files.__getitem__) == []
    return training


def moments_of(archive_path):
    """The optimiser's averages for each weight, summed with factors that tell the weights apart."""
    agent = resumed(archive_path).agent
    sums = {}
    for name, weight in agent.online.network.named_parameters():
        factors = torch.arange(1, weight.numel() + 1, dtype=torch.float64).view(weight.shape)
        for moment in ("mean", "mean_square"):
            averages = agent.optimizer.state[moment]
            own = averages.as_strided(weight.shape, weight.stride(), weight.storage_offset())
            sums[f"{moment} of {name}"] = float((own * factors).sum())
    return sums
