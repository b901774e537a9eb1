import pytest
import torch

from qscope.learning.monitoring.measuring import MetricWindow
from qscope.learning.planning import plan_fork
from qscope.learning.replay import ring as ring_module
from qscope.learning.saving.snapshot import restore
from qscope.learning.training import Training
from tests.learning.helpers import (
    QUANTILES,
    RAINBOW,
    SMALL,
    SMALL_PONG,
    advance,
    config_of,
    reopened,
    trained,
    weights_of,
)

PRIORITIZED = {"replay": {"kind": "prioritized"}}
WITH_NOISY_NETWORK = {key: value for key, value in SMALL.items() if key != "network"}
RUNS = {
    "plain": (SMALL, {}),
    "everything": (
        SMALL,
        {"num_envs": 3, "n_step": 3, "double": True, "observation": {"frame_stack": 2, "normalize": True}}
        | {"optimizer": {"kind": "rmsprop", "schedule": "linear"}, "exploration": {"kind": "softmax"}}
        | PRIORITIZED,
    ),
    "dropout and batch norm": (WITH_NOISY_NETWORK, {"network": {"kind": "custom", "name": "noisy"}}),
    "rainbow, held": (SMALL, RAINBOW | {"num_envs": 3, "exploration": {"kind": "noisy", "hold": 50}}),
    "quantiles, held": (SMALL, QUANTILES | {"rule": {"kind": "munchausen"}, "exploration": {"hold": 50}}),
    "falling n": (SMALL, {"num_envs": 3, "n_step": 9, "final_n_step": 2, "n_step_decay_steps": 400}),
    "slippery": (SMALL, {"env": "FrozenLake-v1"}),
    "pong": (SMALL_PONG, {}),
    "pong, prioritised": (SMALL_PONG, PRIORITIZED | {"precision": "float32"}),
}


@pytest.fixture(autouse=True)
def rings_that_wrap(monkeypatch):
    monkeypatch.setattr(ring_module, "_MOST_CHUNK_ROWS", 16)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_stopped_and_measured_equals_an_unbroken_one(name):
    base, changes = RUNS[name]
    unbroken = Training(config_of(base, **changes, metrics_every=1))
    expected_episodes = advance(unbroken)
    assert expected_episodes

    training, episodes = Training(unbroken.config), []
    for steps in (1, 70, unbroken.step // 2):  # in the warm-up, and in the middle of a round
        episodes += advance(training, steps)
        training, notes = reopened(training)
        assert notes == []
    window = MetricWindow(training)
    for step in training.run():
        window.add(step)
        window.close(seconds=1)
        episodes += [step.episode] if step.episode else []
    assert episodes == expected_episodes
    assert weights_of(training) == weights_of(unbroken)


def test_emulators_in_other_processes_change_nothing():
    alone = Training(config_of(SMALL_PONG, env_processes=0))
    helped = Training(config_of(SMALL_PONG, env_processes=2))
    episodes = advance(helped, 100)  # in the middle of a round
    resumed, _ = reopened(helped)
    helped.close()
    assert episodes + advance(resumed) == advance(alone)
    assert weights_of(resumed) == weights_of(alone)
    resumed.close()


def test_seeds_differ():
    assert len({weights_of(Training(config_of(seed=seed))) for seed in range(3)}) == 3


def test_an_episode_that_does_not_repeat_is_truncated_and_noted():
    training = Training(config_of(env="Counter-v0", env_kwargs={"length": 50, "repeats": False}, n_step=3))
    advance(training, 10)
    resumed, notes = reopened(training)
    assert "cut off after 10 steps" in notes[0]
    assert resumed.runners[0].length == 0
    assert resumed.replay_buffer.transitions.rows["discount"][7:11] == pytest.approx(
        [0.99**3, 0.99**2, 0.99, 0]
    )


@pytest.mark.parametrize(
    ("parent", "changes", "kept"),
    [
        ({}, PRIORITIZED, 200),
        (PRIORITIZED, {"replay": {"capacity": 30}}, 30),
        (PRIORITIZED, {"replay": {"capacity": 5000}, "optimizer": {"kind": "sgd"}}, 200),
        ({}, {"replay": {"kind": "none"}, "target": {"kind": "none"}}, 16),
    ],
)
def test_a_fork_takes_what_it_can_use(parent, changes, kept):
    training = Training(config_of(**parent))
    advance(training, 500)
    fork, _ = reopened(training, plan_fork(training.config, 500, changes).config)
    assert fork.replay_buffer.live() == range(500 - kept, 500)
    numbers = torch.arange(500 - kept, 500)
    batches = (
        run.replay_buffer.gather(numbers % run.replay_buffer.transitions.size) for run in (fork, training)
    )
    torch.testing.assert_close(*batches)
    advance(fork)
    assert fork.updates == training.updates + 50


def test_a_fork_with_another_alpha_starts_its_priorities_afresh():
    training = Training(config_of(**PRIORITIZED))
    advance(training, 500)
    fork, _ = reopened(training, plan_fork(training.config, 500, {"replay": {"alpha": 0}}).config)
    advance(fork, 2)
    assert set(fork.sampler.tree.leaves.tolist()) == {0, 1}


def test_a_fork_of_weights_alone_warms_up_again_and_keeps_its_input_statistics():
    parent = Training(config_of(observation={"normalize": True}, num_envs=3))
    advance(parent, 301)
    fork = Training(parent.config)
    restore(fork, 301, None, ["weights"], lambda _: weights_of(parent))
    advance(fork, 49)
    assert weights_of(fork) == weights_of(parent)
    advance(fork)
    assert (fork.step, fork.updates) == (600, 124)  # the last round is not learned from
    assert torch.equal(fork.agent.online.network.input.shift, parent.agent.online.network.input.shift)


@pytest.mark.parametrize(("num_envs", "train_every"), [(2, 1), (3, 4), (8, 3)])
def test_updates_come_once_a_round_has_its_actions_and_none_is_lost(num_envs, train_every):
    training = Training(config_of(num_envs=num_envs, train_every=train_every, total_steps=241))
    made = {index: len(step.updates) for index, step in enumerate(training.run()) if step.updates}
    assert {index % num_envs for index in made} == {0}
    due = [step for step in range(training.config.learning_starts, 241) if step % train_every == 0]
    assert sum(made.values()) == len(due)


@pytest.mark.parametrize("optimizer", ["adam", "rmsprop"])
def test_a_snapshot_does_not_depend_on_how_weights_lie_in_memory(optimizer, monkeypatch):
    def moments(training):
        state, online = training.agent.optimizer.state, training.agent.online
        return {key: online.by_parameter(state[key]) for key in ("mean", "mean_square")}

    first = trained(total_steps=100, network={"hidden": [64, 72]}, optimizer={"kind": optimizer})
    monkeypatch.setattr("qscope.learning.fast.explicit._WIDE", 1000)
    monkeypatch.setattr("qscope.learning.networks.approximator._ALIGNMENT", 5)
    second, _ = reopened(first)
    assert (
        second.agent.online.network.dense2.weight.stride()
        != first.agent.online.network.dense2.weight.stride()
    )
    torch.testing.assert_close(moments(second), moments(first), rtol=0, atol=0)
