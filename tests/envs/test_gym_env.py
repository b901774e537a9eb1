import io

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete
from PIL import Image

from qscope.envs.adapter.flat import FlatObserver
from qscope.envs.adapter.parts import parts_of
from qscope.envs.base import Feature, ObservationSpec
from qscope.envs.catalogue import list_environments
from qscope.envs.pictures import draw_frame, encode
from qscope.envs.runner import Runner
from qscope.learning.training import Training
from tests.learning.helpers import advance, config_of, trained
from tests.toys import Sampled

TINY = {"env": "Sampled-v0", "device": "cpu", "total_steps": 40, "learning_starts": 20, "batch_size": 4}


@pytest.mark.parametrize("space", [name for name in Sampled.SPACES if name != "sequence"])
def test_any_fixed_size_observation_space_trains(space):
    training = trained(TINY, env_kwargs={"space": space}, num_envs=2)
    assert training.updates > 0
    assert training.agent.online.parameters.isfinite().all()
    assert training.actions == ["action 5", "action 6"]
    assert training.config.network.kind == ("cnn" if space in ("image", "grey", "channels first") else "mlp")


@pytest.mark.parametrize(
    ("changes", "observation", "frame"),
    [
        ({"env": "CartPole-v1"}, [9, 0.5, 0, -1], [9, 0.5, 0, -1]),
        ({"env": "Loop-v0"}, 2, [0, 0, 1]),
        ({}, {"b": [[1, 0], [0, 0.5]], "a": -1}, [1, 0, 0, 0.5, 1, 0, 0]),
        ({"env_kwargs": {"space": "counts"}}, [-1, 300], [-1, 300]),
        ({"env_kwargs": {"space": "tuple"}}, [1, [0, 2]], [0, 1, 1, 0, 0, 0, 1]),
    ],
)
def test_an_observation_from_json_becomes_a_state(changes, observation, frame):
    assert Runner(config_of(TINY, **changes)).state_of(observation).tolist() == [frame]


@pytest.mark.parametrize(
    ("env", "observation"),
    [("CartPole-v1", [1, 2]), ("CartPole-v1", [None] * 4), ("CartPole-v1", [1e99] * 4), ("Loop-v0", 3)],
)
def test_a_wrong_observation_is_refused(env, observation):
    with pytest.raises(ValueError, match=r"should|is not in"):
        Runner(config_of(TINY, env=env)).state_of(observation)


@pytest.mark.parametrize(("grayscale", "shape"), [(True, (3, 50, 50)), (False, (3, 50, 50, 3))])
def test_cartpole_from_its_screen(grayscale, shape):
    observation = {"kind": "pixels", "size": 50, "frame_stack": 3, "grayscale": grayscale}
    training = trained(TINY, env="CartPole-v1", observation=observation, num_envs=1)
    state = training.runners[0].state
    assert state.shape == shape
    assert state.min() < 100 < state.max()  # a dark cart on white


def test_rendering_does_not_change_an_episode():
    watched = Training(config_of(TINY))
    episodes = []
    for step in watched.run():
        watched.runners[0].env.render()
        episodes += [step.episode] if step.episode else []
    assert episodes == advance(Training(watched.config)) != []


def test_an_unwatched_lander_leaves_no_particles_behind():
    pytest.importorskip("Box2D")
    runner = Runner(config_of(TINY, env="LunarLander-v3"))
    runner.reset(0)
    bodies = []
    for _ in range(2):
        runner.step(2)
        runner.env.render()
        bodies.append(runner.env.gym_env.unwrapped.world.bodyCount)
        runner.env.show_effects()
    assert bodies == [4, 5]  # the ground, the lander and its legs; then a flame


def test_an_episode_with_no_limit_of_its_own_ends_at_a_thousand_steps():
    runner = Runner(config_of(TINY, env="CliffWalking-v1"))
    runner.reset(0)
    outcomes = [runner.step(0) for _ in range(1000)]
    assert [outcome.done for outcome in outcomes] == [False] * 999 + [True]
    assert not outcomes[-1].terminal


@pytest.mark.parametrize("size", [1, 4, 500])
def test_what_cannot_render_is_drawn(size):
    labels = ObservationSpec((size,), np.float32, features=(Feature(),) * size), ["x"] * size
    pictures = [encode(draw_frame(np.full(size, value, np.float32), *labels)) for value in (0.1, 0.9, np.nan)]
    assert len(set(pictures)) == 3
    assert Image.open(io.BytesIO(pictures[0])).format == "PNG"


@pytest.mark.parametrize(
    ("space", "given", "names"),
    [
        (Discrete(7), [], ["state"]),
        (Box(0, 1, (2,)), ["x", "y"], ["x", "y"]),
        (Box(0, 1, (2,)), ["x", "x"], ["feature 0", "feature 1"]),
        (Dict(at=Box(0, 1, (2,)), bag=Dict(keys=Discrete(3))), ["x"], ["at 0", "at 1", "bag keys"]),
    ],
)
def test_features_are_named(space, given, names):
    assert FlatObserver(parts_of(space), given).feature_names == names


def test_the_catalogue_offers_what_dqn_can_learn():
    entries = {entry.id: entry for entry in list_environments()}
    assert {
        "CartPole-v1",
        "FrozenLake-v1",
        "LunarLander-v3",
        "CarRacing-v3",
        "Pendulum-v1",
        "Counter-v0",
    } < set(entries)
    assert not {"CartPole-v0", "BipedalWalker-v3", "Ant-v5", "Pong-v4"} & set(entries)
    assert entries["ALE/SpaceInvaders-v5"].title == "Space Invaders"
    assert entries["ALE/Pong-v5"].reference.human_normalized(14.6) == 1
    assert sum(entry.reference is not None for entry in entries.values()) == 57
