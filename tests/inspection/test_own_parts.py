"""A user's rule, loss and exploration, through a real server."""

import numpy as np
import pytest

from qscope.inspection.views.backprop import GetBackprop
from qscope.inspection.views.update import GetUpdate
from tests.inspection.test_update import open_an_update
from tests.learning.test_parts import STATEFUL, custom
from tests.support.workloads import SMALL


@pytest.fixture(scope="module")
def run(server):
    return server.wait_for(server.start_run(**SMALL | STATEFUL | {"total_steps": 600}), "completed")["id"]


def test_the_update_view_repeats_a_rule_with_state_and_a_loss_through_the_next_state():
    analysis, _, stats = open_an_update(**STATEFUL)
    update, backprop = GetUpdate(limit=16).compute(analysis), GetBackprop(sample=3).compute(analysis)
    assert update.notes == []
    assert update.td_errors == pytest.approx((-stats.errors).tolist(), abs=1e-5)
    assert [sample.loss for sample in update.samples] == pytest.approx(stats.losses.tolist(), abs=1e-5)
    assert update.grad_norm == pytest.approx(stats.grad_norm.item(), rel=1e-4)
    assert (backprop.sample.next_action, np.count_nonzero(backprop.sensitivity)) == (None, 1)
    step = backprop.layers[0].step
    assert step.before + step.change == pytest.approx(step.after, abs=1e-6)


def test_parts_are_listed_with_their_settings(server):
    part = next(part for part in server.get("/parts") if part["name"] == "centred")
    assert part["kind"] == "rule" and part["description"].startswith("Reward centring")
    assert part["settings"]["properties"]["rate"] == {"default": 0.1, "title": "Rate", "type": "number"}


def test_their_metrics_are_charted_exported_and_imported(server, run):
    assert {"average", "residual/size"} <= {each["name"] for each in server.get(f"/runs/{run}/metrics")}
    series = server.get(f"/runs/{run}/metrics/residual/size")
    assert min(series["mean"]) > 0
    assert server.get("/comparison/curves/residual/size", run=run)["metric"]["name"] == "residual/size"
    assert "did you mean 'average'" in server.api.get(f"/runs/{run}/metrics/avrage").text

    archive = server.api.get(f"/runs/{run}/export").raise_for_status().content
    copy = server.api.post("/imports", files={"file": archive}).raise_for_status().json()["id"]
    assert server.get(f"/runs/{copy}/metrics/residual/size") == series
    assert server.get(f"/runs/{copy}/update")["td_errors"] == server.get(f"/runs/{run}/update")["td_errors"]


def test_a_claim_may_rest_on_their_metrics(server):
    asked = {
        "name": "rates",
        "base": SMALL | {"total_steps": 300, "rule": custom("centred")},
        "grid": {"rule.kwargs.rate": [0, 1]},
        "seeds": 1,
        "claims": [
            {
                "question": "?",
                "metric": "average",
                "variant": "rule.kwargs.rate=1",
                "against": "rule.kwargs.rate=0",
            }
        ],
    }
    experiment = server.post("/experiments", asked)
    for run in experiment["runs"]:
        server.wait_for(run["id"], "completed")
    [finding] = server.get(f"/experiments/{experiment['id']}/verdict")["findings"]
    assert [side["values"] for side in finding["sides"]] == [[1], [0]]  # every reward of CartPole is 1

    refused = server.api.post(
        "/experiments",
        json=asked
        | {
            "base": SMALL,
            "grid": {},
            "claims": [{"question": "?", "metric": "los", "variant": "base", "against": 0}],
        },
    )
    assert "did you mean 'loss'" in refused.text
