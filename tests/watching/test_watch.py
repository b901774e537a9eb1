import gc
import math
from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

from qscope.client import Client
from qscope.errors import InputError
from tests.support.streams import next_of
from tests.support.waiting import until
from tests.watching.loops import Ladder, mlp, play


def series(server, run, name):
    return server.get(f"/runs/{run.id}/metrics/{name}")


def replayed(server, run, index):
    """The last frame of an episode, as the server plays it again."""
    with server.stream(run.id, view="episode", episode=index, speed=0) as stream:
        stream.send('{"type": "seek", "move": 100000}')
        return next_of(stream, "frame", lambda frame: frame["done"])


@pytest.fixture(scope="module")
def cartpole(watch):
    """Its loop never gives a seed."""
    network = mlp()
    with watch(gym.make("CartPole-v1"), network, config={"GAMMA": 0.9, "key": "hunter2"}) as run:
        scores = play(run.env, 1200)
        run.log(hunter2=1, loss=2)
        nn.init.normal_(network[2].weight)
    return run.wait(), network, scores


def test_a_loop_gets_episodes_checkpoints_and_a_final_score(server, cartpole):
    run, network, scores = cartpole
    assert (run.info.status, run.info.step, run.info.config.gamma) == ("completed", 1200, 0.9)
    assert run.episodes()["return"] == scores
    assert [each.step for each in run.checkpoints()] == [0, 1000, 1200]
    assert run.info.final_score > 0
    states = torch.randn(5, 4)
    torch.testing.assert_close(run.agent()(states), network(states))
    assert not run.refresh().info.watched.env_differs
    checks = server.get(f"/runs/{run.id}/diagnosis")
    assert "dead_units" not in [each["kind"] for each in checks["clear"]]


def test_episodes_with_no_seed_replay_and_the_views_of_a_policy_work(server, cartpole):
    run, _, scores = cartpole
    for index in (0, 7):
        assert replayed(server, run, index)["score"] == scores[index]
    with server.stream(run.id, view="play", extras="saliency") as stream:
        assert next_of(stream, "frame", lambda frame: frame["extras"])["extras"]["saliency"]["features"]
    server.get(f"/runs/{run.id}/value-map")
    refusal = server.api.get(f"/runs/{run.id}/update")
    assert (refusal.status_code, "watched loop" in refusal.text) == (409, True)


def test_a_fork_trains_on_and_is_compared_beside_it(server, cartpole):
    run, *_ = cartpole
    fork = run.fork(total_steps=1400, learning_starts=100).wait()
    assert (fork.info.status, fork.info.watched, fork.info.config.gamma) == ("completed", None, 0.9)
    assert "hunter2" not in fork.metrics()["metric"]
    summary = server.get("/comparison/summary", run=[run.id, fork.id])
    assert run.info.name in summary["order"]
    assert not any("longer" in note for note in summary["notes"])
    assert len(server.get("/comparison/curves/episode_return", run=[run.id, fork.id])["variants"]) == 2


@pytest.mark.parametrize("control", ["pause", "stop", "resume", "extend"])
def test_only_its_script_controls_it(server, cartpole, control):
    refusal = server.api.post(f"/runs/{cartpole[0].id}/{control}", json={"total_steps": 9999})
    assert (refusal.status_code, "its own script" in refusal.text) == (409, True)


def test_the_server_cannot_tune_it(server, cartpole):
    assert server.api.get(f"/runs/{cartpole[0].id}/tuning").status_code == 409


