import sys

import pytest

import tests.toys  # noqa: F401
from qscope.config.forking import replay_conflicts
from qscope.errors import InputError
from qscope.learning.planning import plan, plan_fork

CARTPOLE = {"env": "CartPole-v1"}


def resolved(**request):
    return plan(CARTPOLE | request).config


def test_given_values_are_merged_over_the_preset_key_by_key():
    config = resolved(preset="plain", optimizer={"lr": 0.5}, network={"activation": "tanh"}, atari={})
    assert (config.optimizer.kind, config.optimizer.lr) == ("adam", 0.5)
    assert (config.network.hidden, config.network.activation, config.atari) == ([120, 84], "tanh", None)


def test_a_new_kind_drops_only_the_keys_that_no_longer_apply():
    kinds = {"target": "soft", "replay": "prioritized", "network": "linear", "optimizer": "sgd"}
    config = resolved(preset="per-2016", **{section: {"kind": kind} for section, kind in kinds.items()})
    assert config.target.model_dump() == {"kind": "soft", "tau": 0.005}
    assert (config.replay.capacity, config.optimizer.lr, config.network.shared_bias) == (
        10_000,
        6.25e-5,
        True,
    )


def test_percentages_follow_the_users_total_steps_and_then_stay():
    config = resolved(preset="plain", total_steps=1000, replay={"kind": "prioritized"})
    assert (config.exploration.steps, config.replay.beta_steps, config.optimizer.decay_steps) == (
        500,
        1000,
        1000,
    )
    longer = plan_fork(config, 1000, {"total_steps": 9000, "name": config.name}).config
    assert longer == config.model_copy(update={"total_steps": 9000})


@pytest.mark.parametrize("env", ["CartPole-v1", "FrozenLake-v1", "ALE/Pong-v5"])
@pytest.mark.parametrize("preset", ["quick", "plain", "per-2016"])
def test_a_resolved_config_has_no_auto_and_resolves_to_itself(env, preset):
    config = resolved(env=env, preset=preset)
    assert "auto" not in config.model_dump_json()
    assert plan(config.model_dump(mode="json")).config == config


def test_threads_are_one_but_for_a_large_cnn_with_cores_to_spare():
    large = {"env": "ALE/Pong-v5", "preset": "plain", "device": "cpu"}
    assert [plan(large, cores).config.threads for cores in (1, 4)] == [1, 4]
    assert plan(CARTPOLE, cores=4).config.threads == 1


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("request_", "field", "says"),
    [
        ({"env": "CartPol-v1"}, "env", "did you mean 'CartPole-v1'"),
        ({"env": "pong"}, "env", "did you mean 'ALE/Pong-v5'"),
        ({"env": "this:CartPole-v1"}, "env", "unknown environment"),
        ({"env": "GymV26Environment-v0"}, "env", "unknown environment"),
        ({"env": "Pendulum-v1", "actions": {"bins": 1}}, "actions.bins", "greater than or equal to 2"),
        ({"env": "ALE/Pong-v5", "wrappers": [{"name": "ClipReward"}]}, "wrappers", "does not apply to Atari"),
        ({"env": "Sampled-v0", "env_kwargs": {"space": "sequence"}}, "env", "vary in size"),
        ({"env": 3}, "env", "valid string"),
        ({"preset": "plane"}, "preset", "did you mean 'plain'"),
        ({"gama": 0.9}, "gama", "did you mean 'gamma'"),
        ({"gamma": 1.5}, "gamma", "less than or equal to 1, not 1.5"),
        ({"gamma": float("nan")}, "gamma", "finite"),
        ({"seed": True}, "seed", "true or false"),
        ({"total_steps": "many"}, "total_steps", "integer"),
        ({"threads": 0}, "threads", "greater than or equal to 1"),
        ({"name": "a\x00b"}, "name", "control characters"),
        ({"name": "\ud800"}, "name", "valid text"),
        ({"device": "gpu"}, "device", "unknown device"),
        ({"device": "cuda:99"}, "device", "is not here"),
        ({"precision": "bfloat16"}, "precision", "only to a CNN"),
        ({"optimizer": {"learning_rate": 1}}, "optimizer.learning_rate", "did you mean 'lr'"),
        ({"optimizer": {"lr": True}}, "optimizer.lr", "true or false"),
        ({"optimizer": "adam"}, "optimizer", "such as {kind: adam}"),
        ({"replay": {"kind": "prioritised"}}, "replay.kind", "did you mean 'prioritized'"),
        ({"target": {"tau": 0.1}}, "target.tau", "only when target.kind is soft"),
        ({"network": {"hidden": [64, 0]}}, "network.hidden.1", "greater than or equal to 1"),
        ({"network": {"activation": "rleu"}}, "network.activation", "did you mean 'relu'"),
        ({"network": {"hidden": [16_000] * 3}}, "network", "the limit is 100,000,000"),
        ({"network": {"kind": "cnn"}}, "network.kind", "set observation.kind to image or pixels"),
        ({"network": {"kind": "tabular", "bins": 100}}, "network.bins", "100,000,000 states × 2 values"),
        ({"network": {"kind": "tabular", "ranges": [[0, 1]]}}, "network.ranges", "4 continuous features"),
        ({"network": {"kind": "custom", "name": "nosy"}}, "network.name", "did you mean 'noisy'"),
        ({"network": {"kind": "custom", "name": "plain", "kwargs": {"extra": 1}}}, "network", "[2, 3]"),
        ({"env": "ALE/Pong-v5", "network": {"kind": "tabular"}}, "network.kind", "about 10^"),
        ({"env": "ALE/Pong-v5", "network": {"conv": [{"strde": 1}]}}, "network.conv.0.strde", "'stride'"),
        ({"env": "ALE/Pong-v5", "observation": {"size": 1}, "preset": "plain", "network": {"conv": [
            {"channels": 1, "kernel": 3}]}}, "network.conv", "too small"),
        ({"env": "ALE/Pong-v5", "env_kwargs": {"frameskip": 1}}, "env_kwargs.frameskip", "atari section"),
        ({"env": "ALE/Pong-v5", "env_kwargs": {"mode": 77}}, "env_kwargs.mode", "one of [0, 1]"),
        ({"env": "Loop-v0", "observation": {"kind": "pixels"}}, "observation.kind", "cannot render"),
        ({"atari": {"sticky_actions": 0.25}}, "atari", "only to Atari"),
        ({"env_kwargs": {"gravity": 1}}, "env_kwargs", "unexpected keyword argument 'gravity'"),
        ({"env_kwargs": {"render_mode": "human"}}, "env_kwargs.render_mode", "set by qscope"),
        ({"env_kwargs": {"x": nested(5000)}}, "env_kwargs", "nested"),
        ({"max_grad_norm": 1e300}, "max_grad_norm", "less than"),
        ({"observation": {"kind": "pixels", "size": 512, "frame_stack": 64}}, "observation", "the limit is"),
        ({"checkpoint": {"every": 1}}, "checkpoint.every", "at least"),
    ],
)  # fmt: skip
def test_bad_input_names_the_field_and_the_cause(request_, field, says):
    with pytest.raises(InputError) as refusal:
        plan(CARTPOLE | request_)
    assert says in {problem.field: problem.cause for problem in refusal.value.problems}[field]
    assert "this" not in sys.modules


