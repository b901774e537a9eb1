import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import psutil
import pytest
import safetensors.torch
import torch

from qscope.agent import TrainedAgent, load_agent
from qscope.client import ApiError, Client, ClientError, NoServerError, RunFailedError, connect
from qscope.envs.runner import Runner
from qscope.learning.networks.building import build_network
from qscope.learning.planning import plan
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, INTERRUPTIBLE, SMALL, faulty


def test_a_stream_brings_everything_once_and_ends(client):
    run = client.start(SMALL)
    for messages in (list(run.stream()), list(run.stream())):  # while it trains, and afterwards
        assert [each.score for each in messages if each.type == "episode"] == run.episodes()["return"]
        windows = [
            each.series["loss"] for each in messages if each.type == "metrics" and "loss" in each.series
        ]
        assert [step for window in windows for step in window.step] == run.metrics("loss")["step"]
    frame = next(each for each in run.stream("play") if each.type == "frame")
    assert len(frame.header.q_values) == 2
    assert frame.picture.startswith((b"\x89PNG", b"\xff\xd8"))


def test_waiting(client):
    run = client.start(ENDLESS)
    with pytest.raises(TimeoutError):
        run.wait(timeout=0)
    assert run.pause().wait().info.status == "paused"
    assert run.stop().wait().info.final_score == run.evaluate().mean
    assert run.id in [each.id for each in client.runs("stopped")]
    run.delete()
    with pytest.raises(RunFailedError, match="failed: RuntimeError"):
        client.start(faulty("raise")).wait()


@pytest.mark.slow
def test_a_wait_outlasts_a_server_that_comes_back_on_another_port(tmp_path, caplog):
    with Server(tmp_path, token=None) as server, connect(data_dir=server.data_dir) as client:
        base = INTERRUPTIBLE | {"total_steps": 20_000}
        experiment = client.start_experiment(name="Lost", base=base, variants={"plain": {}}, seeds=2)
        server.wait_for(experiment.runs[0].id, step=1000)
        server.kill()
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(experiment.wait, 120)
            until(lambda: "no server is running" in caplog.text)
            server.settings["port"] = 0
            server.start()
            assert waiting.result().info.statuses == {"completed": 2}
        assert not client.connection.is_own

        served = server.get(f"/experiments/{experiment.id}/curves/loss", points=4)["variants"]["plain"]
        assert experiment.curves("loss", points=4) == {"variant": ["plain"] * 4} | {
            key: served[key] for key in ("x", "count", "mean", "low", "high")
        }


@pytest.mark.slow
def test_a_scripts_own_server_is_started_again(tmp_path):
    before = psutil.Process().children()
    with connect(data_dir=tmp_path) as client:
        run = client.start(SMALL)
        (server,) = set(psutil.Process().children()) - set(before)
        server.kill()
        assert run.wait(120).info.status == "completed"


def test_errors_name_their_cause(home, client, trained, tmp_path):
    with pytest.raises(ApiError, match="did you mean 'gamma'") as refused:
        client.start("CartPole-v1", gama=0.9)
    assert (refused.value.status, refused.value.problems[0].field) == (422, "gama")
    with pytest.raises(ClientError, match="the nearest is at 1000"):
        trained.checkpoint(1001)
    with Client(home.url, "wrong") as stranger, pytest.raises(ApiError, match="did not accept the token"):
        stranger.runs()
    with pytest.raises(NoServerError, match="qscope serve"):
        Client(data_dir=tmp_path)
    with Client(home.link) as by_link:
        assert by_link.run(trained.id).info == trained.info


def test_the_token_goes_only_to_its_own_server(home, tmp_path):
    with pytest.raises(NoServerError, match="no token for"):
        Client("http://lab.invalid", data_dir=home.data_dir)
    (tmp_path / "server.json").write_bytes((home.data_dir / "server.json").read_bytes())
    with pytest.raises(NoServerError, match="no server is running"):  # as a killed server leaves it
        Client(data_dir=tmp_path)


def test_a_notebook_shows_a_run_without_its_token(home, trained):
    html = trained._repr_html_()
    assert "&lt;b&gt;../../x" in html
    assert "<polyline" in html
    assert home.token not in html + repr(trained)


@pytest.mark.parametrize("name", ["agent.safetensors", "run.zip"])
def test_an_agent_from_a_file_plays_as_the_server_does(trained, tmp_path, name):
    agent, env = load_agent(trained.export(tmp_path / name)), gym.make("CartPole-v1")
    scores = []
    for seed in range(3):
        (observation, _), over, score = env.reset(seed=seed), False, 0
        while not over:
            observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
            over, score = terminated or truncated, score + reward
        scores.append(score)
    assert scores == trained.evaluate(3, seed=0, epsilon=0).returns


def test_an_agent_is_a_plain_module(home, trained):
    agent, states = trained.agent("best"), torch.linspace(-1, 1, 12).view(3, 4)
    served = home.post(
        f"/checkpoints/{trained.info.best_checkpoint_id}/q-values", {"observations": states.tolist()}
    )
    for module in (agent, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        assert module(states).detach().numpy() == pytest.approx(np.array(served["q_values"]), abs=1e-5)
    agent(states).sum().backward()
    assert all(parameter.grad is not None for parameter in agent.parameters())


def test_bare_weights_are_no_agent():
    with pytest.raises(ValueError, match="holds no qscope agent"):
        load_agent(safetensors.torch.save({"weight": torch.zeros(1)}))


def untrained(**request) -> TrainedAgent:
    config = plan(request).config
    env = Runner(config).env
    return TrainedAgent(config, build_network(config, env.observation_spec, len(env.actions)).state_dict())


def test_an_agent_stacks_single_frames_as_training_did():
    agent = untrained(env="CartPole-v1", observation={"frame_stack": 3})
    raw, stacked = gym.make("CartPole-v1"), agent.make_env()
    for seed in range(2):
        agent.reset()
        frame, state = raw.reset(seed=seed)[0], stacked.reset(seed=seed)[0]
        for action in (0, 1, 1, 0, 1):
            assert list(agent.q_values(frame)) == list(agent.q_values(state))
            frame, state = raw.step(action)[0], stacked.step(action)[0]


def test_an_atari_agent_takes_its_own_states_or_raw_screens():
    agent = untrained(env="ALE/Pong-v5")
    env = agent.make_env()
    state, _ = env.reset(seed=0)
    assert env.observation_space.contains(state)
    assert {agent.act(state), agent.act(env.render())} <= set(range(6))
