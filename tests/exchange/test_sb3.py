"""Models that Stable-Baselines3 really trained, held against its own Q-values."""

import io
import json
import pickle
from base64 import b64encode
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

from qscope.agent import TrainedAgent
from qscope.errors import InputError
from qscope.formats.sb3 import Sb3Model
from qscope.formats.uploads import Upload, read_sb3
from tests.exchange.zips import member, refusal, rewritten, upload
from tests.support.streams import next_of


class Noise(gym.Env):
    def __init__(self, space):
        self.observation_space, self.action_space = space, gym.spaces.Discrete(3)
        space.seed(0)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(action), False, False, {}


SPACES = {
    "Colour": gym.spaces.Box(0, 255, (40, 40, 3), np.uint8),
    "Wide": gym.spaces.Box(0, 255, (40, 50, 3), np.uint8),
    "Bytes": gym.spaces.Box(0, 255, (6,), np.uint8),
    "Dials": gym.spaces.MultiDiscrete([3, 4]),
    "Named": gym.spaces.Dict({"b": gym.spaces.Box(-1, 1, (2, 2)), "a": gym.spaces.Discrete(3)}),
    "Mixed": gym.spaces.Dict(
        {
            "a": gym.spaces.Box(-9, 9, (2,)),
            "view": gym.spaces.Box(0, 255, (40, 40, 3), np.uint8),
            "z": gym.spaces.Discrete(3),
        }
    ),
    "Floats": gym.spaces.Box(0, 2, (5, 40, 40)),
    "Stack": gym.spaces.Box(0, 255, (4, 40, 40), np.uint8),
}


@pytest.fixture(scope="module", autouse=True)
def noisy_environments():
    for name, space in SPACES.items():
        gym.register(f"Noise{name}-v0", lambda space=space: Noise(space))
    yield
    for name in SPACES:
        del gym.registry[f"Noise{name}-v0"]


def train(env, policy="MlpPolicy", steps=60, **policy_kwargs) -> DQN:
    options = {"buffer_size": 500, "learning_starts": 20, "batch_size": 8, "seed": 0, "device": "cpu"}
    return DQN(policy, env, learning_rate=1e-3, policy_kwargs=policy_kwargs, **options).learn(steps)


def saved(model) -> bytes:
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def converted(model, env: str) -> TrainedAgent:
    description, policy = read_sb3(Upload(io.BytesIO(saved(model)), 2**30))
    plan, weights = Sb3Model(description, env).convert(torch.load(io.BytesIO(policy)), "name", 1)
    return TrainedAgent(plan.config, weights)


def their_q_values(model, observation):
    with torch.no_grad():
        return model.q_net(model.policy.obs_to_tensor(observation)[0]).numpy()


@pytest.mark.parametrize(
    ("env", "policy", "options"),
    [("Acrobot-v1", "MlpPolicy", {}), ("NoiseColour-v0", "CnnPolicy", {"n_quantiles": 5})],
)
def test_a_qr_dqn_keeps_its_quantiles(env, policy, options):
    model = QRDQN(policy, env, buffer_size=50, learning_starts=20, policy_kwargs=options, seed=0).learn(30)
    agent, (observation, _) = converted(model, env), gym.make(env).reset(seed=0)
    theirs = model.quantile_net(model.policy.obs_to_tensor(observation)[0])[0].T.detach().sort().values
    assert agent.distributions(observation)[0] == pytest.approx(theirs.numpy(), abs=1e-5)
    assert (agent.config.head.kappa, agent.config.max_grad_norm) == (1, None)


@pytest.fixture(scope="module")
def cartpole() -> DQN:
    return train("CartPole-v1", steps=400, activation_fn=torch.nn.Tanh, net_arch=[24, 12])


