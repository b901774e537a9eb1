import re
from pathlib import Path

import pytest
import torch

import examples.corridor  # noqa: F401  (registers what the docs use)
from qscope.config.merging import merge
from qscope.config.reading.files import parse_config
from qscope.envs.runner import Runner
from qscope.inspection.policy_analysis import PolicyAnalysis
from qscope.learning.planning import plan
from qscope.protocol.rest.inspection import Source
from qscope.protocol.workers.commands import Policy
from qscope.workers.inference.policies import load_policy
from scripts import settings_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def test_the_settings_reference_is_current_and_explains_every_setting():
    assert text_of(settings_reference.PAGE) == settings_reference.current_page(), settings_reference.__doc__
    assert "|  |\n" not in settings_reference.reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", ["docs/configuration.md", "docs/extending.md", "docs/environments.md"])
def test_the_example_config_is_accepted(page):
    request = parse_config(blocks(page, "yaml")[0].encode())
    assert plan(request).config.total_steps == request["total_steps"]


def test_each_rung_of_the_ladder_is_accepted():
    ladder = text_of("docs/algorithms.md").partition("| Method | Change |")[2].partition("##")[0]
    request = {"env": "CartPole-v1", "preset": "plain"}
    for row in ladder.strip().splitlines()[1:]:
        request.pop("optimizer", None)
        request = merge(request, *map(parse_config, re.findall(rb"`(\w+: .+?)`", row.encode())))
        config = plan(request).config
    assert (config.network.kind, config.double, config.replay.kind) == ("mlp", True, "prioritized")


def test_the_python_example_trains(capsys):
    [code] = [block for block in blocks("docs/extending.md", "python") if "Training(" in block]
    names = {}
    exec(code, names)
    assert names["training"].step == 10_000
    assert len(capsys.readouterr().out.splitlines()) > 20


def test_the_example_view_names_the_greedy_action():
    [code] = [block for block in blocks("docs/extending.md", "python") if "PolicyView" in block]
    exec(code, names := {"__name__": __name__})
    config = plan({"env": "CartPole-v1", "preset": "plain", "network": {"kind": "linear"}}).config
    approximator = load_policy(Policy(config, step=0), runner := Runner(config))
    weights = {"head.weight": torch.zeros(2, 4), "head.bias": torch.tensor([1.0, 2.0])}
    approximator.load(approximator.weights() | weights)
    policy = PolicyAnalysis(config, Source(step=0, checkpoint_id=None), runner, approximator)
    assert dict(names["GetFirstAction"](seed=3).compute(policy)) == {"action": "push right", "q_value": 2}