def test_the_audience_gets_neither_its_config_nor_its_own_metrics_nor_ingest(server, cartpole):
    run_id, token = cartpole[0].id, server.post("/audience")["token"]
    headers = {"Authorization": f"Bearer {token}"}
    for path in (f"/runs/{run_id}", f"/runs/{run_id}/metrics", f"/comparison/summary?run={run_id}"):
        assert "hunter2" in server.api.get(path).text
        assert "hunter2" not in server.api.get(path, headers=headers).raise_for_status().text
    for path in (f"/runs/{run_id}/metrics/hunter2", f"/comparison/curves/hunter2?run={run_id}"):
        assert server.api.get(path, headers=headers).status_code == 404
    with server.stream(run_id, token, view="none", after=0) as stream:
        assert "hunter2" not in next_of(stream, "metrics", lambda each: "loss" in each["series"])["series"]
    assert server.api.post("/ingest", json={}, headers=headers).status_code == 403
    assert server.api.get(f"/ingest/{cartpole[0].id}/commands", headers=headers).status_code == 403


def test_the_td_error_is_that_of_the_moves_played(server, watch):
    network = nn.Linear(4, 2)
    network.load_state_dict({"weight": torch.eye(4)[[0, 0]], "bias": torch.tensor([0.0, 2.0])})
    env = Ladder()
    env.rungs = 2
    with watch(env, network, config={"gamma": 0.5}) as run:
        play(run.env, 50, lambda step: 0)
    # Q(s) = [rung, rung + 2]. From rung 0: 0 + 0.5 × 3 − 0. From rung 1, which ends it: 0 − 1.
    errors = series(server, run, "td_error")
    assert (errors["min"], errors["max"]) == ([1], [1.5])


def test_a_notebooks_environment_with_no_network_is_shown_and_exported(server, watch, tmp_path):
    run = watch(Ladder(), name="<b>mine</b>")
    run.env.rungs = 4
    assert run.env.unwrapped.rungs == run.env.rungs == 4
    assert type(deepcopy(run.env)) is Ladder
    with server.stream(run.id, view="train") as stream:
        until(lambda: play(run.env, 4) and run._watcher.tracker.streamer._last)
        frame = next_of(stream, "frame")
    assert (frame["q_values"], frame["picture"][:4]) == ([None, None], b"\x89PNG")
    run.finish()
    assert run.refresh().info.status == "completed"
    assert set(run.episodes()["length"]) == {4}
    with server.stream(run.id, view="play") as stream:
        assert (
            "needs checkpoints" in next_of(stream, "status", lambda m: m["playback_error"])["playback_error"]
        )
    with Client(server.url, server.token) as client:
        again = client.import_run(run.export(tmp_path))
        assert (again.info.watched, again.episodes()) == (run.info.watched, run.episodes())


def test_any_number_can_be_logged_even_while_no_step_is_taken(server, watch):
    with watch(Ladder()) as run:
        play(run.env, 3)
        run.log(
            {"a/b": np.float32(1)}, loss=torch.ones(1, requires_grad=True) * 2, skipped=None, bad=math.nan
        )
        run.log(eval_return=7, spread=np.array([1, 5]), huge=10**30)
        run.log(losses=[torch.ones(2, requires_grad=True), 4], many=np.arange(2001))
        until(lambda: "loss" in run.metrics()["metric"])
        run.log(loss=4)
        with pytest.raises(InputError, match="note: should be a number"):
            run.log(note="text")
    assert series(server, run, "loss") == {"step": [3], "mean": [3], "min": [2], "max": [4]}
    means = [series(server, run, name)["mean"] for name in ("a/b", "bad", "logged/eval_return", "spread")]
    assert means == [[1], [None], [7], [3]]
    means = [series(server, run, name)["mean"] for name in ("huge", "losses", "many")]
    assert means == [[pytest.approx(1e30)], [2], [1000]]


