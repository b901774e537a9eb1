import pytest

from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import SMALL


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_twenty_runs_finish_unattended_across_a_restart_and_a_kill(tmp_path, database_url):
    asked = {
        "name": "twenty",
        "base": SMALL | {"total_steps": 6000},
        "grid": {"gamma": [0.9, 0.99]},
        "seeds": 10,
    }
    with Server(tmp_path, database_url=database_url) as server:
        experiment = server.post("/experiments", asked)
        path = f"/experiments/{experiment['id']}"
        for interrupt, after in ((server.stop, 3), (server.kill, 9)):
            server.wait_for(experiment["runs"][after]["id"], step=1, timeout=600)
            interrupt()
            server.start()
        summary = until(lambda: (now := server.get(f"{path}/summary"))["settled"] and now, "all to end", 900)
        assert summary["experiment"]["statuses"] == {"completed": 20}
        assert [variant["seeds"] for variant in summary["variants"].values()] == [list(range(10))] * 2
        assert server.get(f"{path}/curves/epsilon")["variants"]["gamma=0.9"]["count"] == [10] * 50
