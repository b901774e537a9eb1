import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from qscope.agent import load_agent
from qscope.client import Client
from qscope.errors import InputError
from qscope.formats.conversion.modules import pack_module
from tests.watching.loops import mlp


class Written(nn.Module):
    """A class whose layers are declared in any order, and joined by any code."""

    def __init__(self, forward, **layers):
        super().__init__()
        self.layers, self._forward = nn.ModuleDict(layers), forward

    def forward(self, x):
        return self._forward(x, **self.layers)


def dueling(x, advantage, value, body):
    features = body(x).relu_()
    advantages = advantage(features)
    return value(features) + advantages - advantages.mean(1, keepdim=True)


def cnn():
    norm = nn.BatchNorm2d(4)
    for statistic in (norm.running_mean, norm.running_var, norm.weight, norm.bias):
        nn.init.uniform_(statistic, 0.5, 2)
    return Written(
        lambda x, head, conv, norm: head(F.elu(F.max_pool2d(norm(conv(x / 127.5 - 1)), 2)).flatten(1)),
        head=nn.Linear(4 * 6 * 6, 2),
        conv=nn.Conv2d(3, 4, 3, padding="same", bias=False),
        norm=norm,
    )


def pictures():
    env = gym.wrappers.AddRenderObservation(gym.make("CartPole-v1", render_mode="rgb_array"))
    return gym.wrappers.ResizeObservation(env, (12, 12))


def channels_first(observation):
    return torch.tensor(observation).permute(2, 0, 1).float()


def as_it_is(observation):
    return torch.tensor(observation)


def one_hot(observation):
    return torch.eye(16)[observation]


CASES = {
    "functional": (
        "CartPole-v1",
        Written(lambda x, b, a: b(F.dropout(a(x).tanh(), 0.5, False)), b=nn.Linear(8, 2), a=nn.Linear(4, 8)),
        None,
        as_it_is,
    ),
    "dueling": (
        "CartPole-v1",
        Written(dueling, advantage=mlp(8, 2), value=mlp(8, 1), body=nn.Linear(4, 8)),
        None,
        as_it_is,
    ),
    "dueling over the batch": (
        "CartPole-v1",
        Written(lambda x, a, v: v(x) + (each := a(x)) - each.mean(), a=mlp(4, 2), v=mlp(4, 1)),
        None,
        as_it_is,
    ),
    "scaled": ("CartPole-v1", mlp(), *[lambda seen: torch.tensor(seen) * torch.arange(1, 5) - 1] * 2),
    "one-hot": ("FrozenLake-v1", mlp(16, 4), None, one_hot),
    "embedding": ("FrozenLake-v1", nn.Embedding(16, 4), None, as_it_is),
    "convolutions": (pictures, cnn(), channels_first, channels_first),
}


@pytest.mark.parametrize(("env", "module", "preprocess", "encode"), CASES.values(), ids=CASES)
def test_a_converted_module_gives_the_same_q_values(env, module, preprocess, encode):
    env = gym.make(env) if isinstance(env, str) else env()
    agent = load_agent(pack_module(module, env, preprocess))
    assert module.training
    observation, _ = env.reset(seed=3)
    expected = module.eval()(encode(observation)[None])[0].detach()
    np.testing.assert_allclose(agent.q_values(observation), expected, atol=1e-5)


def test_atari_frames_are_taken_as_the_usual_wrappers_give_them():
    env = gym.wrappers.FrameStackObservation(
        gym.wrappers.AtariPreprocessing(gym.make("PongNoFrameskip-v4")), 4
    )
    body = nn.Sequential(nn.Conv2d(4, 2, 8, 4), nn.ReLU(), nn.Flatten(), nn.Linear(800, 6))
    module = Written(lambda x, body: body(x / 255), body=body)
    agent, states = (
        load_agent(pack_module(module, env)),
        torch.randint(256, (2, 4, 84, 84), dtype=torch.uint8),
    )
    torch.testing.assert_close(agent(states), module(states))


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (Written(lambda x, a, b: b(a(x).relu() + x), a=nn.Linear(4, 4), b=nn.Linear(4, 2)), "not a chain"),
        (nn.Sequential(nn.Linear(4, 4), nn.Mish(), nn.Linear(4, 2)), "activations"),
        (nn.Sequential(nn.Linear(4, 4), nn.LayerNorm(4), nn.ReLU(), nn.Linear(4, 2)), "learns a gain"),
    ],
)
def test_what_qscope_cannot_express_is_refused(module, cause):
    with pytest.raises(InputError, match=cause):
        pack_module(module, "CartPole-v1")


def test_a_module_is_imported_and_scored(server):
    module, states = mlp(), torch.randn(3, 4)
    with Client(server.url, server.token) as client:
        run = client.import_run(module, "CartPole-v1").wait()
        assert run.info.final_score > 0
        torch.testing.assert_close(run.agent()(states), module(states))
