from pathlib import Path

import pytest
import torch

from tests.support.server import Server
from tests.support.streams import next_of
from tests.support.waiting import until
from tests.support.workloads import ATARI, ENDLESS, SMALL

ON_A_GPU = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("devices"), "--import", str(Path(__file__).with_name("greedy_env.py"))
    ) as started:
        yield started


@pytest.mark.parametrize(
    ("device", "cause"), [("cpu", "The machine"), pytest.param("cuda", "cuda:0", marks=ON_A_GPU)]
)
def test_running_out_of_memory_fails_that_run_alone(server, device, cause):
    healthy = server.start_run(**ENDLESS | {"device": device})
    greedy = server.start_run(
        **SMALL | {"env": "Greedy-v0", "env_kwargs": {"device": device}, "device": device}
    )
    error = server.wait_for(greedy, "failed")["error"]
    assert error.startswith(f"{cause} ran out of memory.")
    assert "replay.capacity" in error
    server.wait_for(healthy, "running", step=server.get(f"/runs/{healthy}")["step"] + 1)
    server.call("DELETE", f"/runs/{healthy}")


class TestOnACard:
    pytestmark = ON_A_GPU

    def test_its_use_is_shown_while_a_run_trains(self, server):
        run_id = server.start_run(**ENDLESS | {"device": "cuda"})
        server.wait_for(run_id, "running", step=1000)
        gpu = until(lambda: (gpu := server.get("/system")["gpus"][0])["busy_percent"] and gpu, "a busy GPU")
        assert 2**20 < gpu["memory_used_bytes"] < gpu["memory_bytes"]
        server.call("DELETE", f"/runs/{run_id}")

    def test_a_watched_run_pauses_resumes_and_forks_to_the_cpu(self, server):
        run_id = server.start_run(**ATARI | {"device": "cuda", "total_steps": 12_000, "env_processes": 2})
        for view in ("train", "play"):
            with server.stream(run_id, view=view) as stream:
                next_of(stream, "frame")
        server.post(f"/runs/{run_id}/pause")
        server.post(f"/runs/{run_id}/resume")
        assert server.wait_for(run_id, "completed")["final_score"] is not None
        changes = {"device": "cpu", "precision": "float32", "total_steps": 12_100}
        fork = server.post(f"/checkpoints/{server.last_checkpoint(run_id)['id']}/fork", changes)
        assert server.wait_for(fork["id"], "completed")["step"] == 12_100
