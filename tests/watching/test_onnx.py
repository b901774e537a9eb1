import numpy as np
import onnxruntime
import pytest
import torch

import tests.odd_envs  # noqa: F401  (registers Doors-v0)
from qscope.agent import TrainedAgent
from qscope.client import Client
from qscope.envs.runner import make_env
from qscope.learning.heads.return_range import FollowsReturns
from qscope.learning.networks.building import build_network
from qscope.learning.planning import plan
from tests.watching.loops import mlp

PIXELS = {"kind": "pixels", "size": 36, "frame_stack": 3, "differences": True}
SETTINGS = {
    "rainbow": {"preset": "rainbow"},
    "quantiles": {"preset": "qr-dqn", "network": {"layer_norm": True}},
    "scaled, dueling and stacked": {"preset": "quick", "observation": {"frame_stack": 2}},
    "table": {"network": {"kind": "tabular"}},
    "one-hot": {"env": "Taxi-v4"},
    "pixels": {"env": "ALE/Pong-v5", "observation": PIXELS},
    "picture and features": {"env": "Doors-v0"},
}


def check(content, agent):
    session = onnxruntime.InferenceSession(content)
    env = agent.make_env()
    states = np.array([env.reset(seed=seed)[0] for seed in range(5)])
    states = states[:, 0] if agent.state_shape[0] == 1 else states
    for batch in (states, states[:1]):
        [q_values] = session.run(["q_values"], {"states": batch})
        np.testing.assert_allclose(q_values, agent(torch.tensor(batch)).detach(), rtol=1e-4, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_every_kind_of_network_runs_in_onnxruntime(settings):
    config = plan({"env": "CartPole-v1", "device": "cpu", **settings}).config
    env = make_env(config)
    network = build_network(config, env.observation_spec, len(env.actions))
    for parameter in network.parameters():
        parameter.data += torch.randn_like(parameter) / 20
    for layer in network:
        if isinstance(layer, FollowsReturns):
            layer.cover(-3, 70)
    agent = TrainedAgent(config, network.state_dict())
    check(agent.to_onnx(), agent)


def test_an_export_has_its_input_scaling_inside(server, tmp_path):
    with Client(server.url, server.token) as client:
        run = client.import_run(mlp(), "CartPole-v1", lambda observation: 3 * observation + 1)
        content = run.export(tmp_path / "agent.onnx").read_bytes()
        check(content, run.agent())
    assert b"site-packages" not in content
