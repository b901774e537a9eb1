import codecs

import pytest

from qscope.schema.files import parse_config
from qscope.schema.resolving import validate

TEXT = "env: CartPole-v1  # é\nname: no\ntotal_steps: 5e4\nseed: 1_000\noptimizer: {kind: adam, lr: 1e-4}\n"
JSON = '{"env":"X","name":"no","total_steps":50000,"seed":1000,"optimizer":{"kind":"adam","lr":0.0001}}'


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        JSON.encode(),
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
        (b"env: &a [1]\nname: *a", "line 2: write the value out"),
        (b"env: !!python/object/apply:print [1]", "line 1: could not determine a constructor"),
        (b"env: " + b"[" * 5000, "nested more than 16"),
        (b"#" * 40_000, "32 KiB at most"),
        (b"env:CartPole-v1", "should be a mapping"),
        (b"name: caf\xe9", "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause(content, says):
    with pytest.raises(ValueError, match=says):
        parse_config(content)