@pytest.mark.parametrize(
    ("env", "policy", "options"),
    [
        ("Acrobot-v1", "MlpPolicy", {}),
        ("MountainCar-v0", "MlpPolicy", {"net_arch": []}),
        ("FrozenLake-v1", "MlpPolicy", {"activation_fn": torch.nn.ELU, "net_arch": [8] * 7}),
        ("NoiseBytes-v0", "MlpPolicy", {"activation_fn": torch.nn.Sigmoid}),
        ("NoiseDials-v0", "MlpPolicy", {}),
        ("NoiseNamed-v0", "MultiInputPolicy", {}),
        ("NoiseColour-v0", "MlpPolicy", {}),
        (
            "NoiseColour-v0",
            "CnnPolicy",
            {"net_arch": [16], "features_extractor_kwargs": {"features_dim": 32}},
        ),
        ("NoiseColour-v0", "CnnPolicy", {"normalize_images": False}),
        ("NoiseFloats-v0", "CnnPolicy", {"normalize_images": False}),
        ("NoiseWide-v0", "CnnPolicy", {}),
        ("NoiseStack-v0", "CnnPolicy", {}),
        ("NoiseMixed-v0", "MultiInputPolicy", {}),
        ("CartPole-v1", "MlpPolicy", {"activation_fn": torch.nn.LeakyReLU}),
        ("CartPole-v1", "MlpPolicy", {"activation_fn": torch.nn.GELU}),
    ],
)
def test_q_values_equal_its_own(env, policy, options):
    model = train(gym.make(env), policy, **options)
    agent, space = converted(model, env), gym.make(env).observation_space
    space.seed(1)
    for observation in (space.sample() for _ in range(10)):
        assert agent.q_values(observation) == pytest.approx(their_q_values(model, observation)[0], abs=1e-4)


def test_stacked_colour_frames_keep_their_order():
    model = train(VecFrameStack(DummyVecEnv([lambda: gym.make("NoiseColour-v0")]), 2), "CnnPolicy")
    stack = np.random.default_rng(0).integers(0, 256, (2, 40, 40, 3), np.uint8)
    expected = their_q_values(model, np.concatenate(stack, axis=2))[0]
    assert converted(model, "NoiseColour-v0").q_values(stack) == pytest.approx(expected, abs=1e-4)


def test_stacked_vectors_keep_their_order():
    model = train(VecFrameStack(DummyVecEnv([lambda: gym.make("CartPole-v1")]), 3))
    stack = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
    expected = their_q_values(model, stack.ravel())[0]
    assert converted(model, "CartPole-v1").q_values(stack) == pytest.approx(expected, abs=1e-4)


def test_a_file_of_version_1_0_keeps_its_update_ratio():
    model = DQN(
        "MlpPolicy",
        "CartPole-v1",
        train_freq=256,
        gradient_steps=128,
        learning_rate=lambda _: 1e-3,
        device="cpu",
    )
    description, policy = read_sb3(Upload(io.BytesIO(saved(model)), 2**30))
    description["observation_space"]["shape"] = description["observation_space"].pop("_shape")
    read = Sb3Model(description, "CartPole-v1")
    config = read.convert(torch.load(io.BytesIO(policy)), "name", 1)[0].config
    assert (config.train_every, config.gradient_steps) == (256, 128)
    assert "learning_rate is a function" in read.assumptions()[-1]


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * super().forward(observations)