def test_a_missing_env_is_named_beside_its_misspelling():
    with pytest.raises(InputError, match=r"env: is required; evn: .* did you mean 'env'"):
        plan({"evn": "CartPole-v1"})


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium.envs.box2d.lunar_lander", None)
    with pytest.raises(InputError, match=r'pip install "gymnasium\[box2d\]"'):
        plan({"env": "LunarLander-v3", "max_episode_steps": 123})  # which no other test has left in the cache


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"network": {"hidden": [5]}}, "network.hidden"),
        ({"network": {"kind": "linear"}}, "network.kind"),
        ({"observation": {"frame_stack": 2}}, "observation.frame_stack"),
        ({"env": "Acrobot-v1"}, "env"),
        ({"preset": "plain"}, "preset"),
        ({"total_steps": 100}, "total_steps"),
        ({"total_steps": 10**10}, "total_steps"),
    ],
)
def test_a_fork_refuses_what_its_weights_do_not_fit(changes, field):
    with pytest.raises(InputError) as refusal:
        plan_fork(resolved(), 100, changes)
    assert refusal.value.problems[0].field == field


def test_a_replay_outlives_changes_that_are_not_baked_into_it():
    parent = resolved()
    child = plan_fork(parent, 100, {"gamma": 0.5, "optimizer": {"lr": 0.1}, "seed": 4}).config
    assert [problem.field for problem in replay_conflicts(parent, child)] == ["gamma"]


def test_a_fork_into_another_environment_takes_its_time_limit():
    parent = resolved(env="CartPole-v0")
    assert plan_fork(parent, 100, CARTPOLE).config.max_episode_steps == 500


def test_a_huge_network_is_costed_without_being_built():
    conv = [{"channels": 2048, "kernel": 1}] * 9 + [{"channels": 1, "kernel": 1, "stride": 64}]
    network = {"conv": conv, "init": "orthogonal"}
    assert (
        plan({"env": "ALE/Pong-v5", "observation": {"size": 512}, "network": network}).memory_bytes > 10**12
    )


def test_auto_passes_over_a_card_that_torch_cannot_use(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert resolved().device == "cpu"
