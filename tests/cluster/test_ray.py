import re
import shutil
from importlib.util import find_spec

import pytest
import safetensors.torch

from qscope.learning.planning import plan
from qscope.learning.training import Training
from tests import own_parts
from tests.support.isolation import ran_isolated
from tests.support.programs import require
from tests.support.ray_nodes import RayCluster
from tests.support.server import Server
from tests.support.streams import next_of
from tests.support.waiting import until
from tests.support.workloads import FAULTY_ENVS, INTERRUPTIBLE, SMALL

GIB = 2**30
HEAD, SECOND, THIRD = "127.0.0.2", "127.0.0.3", "127.0.0.4"
LONG = INTERRUPTIBLE | {"total_steps": 12_000}
# Its replay makes it need more memory than the head has.
LARGE = LONG | {"replay": {"kind": "uniform", "capacity": 20_000_000}}


def nodes_of(server, run_id):
    return re.findall(
        r"on node ([\d.]+\d)", " ".join(each["text"] for each in server.items(f"/runs/{run_id}/log"))
    )


def unbroken_weights(config) -> bytes:
    training = Training(plan(config).config)
    for _ in training.run():
        pass
    return safetensors.torch.save(training.agent.online.weights())


def lose_node_under(server, cluster, run_id, ip):
    with server.stream(run_id, view="train") as stream:
        stream.send('{"type": "pace", "speed": 4}')  # so that it cannot finish first
        assert len(next_of(stream, "frame")["q_values"]) == 2
        until(lambda: any(c["full"] and c["step"] > 400 for c in server.items(f"/runs/{run_id}/checkpoints")))
        assert nodes_of(server, run_id)[-1] == ip
        cluster.kill_node(ip)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_runs_are_placed_by_their_needs_and_outlive_their_node(request, tmp_path):
    require(find_spec("ray"), "Ray")
    if ran_isolated(request):
        return
    (code := tmp_path / "code").mkdir()
    shutil.copy(FAULTY_ENVS, code / "neighbour.py")
    shutil.copy(own_parts.__file__, code / "rules.py")
    (code / "mine.py").write_text("import neighbour, rules")
    with RayCluster() as cluster:
        cluster.add_node(HEAD, cores=1, memory=GIB)
        cluster.add_node(SECOND, cores=1, memory=4 * GIB)
        with Server(tmp_path, "--ray", cluster.ADDRESS, "--import", str(code / "mine.py")) as server:
            shutil.rmtree(code)  # nodes have only what was shipped
            assert server.get("/system")["cores"] == 2
            too_large = LARGE | {"replay": {"kind": "uniform", "capacity": 100_000_000}}
            assert "there is 4 GiB" in server.api.post("/runs", json=too_large).text

            large = server.start_run(**LARGE)
            lose_node_under(server, cluster, large, SECOND)
            until(lambda: "a node with 1 free core" in (server.get(f"/runs/{large}")["waiting_for"] or ""))

            own_code = {"env": "Faulty-v0", "rule": {"kind": "custom", "name": "centred"}}
            custom = server.wait_for(server.start_run(**SMALL | own_code), "completed")["id"]
            assert nodes_of(server, custom) == [HEAD]
            with server.stream(custom) as stream:
                assert next_of(stream, "frame")["picture"]

            cluster.add_node(THIRD, cores=1, memory=4 * GIB)
            server.wait_for(large, "completed")
            assert nodes_of(server, large) == [SECOND, THIRD]
            assert server.events(large).count("crashed") == 1
            assert server.result(large)[0] == unbroken_weights(LARGE)

            assert server.stop() == 0
            assert "Traceback" not in server.log
