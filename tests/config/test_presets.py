"""The published settings, figure by figure."""

import pytest

from qscope.config.environment import AtariConfig
from qscope.config.presets import preset_values
from qscope.config.presets.task import Task
from qscope.config.resolving import resolve
from qscope.envs.pictures import picture_spec
from qscope.learning.networks.building import Blueprint
from qscope.learning.planning import plan

COLUMNS = [("CartPole-v1", "plain")] + [
    ("ALE/Pong-v5", preset) for preset in ("plain", "dqn-2015", "double-dqn-2016", "per-2016")
]
M = 1_000_000
TABLE = {
    "total_steps": (500_000, 10 * M, 50 * M, 50 * M, 50 * M),
    "network.hidden": ([120, 84], [512], [512], [512], [512]),
    "network.shared_bias": (False, False, False, True, True),
    "network.dueling": (False,) * 5,
    "double": (False, False, False, True, True),
    "optimizer.kind": ("adam", "adam", "rmsprop", "rmsprop", "rmsprop"),
    "optimizer.lr": (2.5e-4, 1e-4, 2.5e-4, 2.5e-4, 6.25e-5),
    "optimizer.schedule": ("constant",) * 5,
    "optimizer.centered": (None, None, True, True, True),
    "optimizer.decay": (None, None, 0.95, 0.95, 0.95),
    "optimizer.root_eps": (None, None, 0.01 / 1024, 0.01 / 1024, 0.01 / 1024 / 16),
    "loss": ("mse", "mse", "huber", "huber", "huber"),
    "batch_size": (128, 32, 32, 32, 32),
    "train_every": (10, 4, 4, 4, 4),
    "replay.capacity": (10_000, M, M, M, M),
    "replay.alpha": (None, None, None, None, 0.6),
    "replay.beta": (None, None, None, None, 0.4),
    "replay.beta_steps": (None, None, None, None, 50 * M),
    "learning_starts": (10_000, 80_000, 50_000, 50_000, 50_000),
    "target.every": (500, 1000, 10_000, 30_000, 30_000),
    "exploration.start": (1,) * 5,
    "exploration.end": (0.05, 0.01, 0.1, 0.01, 0.01),
    "exploration.steps": (250_000, M, M, M, M),
    "exploration.delay": (0, 0, 50_000, 50_000, 50_000),
    "evaluation.epsilon": (0.05, 0.05, 0.05, 0.01, 0.01),
    "gamma": (0.99,) * 5,
    "num_envs": (1,) * 5,
    "n_step": (1,) * 5,
    "gradient_steps": (1,) * 5,
    "max_grad_norm": (None,) * 5,
    "precision": ("float32",) * 5,
    "observation.size": (None, 84, 84, 84, 84),
    "observation.frame_stack": (1, 4, 4, 4, 4),
}


def assert_has_values(env, preset, table, column):
    config = plan({"env": env, "preset": preset}).config.model_dump()
    for path, values in table.items():
        section, _, key = path.rpartition(".")
        assert (config[section] if section else config).get(key) == values[column], path


@pytest.mark.parametrize("column", range(5), ids=[" ".join(column) for column in COLUMNS])
def test_a_preset_matches_its_source(column):
    assert_has_values(*COLUMNS[column], TABLE, column)


@pytest.mark.parametrize(
    ("preset", "fires", "sticky"), [("plain", True, 0.25), ("quick", True, 0.25), ("dqn-2015", False, 0)]
)
def test_the_atari_protocol(preset, fires, sticky):
    assert plan({"env": "ALE/Pong-v5", "preset": preset}).config.atari == AtariConfig(
        frame_skip=4,
        sticky_actions=sticky,
        noop_max=30,
        fire_to_start=fires,
        terminal_on_life_loss=True,
        clip_rewards=True,
        max_frames=108_000,
    )


@pytest.mark.parametrize("preset", ["quick", "plain"])
def test_any_frame_size_gets_convolutions_that_fit(preset):
    request = {"env": "CartPole-v1", "preset": preset}
    sizes = range(1, 40)
    networks = [
        plan(request | {"observation": {"kind": "pixels", "size": size}}).config.network for size in sizes
    ]
    assert (len(networks[0].conv), len(networks[-1].conv)) == (2, 3)


def test_the_nature_cnn_has_its_published_size():
    convolutions = (4 * 8 * 8 + 1) * 32 + (32 * 4 * 4 + 1) * 64 + (64 * 3 * 3 + 1) * 64
    expected = convolutions + (64 * 7 * 7 + 1) * 512 + (512 + 1) * 6
    assert plan({"env": "ALE/Pong-v5", "preset": "dqn-2015"}).parameters == expected


def test_off_atari_a_paper_keeps_its_algorithm_on_plains_sizes():
    paper, plain = (plan({"env": "CartPole-v1", "preset": preset}).config for preset in ("per-2016", "plain"))
    assert (paper.double, paper.replay.kind, paper.optimizer.kind) == (True, "prioritized", "rmsprop")
    for config in (paper, plain):
        assert (config.total_steps, config.network.hidden, config.replay.capacity) == (
            500_000,
            [120, 84],
            10_000,
        )


@pytest.mark.parametrize(("frame_size", "first_kernel"), [(None, 8), (64, 8), (20, 4), (10, 3)])
def test_quick_grows_on_a_card_where_the_frames_allow(frame_size, first_kernel):
    task = Task("ALE/Breakout-v5", atari=True, pixels=True, frame_size=frame_size, on_gpu=True)
    request = {"env": task.env, "observation": {"size": frame_size} if frame_size else {}}
    config = resolve(preset_values("quick", task), request)
    assert (config.observation.size, config.network.conv[0].kernel) == (frame_size or 84, first_kernel)
    assert Blueprint(config, picture_spec(config.observation), actions=4).parameters > 0


DISTRIBUTIONAL = ("c51", "qr-dqn", "rainbow", "der")
DISTRIBUTIONAL_TABLE = {
    "total_steps": (50 * M, 50 * M, 50 * M, 100_000),
    "head.atoms": (51, None, 51, 51),
    "head.low": (-10, None, -10, -10),
    "head.high": (10, None, 10, 10),
    "head.quantiles": (None, 200, None, None),
    "head.kappa": (None, 1, None, None),
    "optimizer.lr": (2.5e-4, 5e-5, 6.25e-5, 1e-4),
    "optimizer.eps": (3.125e-4, 3.125e-4, 1.5625e-4, 1.5e-4),
    "max_grad_norm": (None, None, 10, None),
    "n_step": (1, 1, 3, 10),
    "double": (False, False, True, True),
    "network.dueling": (False, False, True, True),
    "train_every": (4, 4, 4, 1),
    "learning_starts": (20_000, 50_000, 20_000, 1600),
    "target.every": (8000, 10_000, 8000, 2000),
    "exploration.end": (0.01, 0.01, None, None),
    "exploration.steps": (250_000, M, None, None),
    "exploration.sigma": (None, None, 0.1, 0.5),
    "replay.capacity": (M,) * 4,
    "replay.alpha": (None, None, 0.5, 0.5),
    "batch_size": (32,) * 4,
    "gamma": (0.99,) * 4,
}


@pytest.mark.parametrize("column", range(4), ids=DISTRIBUTIONAL)
def test_a_distributional_preset_matches_its_source_and_follows_the_returns_off_atari(column):
    assert_has_values("ALE/Pong-v5", DISTRIBUTIONAL[column], DISTRIBUTIONAL_TABLE, column)
    assert (
        getattr(plan({"env": "Taxi-v4", "preset": DISTRIBUTIONAL[column]}).config.head, "low", None) is None
    )
