import codecs
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qscope.config.reading.files import apply_setting, locate, parse_config
from qscope.config.resolving import validate
from qscope.errors import Problem

TEXT = "env: CartPole-v1  # é\nname: no\ntotal_steps: 5e4\nseed: 1_000\noptimizer: {kind: adam, lr: 1e-4}\n"
JSON = '{"env":"X","name":"no","total_steps":50000,"seed":1000,"optimizer":{"kind":"adam","lr":0.0001}}'


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        JSON.encode(),
        codecs.BOM_UTF8 + json.dumps(json.loads(JSON), indent="\t").encode(),
        TEXT.replace("adam", "Adam").encode(),
    ],
)
def test_a_file_as_people_save_it(content):
    config = validate(parse_config(content))
    assert (config.name, config.total_steps, config.seed, config.optimizer.lr) == ("no", 50_000, 1000, 0.0001)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"env: a\nseed: 1\nseed: 2", 'line 3: found duplicate key "seed"'),
        (b"env: a\nnetwork:\n\tkind: mlp", "line 3"),
        (b'env: "a\nseed: 1\n', "that begins on line 1"),
        (b"env: &a [1]\nname: *a", "line 2: write the value out"),
        (b"env: !!python/object/apply:print [1]", "line 1: could not determine a constructor"),
        (b"env: " + b"[" * 5000, "nested more than 16"),
        (b"#" * 40_000, "32 KiB at most"),
        (b"env:CartPole-v1", "should be a mapping"),
        (b"name: caf\xe9", "UTF-8"),
        (b"seed: !!int", "tag, directive, key or number that cannot be read"),
        (b"%YAML 1.3\n---\nenv: a", "can only be 2 or 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause(content, says):
    with pytest.raises(ValueError, match=says):
        parse_config(content)


@pytest.mark.parametrize(
    ("written", "name"), [("2024-05-01", "2024-05-01"), ("1e-4", "1e-4"), ("null", ""), ("'null'", "null")]
)
def test_a_name_is_taken_as_written(written, name):
    assert parse_config(f"name: {written}".encode()) == {"name": name}


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.dictionaries(st.text(max_size=5), st.text() | st.integers() | st.floats(-1e30, 1e30), max_size=3))
def test_json_means_what_it_means_to_json(arguments):
    config = {"env_kwargs": arguments | {"kind": "As Is 🙂"}}
    assert parse_config(json.dumps(config).encode()) == config


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.integers(-1100, 1100) | st.floats(-2, 2) | st.booleans(), max_size=4))
def test_a_list_with_no_spaces_is_not_taken_for_numbers_with_commas(items):
    config = {"env_kwargs": {"items": items}}
    assert parse_config(json.dumps(config, separators=(",", ":")).encode()) == config


def test_settings_from_the_command_line():
    config = {"optimizer": {"kind": "sgd"}}
    for setting in ("optimizer.lr=5e-4", "network.hidden=[1_000]", "network.kind=MLP", "name=a: b", "atari="):
        apply_setting(config, setting)
    assert config == {
        "optimizer": {"kind": "sgd", "lr": 0.0005},
        "network": {"hidden": [1000], "kind": "mlp"},
        "name": "a: b",
        "atari": None,
    }


def test_a_problem_gets_its_line_only_if_the_file_has_that_setting():
    problems = [Problem("network.hidden.1", "bad"), Problem("network.kind", "bad")]
    located = locate(problems, b"env: a\nnetwork:\n  hidden:\n    - 8\n    - 0\n")
    assert [problem.cause for problem in located] == ["bad (line 5)", "bad"]