@pytest.mark.parametrize(
    ("mode", "autoreset"), [("sync", "NextStep"), ("sync", "SameStep"), ("async", "SameStep"), (None, None)]
)
def test_vector_environments(server, watch, mode, autoreset):
    options = {"autoreset_mode": gym.vector.AutoresetMode(autoreset)} if mode else None
    envs, lengths, ended = gym.make_vec("CartPole-v1", 3, mode, options), np.zeros(3), []
    with watch(envs, mlp()) as run:
        run.env.reset(seed=0)
        for step in range(60):
            _, rewards, terminated, _, _ = run.env.step(np.array([0, 1, step % 2]))
            lengths += rewards
            ended += lengths[terminated].tolist()
            lengths[terminated] = 0
    envs.close()
    assert (run.episodes()["length"], run.refresh().info.step) == (ended, 180)
    assert run.info.watched.has_checkpoints
    if mode == "sync":
        assert replayed(server, run, len(ended) - 1)["score"] == ended[-1]


def test_a_vector_may_give_lists_and_have_wrappers_on_top(watch):
    class Listing(gym.vector.VectorWrapper):
        def step(self, actions):
            observations, *others, info = self.env.step(actions)
            return observations, *(each.tolist() for each in others), info

    with watch(Listing(gym.make_vec("CartPole-v1", 2))) as run:
        envs = gym.wrappers.vector.DictInfoToList(run.env)
        envs.reset(seed=0)
        ended = sum(sum(envs.step(np.zeros(2, int))[2]) for _ in range(40))
    assert len(run.episodes()["length"]) == ended > 0


def test_wrappers_may_go_on_top(server, watch):
    with watch(gym.make("CartPole-v1"), mlp()) as run:
        env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(run.env, 5))
        play(env, 20)
    assert env.spec.id == "CartPole-v1"
    assert run.episodes()["return"] == list(env.return_queue) == [5] * 4
    assert replayed(server, run, 3)["score"] == 5


def test_an_altered_environment_is_noticed(watch):
    env = gym.make("CartPole-v1")
    env.unwrapped.gravity = 1
    with watch(env, mlp()) as run:
        play(run.env, 200)
    until(lambda: run.refresh().info.watched.env_differs)


def test_an_environment_that_the_server_lacks_is_named(watch):
    with watch(
        gym.make(gym.envs.registration.EnvSpec("Ladder-v0", Ladder), disable_env_checker=True), mlp()
    ) as run:
        assert "unknown environment 'Ladder-v0'" in run.info.watched.lacks


def test_a_run_ends_with_its_block_its_environment_or_the_next_watch(server, watch):
    with pytest.raises(ZeroDivisionError), watch(env := Ladder()) as crashed:
        play(crashed.env, 20, lambda step: 1 // (12 - step))
    info = crashed.refresh().info
    assert (info.status, info.step, "ZeroDivisionError" in info.error) == ("failed", 12, True)
    first = watch(env)
    second = watch(first.env)
    third = watch(gym.wrappers.TimeLimit(second.env, 3)).id
    gc.collect()
    for run_id in (first.id, second.id, third):
        server.wait_for(run_id, "completed")


@pytest.mark.parametrize(
    ("env", "options", "cause"),
    [
        ("CartPole-v1", {"q_network": mlp(4, 3)}, r"shape \[3, 3\], and the environment has 2 actions"),
        ("CartPole-v1", {"q_network": mlp(5)}, r"failed on an observation of shape \[4\].*pass `preprocess`"),
        ("CartPole-v1", {"q_network": nn.LSTM(4, 2)}, "returns a tuple"),
        ("CartPole-v1", {"q_network": nn.LazyLinear(2)}, "lazy layers"),
        ("CartPole-v1", {"q_network": "net"}, "should be a torch.nn.Module"),
        ("CartPole-v1", {"config": dict.fromkeys(range(201))}, "the limit is 200"),
        ("CartPole-v1", {"name": "a\nb"}, "name: should be one line"),
        ("Pendulum-v1", {}, "needs a Discrete action_space"),
        (None, {}, "should be a gymnasium.Env"),
    ],
)
def test_bad_input_is_refused_at_watch(watch, env, options, cause):
    with pytest.raises(InputError, match=cause):
        watch(env and gym.make(env), **options)
