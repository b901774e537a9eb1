import json

import pytest
from pydantic import ValidationError

from qscope.config.experiments.new import NewExperiment
from qscope.config.experiments.request import ExperimentRequest
from qscope.config.reading.files import parse_config

NUMBERED = "variants: {0: {gamma: 0}, 0.9: {gamma: 0.9}}\nclaims: [{question: Q, variant: 0.9, against: %s}]"


def read(text):
    return NewExperiment.model_validate(parse_config(f"name: n\n{text}".encode()))


@pytest.mark.parametrize("form", ["{}: {}", "{}: [{}]"], ids=["as typed in the form", "in brackets"])
@pytest.mark.parametrize(
    ("path", "text", "meant"),
    [
        ("total_steps", "1,000, 2,500", [1000, 2500]),
        ("total_steps", "1000,2500", [1000, 2500]),
        ("n_step", "1,3,5", [1, 3, 5]),
        ("batch_size", "64,128", [64, 128]),
        ("optimizer.lr", "0,001, 0,01", [0.001, 0.01]),
        ("optimizer.lr", "0.001,0.01, 1e-4", [0.001, 0.01, 0.0001]),
        ("gamma", "0,9, 0,99", [0.9, 0.99]),
        ("max_grad_norm", "null, 10", [None, 10]),
        ("optimizer.kind", "Adam, SGD", ["adam", "sgd"]),
        ("env_kwargs.is_slippery", "yes, no", [True, False]),
    ],
)
def test_a_sweep_has_the_values_that_were_meant(form, path, text, meant):
    assert read(f"grid:\n  {form.format(path, text)}").grid == {path: meant}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("grid: {total_steps: [1,500, 2,500]}", "write 1500 or 1, 500"),
        ("grid:\n  exploration.end: 0,1", "write 0.1 or 0, 1"),
        ("grid: {env_kwargs.wind: '0,5'}", "write 0.5 or 0, 5"),
        ("grid: {network.hidden: [64,64, 128,128]}", "brackets around a list"),
        ("grid: {'': [0.1, 0.2]}", "grid: a row has values but no setting"),
        ("grid: {gamma: []}", "grid.gamma: has no values"),
        ("base: {seed: 7}\nseeds: [1, 2]", r"base.seed\n.*seeds does not list 7"),
        ("base: {seed: -1}", r"base.seed\n.*greater than or equal to 0"),
        ("base: {seed: 7}\nseeds: 0", r"seeds.count\n.*greater than or equal to 1"),
        (NUMBERED % 0, r'claims.0.against\n.*write "0" in quotes'),
    ],
)
def test_what_could_be_misread_or_dropped_is_refused(text, says):
    with pytest.raises(ValueError, match=says):
        read(text)


def test_a_claim_is_held_against_a_quoted_label_or_a_level_that_is_no_label():
    assert [read(NUMBERED % against).claims[0].against for against in ('"0"', 1)] == ["0", 1]


@pytest.mark.parametrize(
    ("text", "seeds"),
    [
        ("base: {seed: 7}\nseeds: 3", [7, 8, 9]),
        ("base: {seed: 7}\nseeds: [1, 7]", [1, 7]),
        ("seeds: 4,9", [4, 9]),
        ("seeds: [1,000]", [1000]),
        ("seeds: '2'", [0, 1]),
    ],
)
def test_seeds(text, seeds):
    assert read(text).seed_list == seeds


def test_parts_that_are_left_empty_change_nothing():
    asked = read("base:\nvariants:\n  plain:\n  double: {double: true}\ngrid:\nclaims:")
    assert asked.expand() == {"plain": {}, "double": {"double": True}}


def test_a_stored_request_keeps_its_meaning_though_a_new_one_would_be_refused():
    stored = {
        "name": "n",
        "base": {"seed": 7},
        "variants": {"0": {}, "1": {}},
        "seeds": [1, 2],
        "claims": [{"question": "Q", "variant": "1", "against": 0.0}],
    }
    with pytest.raises(ValidationError):
        NewExperiment.model_validate(stored)
    asked = ExperimentRequest.model_validate_json(json.dumps(stored))
    assert (asked.seed_list, asked.claims[0].against) == ([1, 2], 0)
    swept = ExperimentRequest.model_validate_json(
        '{"name": "n", "grid": {"env_kwargs.a": ["no"], "gamma": ["1"]}}'
    )
    assert swept.expand() == {"env_kwargs.a=no · gamma=1": {"env_kwargs": {"a": "no"}, "gamma": "1"}}
