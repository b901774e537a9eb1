import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from qscope.envs.catalogue import list_environments
from qscope.envs.runner import Runner
from qscope.errors import WeightsNeededError
from qscope.protocol.stream import PaceRequest, StepRequest
from qscope.protocol.workers import requests
from qscope.protocol.workers.commands import Ask, Cancel, Control, EndPlay, Play, Policy, Train
from qscope.protocol.workers.events import (
    Answer,
    Checkpointed,
    Ended,
    Failure,
    Frame,
    PlayFailed,
)
from qscope.protocol.workers.manifest import WEIGHTS
from qscope.protocol.workers.requests import Evaluate
from tests.learning.helpers import SMALL_PONG, config_of, trained, weights_of
from tests.toys import BREAKS_AFTER_ITS_TRIAL
from tests.workers.frames import unpack
from tests.workers.process import worker


@pytest.fixture(scope="module")
def player():
    with worker("inference") as started:
        yield started


def policy_of(training, digest):
    return Policy(training.config, training.step, digest, weights_of(training))


def test_q_values_come_from_cached_weights(player):
    training = trained(observation={"normalize": True})
    policy, observations = policy_of(training, "cartpole"), [[0, 0.5, 0.1, -1], [1, 0, 0, 0]]
    without_weights = requests.ComputeQValues(replace(policy, weights=None), observations)
    assert isinstance(player.ask(without_weights).error, WeightsNeededError)
    expected = training.agent.online.network(torch.tensor(observations)[:, None])
    for request in (requests.ComputeQValues(policy, observations), without_weights):
        np.testing.assert_allclose(player.ask(request).value.q_values, expected, atol=1e-6)
    (problem,) = player.ask(requests.ComputeQValues(policy, [observations[0], [1]])).error.problems
    assert (problem.field, "should be [4]" in problem.cause) == ("observations.1", True)


def test_a_frames_q_values_are_those_of_its_picture(player):
    training = trained(SMALL_PONG, total_steps=80, precision="float32")
    player.send(Play("pong", policy_of(training, "pong"), seed=5))
    player.send(Control("pong", PaceRequest(type="pace", speed=0)))
    for _ in range(20):
        player.send(Control("pong", StepRequest(type="step")))
    game = Runner(training.config)
    game.reset(5)
    for index in range(20):
        header, picture = unpack(player.until(Frame))
        q = training.agent.online.q_values(game.state[None])[0]
        np.testing.assert_array_equal(picture, game.env.render())
        np.testing.assert_allclose(header["q_values"], q, atol=1e-6)
        assert (header["step"], header["episode_step"], header["action"]) == (80, index, q.argmax())
        assert header["reward"] == game.step(header["action"]).raw_reward
    player.send(EndPlay("pong"))


def test_evaluations_repeat_and_quick_questions_overtake_them(player):
    policy = policy_of(trained(), "evaluated")
    player.send(Ask(1, Evaluate(policy, episodes=10**6, seed=0, epsilon=0)))
    assert (
        player.ask(requests.CheckConfig({"env": "Acrobot-v1"}, cores=1), request_id=2).value.actions[1]
        == "no torque"
    )
    player.send(Cancel(1))
    first, again, shifted = (player.ask(Evaluate(policy, 4, seed, epsilon=0.5)).value for seed in (7, 7, 8))
    assert first == again
    assert first.returns[1:] == shifted.returns[:3]


def test_a_cancelled_question_gets_no_answer(player):
    """Jobs take turns, so the shorter one would be answered first."""
    policy = policy_of(trained(), "cancelled")
    player.send(Ask(3, Evaluate(policy, episodes=300, seed=0, epsilon=0)))
    player.send(Cancel(3))
    assert (
        len(player.ask(Evaluate(policy, episodes=1200, seed=0, epsilon=0), request_id=4).value.returns)
        == 1200
    )
    assert 3 not in [answer.request_id for answer in player.seen(Answer)]


def test_an_environment_that_raises_fails_only_its_own_work(player):
    policy = Policy(config_of(env="Counter-v0", env_kwargs=BREAKS_AFTER_ITS_TRIAL), step=0)
    player.send(Play("broken", policy))
    assert player.until(PlayFailed) == PlayFailed("broken", "RuntimeError: the counter broke")
    player.send(
        Play("unclosable", Policy(config_of(env="Sampled-v0", env_kwargs={"is_broken": True}), step=0))
    )
    assert "no picture" in player.until(PlayFailed).reason
    assert isinstance(player.ask(Evaluate(policy, 1, 0, 0)), Failure)
    assert Image.open(io.BytesIO(player.ask(requests.DrawThumbnail("ALE/Pong-v5")).value)).size == (160, 210)


@pytest.mark.slow
def test_the_worked_example_learns(player):
    request = {"env": "Corridor-v0", "env_kwargs": {"length": 6}, "total_steps": 6000, "device": "cpu"}
    plan = player.ask(
        requests.CheckConfig(request | {"network": {"kind": "custom", "name": "normed"}}, 1)
    ).value
    assert plan.actions == ["left", "right"]
    with worker("trainer") as trainer:
        trainer.send(Train(plan.config))
        trainer.until(Ended)
    weights = trainer.read(trainer.seen(Checkpointed)[-1].manifest, WEIGHTS)
    returns = player.ask(Evaluate(Policy(plan.config, 6000, "corridor", weights), 10, 0, 0)).value.returns
    assert min(returns) >= -6


@pytest.mark.slow
@pytest.mark.parametrize("env", [entry.id for entry in list_environments() if entry.family != "custom"])
def test_every_environment_trains_and_streams(player, env):
    request = {
        "env": env,
        "total_steps": 300,
        "learning_starts": 200,
        "num_envs": 1,
        "replay": {"capacity": 300},
    }
    training = trained(request)
    assert training.updates > 0
    player.send(Play(env, policy_of(training, env)))
    header, picture = unpack(player.until(Frame, PlayFailed, where=lambda event: event.session == env))
    player.send(EndPlay(env))
    assert [action for action, q in enumerate(header["q_values"]) if q is None] == header["illegal"]
    assert len(header["q_values"]) == len(training.actions)
    assert min(picture.size) >= 160
