"""Distributions in the views, the stream, the API and exports."""

import io

import av
import numpy as np
import pytest

from qscope.agent import load_agent
from qscope.config.merging import merge
from qscope.inspection.distributions import for_a_frame
from qscope.inspection.views.backprop import GetBackprop
from qscope.inspection.views.update import GetUpdate
from qscope.learning.training import Training
from tests.inspection.test_update import open_an_update, view_replay
from tests.learning.helpers import QUANTILES, RAINBOW, config_of, trained
from tests.support.workloads import SMALL

exactly = {"abs": 1e-4, "rel": 1e-4}


def mean_of(distribution):
    return np.dot(dict(distribution)["values"], dict(distribution)["probabilities"])


@pytest.mark.parametrize("changes", [RAINBOW, QUANTILES | {"rule": {"kind": "munchausen"}}])
def test_an_opened_update_has_the_learners_own_numbers(changes):
    analysis, _, stats = open_an_update(**changes)
    update = GetUpdate(limit=16).compute(analysis)
    assert not any("differ" in note for note in update.notes)
    assert update.grad_norm == pytest.approx(stats.grad_norm.item(), **exactly)
    for sample, loss, surprise in zip(update.samples, stats.losses, stats.surprises, strict=True):
        step = sample.distribution
        assert (sample.loss, step.surprise) == pytest.approx((loss.item(), surprise.item()), **exactly)
        assert step.moved.values == pytest.approx(
            step.shift + sample.discount * np.array(step.next.values), **exactly
        )
        assert [
            mean_of(each) for each in (step.next, step.moved, step.predicted, step.predicted_after)
        ] == pytest.approx(
            [
                sample.next_q_target[sample.next_action],
                sample.target,
                sample.q_values[sample.action],
                sample.q_values_after[sample.action],
            ],
            **exactly,
        )
        if step.projected:
            assert step.shift == sample.reward
            a_less_t = np.subtract(step.predicted.probabilities, step.projected.probabilities)
            assert step.gradient == pytest.approx(a_less_t, **exactly)

    backprop = GetBackprop(sample=3).compute(analysis)
    weighted = backprop.sample.weight * np.array(backprop.sample.distribution.gradient)
    assert backprop.sensitivity == pytest.approx(weighted, **exactly)
    weight = backprop.layers[0].step
    assert weight.before + weight.change == pytest.approx(weight.after, abs=1e-6)
    assert view_replay(trained(**changes, total_steps=80)).surprising


def test_a_frame_has_a_small_distribution_for_each_legal_action():
    training = Training(config_of(env="Taxi-v4", head={"kind": "quantile", "quantiles": 200}))
    training.begin()
    runner, online = training.runners[0], training.agent.online
    q_values = online.q_values_now(runner)
    for q, distribution in zip(q_values, for_a_frame(online, runner.state, q_values), strict=True):
        assert (distribution is None) == (q == -np.inf)
        if distribution:
            assert (len(distribution.values), mean_of(distribution)) == (50, pytest.approx(q, abs=1e-4))


def test_every_way_to_a_rainbow_agent_gives_its_distributions(server, cartpole):
    run = server.wait_for(server.start_run(**merge(SMALL, RAINBOW, {"total_steps": 600})), "completed")["id"]
    checkpoint, observation = server.last_checkpoint(run)["id"], [0.0, 0.1, 0.0, -0.1]
    asked = {"observations": [observation] * 3}
    reply = server.post(f"/checkpoints/{checkpoint}/q-values", asked)
    means = [[mean_of(each) for each in row] for row in reply["distributions"]]
    assert np.array(means) == pytest.approx(np.array(reply["q_values"]), **exactly)
    scalar = server.post(f"/checkpoints/{server.last_checkpoint(cartpole)['id']}/q-values", asked)
    assert scalar["distributions"] is None

    values, chances = load_agent(server.api.get(f"/runs/{run}/export").content).distributions(observation)
    assert {"values": values[1].tolist(), "probabilities": pytest.approx(chances[1], **exactly)} == reply[
        "distributions"
    ][0][1]

    frame = server.get(f"/runs/{run}/moment", episode=0, move=2)["frame"]
    assert [mean_of(each) for each in frame["distributions"]] == pytest.approx(frame["q_values"], abs=0.02)
    assert frame["extras"]["ahead"]["distributions"] and frame["extras"]["saliency"]["features"]
    assert server.get(f"/runs/{run}/network")["layers"][-1]["shape"] == [2]
    for view in ("update", "update/backprop", "replay", "value-map", "diagnosis"):
        assert server.get(f"/runs/{run}/{view}")
    video = server.api.get(f"/runs/{run}/export/episodes/0").raise_for_status().content
    assert len(list(av.open(io.BytesIO(video)).decode(video=0))) > 5
    fork = server.post(f"/checkpoints/{checkpoint}/fork", {"total_steps": 700, "exploration": {"hold": 9}})
    assert server.wait_for(fork["id"], "completed")["step"] == 700
