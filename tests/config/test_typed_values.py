"""A typed value becomes what was meant, or is refused, and the same wherever it was typed."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from qscope.config.paths import nest
from qscope.config.reading.files import apply_setting, parse_config
from qscope.config.reading.numerals import read_number
from qscope.config.reading.requests import read_settings
from qscope.config.resolving import resolve
from qscope.protocol.rest.requests import EvaluationRequest, Extension


def in_a_form(path, text):
    return read_settings(nest(path, text))


def with_set(path, text):
    config = {}
    apply_setting(config, f"{path}={text}")
    return config


def in_a_file(path, text):
    return parse_config((path.replace(".", ":\n  ") + f": {text}").encode())


def between_braces(path, text):
    return parse_config(("{" + path.replace(".", ": {") + f": {text}" + "}" * len(path.split("."))).encode())


everywhere = pytest.mark.parametrize("typed", [in_a_form, with_set, in_a_file, between_braces])


@everywhere
@pytest.mark.parametrize(
    ("path", "text", "meant"),
    [
        ("optimizer.lr", "0,001", 0.001),
        ("optimizer.lr", "2,5e-4", 0.00025),
        ("optimizer.lr", "1e-4", 0.0001),
        ("max_grad_norm", "1.250", 1.25),
        ("max_grad_norm", "null", None),
        ("total_steps", "3,000", 3000),
        ("total_steps", "2.500", 2500),
        ("total_steps", "1.000.000", 10**6),
        ("total_steps", "1,000,000", 10**6),
        ("total_steps", "1\N{NO-BREAK SPACE}000", 1000),
        ("total_steps", "1.5e3", 1500),
        ("threads", "Auto", "auto"),
        ("preset", "Quick", "quick"),
        ("device", "CPU", "cpu"),
        ("optimizer.kind", "SGD", "sgd"),
        ("network.hidden", "128,128", [128, 128]),
        ("network.hidden", "[16,128]", [16, 128]),
        ("network.hidden", "[64,64, 32]", [64, 64, 32]),
        ("network.hidden", "[1,024, 512]", [1024, 512]),
        ("network.hidden", "64", [64]),
        ("network.ranges", "[[-2.4,2.4], [0,05, 0,5]]", [[-2.4, 2.4], [0.05, 0.5]]),
        ("network.kwargs", "{a: no, b: 'no', no: 1.000}", {"a": False, "b": "no", "no": 1}),
        ("network.kwargs", "{a: [Yes, off]}", {"a": [True, False]}),
    ],
)
def test_a_value_is_read_as_it_was_meant(typed, path, text, meant):
    assert typed(path, text) == nest(path, meant)


@everywhere
@pytest.mark.parametrize(
    ("path", "text", "says"),
    [
        ("total_steps", "3.000", "total_steps: 3.000 could mean 3 or 3000"),
        ("max_grad_norm", "1,000", "could mean 1 or 1000"),
        ("n_step", "1,5", "should be an integer"),
        ("network.hidden", "16,128", "write 16128 or 16, 128"),
        ("network.hidden", "[1,000,2,500]", "should be an integer"),
        ("env_kwargs", "{gravity: -9,8}", "a comma in -9,8 may be part of a number"),
        ("env_kwargs", "{sizes: [1,000, 2,500]}", "may be part of a number"),
        ("env_kwargs", "{is_slippery:false}", "put a space after the colon"),
    ],
)
def test_a_value_with_two_meanings_or_none_is_refused(typed, path, text, says):
    with pytest.raises(ValueError, match=re.escape(says)):
        typed(path, text)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**10), st.integers(0, 4), st.sampled_from([",.", ".,", " ,", "_.", "'."]), st.booleans()
)
def test_no_way_of_writing_a_number_gives_another(digits, decimals, marks, grouped):
    number, whole = digits / 10**decimals, decimals == 0
    text = f"{number:{',' * grouped}.{decimals}f}".translate(str.maketrans(",.", marks))
    try:
        assert read_number(text, whole) == number
    except ValueError as refusal:
        assert re.fullmatch(r"\d{1,3}[.,]\d{3} could mean .*", str(refusal))


def test_no_is_false_for_an_environment_unless_it_is_marked_as_text():
    assert with_set("env_kwargs.is_slippery", "no") == {"env_kwargs": {"is_slippery": False}}
    for text in ('"no"', "!!str no"):
        assert in_a_file("env_kwargs.answer", text) == {"env_kwargs": {"answer": "no"}}
    assert read_settings({"env_kwargs": {"answer": "no"}}) == {"env_kwargs": {"answer": "no"}}


def test_a_refusal_in_a_file_has_its_line():
    with pytest.raises(ValueError, match=r"grid.optimizer.lr: .* \(line 3\)"):
        parse_config(b"name: a\ngrid:\n  optimizer.lr: [fast]")


def test_a_dotted_key_joins_its_section_but_cannot_repeat_a_setting():
    read = read_settings({"optimizer.lr": 0.1, "optimizer": {"kind": "sgd"}})
    assert read == {"optimizer": {"lr": 0.1, "kind": "sgd"}}
    with pytest.raises(ValueError, match="twice"):
        read_settings({"optimizer.lr": 0.1, "optimizer": {"lr": 0.2}})


def test_other_requests_read_their_numbers_in_the_same_way():
    assert EvaluationRequest(epsilon="0,1", episodes="1 000") == EvaluationRequest(epsilon=0.1, episodes=1000)
    with pytest.raises(ValidationError, match=r"total_steps\n.*could mean 30 or 30000"):
        Extension(total_steps="30.000")


def test_a_name_of_spaces_is_no_name():
    base = {"env": "E", "total_steps": 100, "learning_starts": 0}
    assert [resolve(base, {"name": name}).name for name in (" ", " a ")] == ["E · quick · seed 0", "a"]