@pytest.mark.parametrize(
    ("make", "env", "says"),
    [
        (lambda env: PPO("MlpPolicy", env, device="cpu"), "CartPole-v1", "stable_baselines3.common.policies"),
        (lambda env: train(env, activation_fn=torch.nn.Mish), "CartPole-v1", "activation is Mish"),
        (lambda env: train(env, features_extractor_class=Doubling), "CartPole-v1", "Doubling"),
        (
            lambda env: train(env, "CnnPolicy", 1, net_arch=[4], activation_fn=torch.nn.Tanh),
            "NoiseColour-v0",
            "ReLU and then Tanh",
        ),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(make, env, says):
    with pytest.raises(InputError, match=says):
        converted(make(gym.make(env)), env)


def test_an_imported_mlp_is_a_run_like_any_other(home, client, cartpole, tmp_path):
    cartpole.save(tmp_path / "mine.zip")
    run = client.import_run(tmp_path / "mine.zip", "cartpole-v1").wait()
    assert (run.info.name, run.info.status, run.info.step) == ("mine · Stable-Baselines3", "completed", 400)
    assert run.info.parent is None
    assert run.info.final_score == run.evaluate().mean

    observations = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    answer = home.post(
        f"/checkpoints/{run.checkpoint().id}/q-values", {"observations": observations.tolist()}
    )
    assert np.array(answer["q_values"]) == pytest.approx(their_q_values(cartpole, observations), abs=1e-4)

    with home.stream(run.id) as stream:
        assert len(next_of(stream, "frame")["q_values"]) == 2
    assert [layer["shape"] for layer in home.get(f"/runs/{run.id}/network")["layers"]] == [
        [4],
        [24],
        [12],
        [2],
    ]
    assert [message.type for message in run.stream()][0] == "status"  # noqa: RUF015 (it must also end)

    imported = run.agent().q_values(observations[0])
    for further in (run.fork(total_steps=600), run.extend(600)):
        assert further.wait().info.step == 600
        assert list(further.agent(at=400).q_values(observations[0])) == list(imported)
        assert list(further.agent().q_values(observations[0])) != list(imported)


def test_an_imported_atari_cnn(home):
    env = VecFrameStack(make_atari_env("PongNoFrameskip-v4", seed=0), 4)
    model = train(env, "CnnPolicy", 40)
    response = upload(home, saved(model), env="ALE/Pong-v5")
    assert response.status_code == 201, response.text
    run = response.json()
    assert "AtariWrapper is assumed" in run["notes"]

    env.reset()
    screens = np.concatenate([env.step([2])[0] for _ in range(30)])[::10]
    path = f"/checkpoints/{home.last_checkpoint(run['id'])['id']}/q-values"
    answer = home.post(path, {"observations": screens.transpose(0, 3, 1, 2).tolist()})
    assert np.array(answer["q_values"]) == pytest.approx(their_q_values(model, screens), abs=1e-4)
    home.call("DELETE", f"/runs/{run['id']}")  # before it has played ten games for its final score
    assert "6 actions, and the environment has square grey" in refusal(
        home, saved(model), env="ALE/Breakout-v5"
    )


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_code_in_a_zip_runs(home, cartpole, tmp_path):
    trap, content = Trap(tmp_path / "sprung"), saved(cartpole)
    data = json.loads(member(content, "data"))
    for value in data.values():
        if isinstance(value, dict) and ":serialized:" in value:
            value[":serialized:"] = b64encode(pickle.dumps(trap)).decode()
    torch.save({"q_net.q_net.0.weight": trap}, policy := io.BytesIO())
    changes = {"data": json.dumps(data).encode(), "policy.pth": policy.getvalue()}
    assert "holds more than tensors" in refusal(home, rewritten(content, changes), env="CartPole-v1")
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("env", "changes", "says"),
    [
        ("Acrobot-v1", {}, "does not match Acrobot-v1: it maps Box observations of shape [4] to 2 actions"),
        ("ALE/Pong-v5", {}, "does not match ALE/Pong-v5"),
        ("CartPol-v1", {}, "did you mean 'CartPole-v1'"),
        ("", {}, "does not name its environment"),
        ("CartPole-v1", {"data": b"{"}, "data is damaged"),
        ("CartPole-v1", {"data": b"{}"}, "not that of a Stable-Baselines3 DQN"),
        ("CartPole-v1", {"policy.pth": b"PK\x03\x04"}, "policy.pth is a truncated"),
        ("CartPole-v1", {"policy.pth": None}, "neither a qscope export nor"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(home, cartpole, env, changes, says):
    answer = refusal(home, rewritten(saved(cartpole), changes), env=env)
    assert answer.startswith("422")
    assert says in answer
