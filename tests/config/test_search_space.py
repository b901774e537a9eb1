"""What is read, or refused, before a search reaches an environment."""

import re

import pytest

from qscope.config.experiments.new import NewExperiment
from qscope.config.experiments.search import Range
from qscope.config.experiments.tuning import space_around
from qscope.config.paths import flatten
from qscope.config.reading.files import parse_config
from qscope.config.run import RunConfig


def read(space: str, more: str = "") -> NewExperiment:
    return NewExperiment(**parse_config(f"name: x\nsearch:\n  space: {space}\n{more}".encode()))


def test_a_space_is_read_as_it_was_meant():
    typed = """
    optimizer: {lr: {low: 1e-4, high: "0,01", log: true}}
    head.low: {low: -10, high: -1}
    n_step: {low: 1, high: 5}
    batch_size: [1,000, 2,500]
    network.hidden: [[64,64],[128]]
    rule.kwargs.epsilon: [0.1, 1e-2]"""
    assert read(typed).search.space == {
        "optimizer.lr": Range(low=1e-4, high=0.01, log=True),
        "head.low": Range(low=-10, high=-1),
        "n_step": Range(low=1, high=5),
        "batch_size": [1000, 2500],
        "network.hidden": [[64, 64], [128]],
        "rule.kwargs.epsilon": [0.1, 0.01],
    }


@pytest.mark.parametrize(
    ("space", "more", "cause"),
    [
        ("{gamma: {low: 0.9, high: 0.9}}", "", "low (0.9) must be below high (0.9)"),
        ("{gamma: {low: 0, high: 1, log: true}}", "", "with log, low must be above 0"),
        ("{network.hidden: {low: 32, high: 64}}", "", "a range needs a setting that is one number"),
        ("{n_step: 3}", "", "should be a list of values, or a range"),
        ("{n_step: []}", "", "has no values to try"),
        ("{n_step: [1, 1]}", "", "lists a value twice"),
        ("{}", "", "at least 1 item"),
        ("{seed: [1, 2]}", "", "a lucky seed is no better setting"),
        ("{total_steps: [100, 200]}", "", "the longest would win"),
        ("{env: [CartPole-v1, Acrobot-v1]}", "", "trials could not be compared"),
        ("{n_step: [1, 3]}", "  trials: 501", "less than or equal to 500"),
        ("{n_step: [1, 3]}", "grid: {gamma: [0.9]}", "takes the place of variants, grid and claims"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(space, more, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        read(space, more)


def test_the_trials_seed_is_none_of_the_fresh_ones():
    assert read("{n_step: [1, 3]}", "seeds: [10000, 10001]").trial_seed == 10_002


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": {"kind": "adam", "lr": 1.234e-7}, "gamma": 1, "n_step": 7, "total_steps": 100},
        {"optimizer": {"kind": "sgd", "lr": 50}, "target": {"kind": "soft", "tau": 1}, "train_every": 1},
        {"network": {"kind": "tabular"}, "target": {"kind": "hard", "every": 1}},
    ],
)
def test_the_proposed_space_holds_the_runs_own_values(settings):
    config = RunConfig(env="CartPole-v1", **settings)
    own = flatten(config.model_dump())
    for path, each in space_around(config).items():
        assert own[path] in each if isinstance(each, list) else each.low <= own[path] <= each.high, path
