import re

import pytest
from playwright.sync_api import Page, expect

from tests.browser.looking import expect_change, expect_usable_on_a_phone, q_values
from tests.support.workloads import SMALL

TINY = SMALL | {"total_steps": 400, "evaluation": {"episodes": 0}}


def distributions(page: Page) -> str:
    canvas = page.get_by_role("img", name="Each action's distribution of returns")
    return canvas.evaluate("canvas => canvas.toDataURL()")


def terms(page: Page, equation: str) -> list[float]:
    figures = page.get_by_role("group", name=equation, exact=True).locator(".figures")
    expect(figures.first).to_have_text(re.compile(r"\d"))
    return [float(text.replace("−", "-").replace(",", "")) for text in figures.all_inner_texts()]


def test_a_categorical_agent_shows_its_returns_live_and_learns_by_a_minus_t(as_owner, server):
    method = {"head": {"kind": "categorical"}, "exploration": {"kind": "noisy"}}
    run = server.wait_for(server.start_run(**TINY | method), "completed")["id"]
    page = as_owner(f"/runs/{run}?tab=update")
    assert len(q_values(page)) == 2
    for _ in range(2):  # the first change may be from a blank canvas
        expect_change(distributions, page)

    expect(page.get_by_role("img", name="Projection")).to_be_visible()
    divergence, cross_entropy, entropy = terms(page, "KL divergence")
    assert divergence == pytest.approx(cross_entropy - entropy, abs=1e-3)
    gradient, a, t = terms(page, "Gradient at one atom")
    assert gradient == pytest.approx(a - t, abs=1e-3)
    expect(page.get_by_role("listitem", name="Start at the logits")).to_be_visible()
    expect_usable_on_a_phone(page)


def test_a_quantile_update_adds_up_under_another_rule(as_owner, server):
    method = {"head": {"kind": "quantile", "kappa": 1.0}, "rule": {"kind": "munchausen"}}
    run = server.wait_for(server.start_run(**TINY | method), "completed")["id"]
    page = as_owner(f"/runs/{run}?tab=update")

    y, shift, discount, next_q = terms(page, "Mean of the moved distribution")
    assert y == pytest.approx(shift + discount * next_q, abs=1e-3)
    gradient, one_less_tau, below, tau, above = terms(page, "Gradient at one quantile")
    assert gradient == pytest.approx(one_less_tau * below - tau * above, abs=1e-3)
