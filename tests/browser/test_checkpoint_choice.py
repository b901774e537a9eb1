"""Which checkpoint the Run page plays, forks and exports, and what it says about that."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.browser.looking import button, run_id
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL


@pytest.fixture(scope="module")
def stopped(server) -> dict:
    """Only step 0 has a score, so the best checkpoint is not the newest."""
    run = server.start_run(**ENDLESS | {"evaluation": {"episodes": 1}})
    server.wait_for(run, step=1)
    until(lambda: server.get(f"/runs/{run}")["best_checkpoint_id"])
    return server.post(f"/runs/{run}/stop")


def test_export_takes_the_checkpoint_on_screen_or_the_one_chosen(as_owner, server, stopped):
    page = as_owner(f"/runs/{stopped['id']}?watch=999999", "404")
    expect(page.get_by_role("main")).to_contain_text("has been removed. The best one is playing instead.")
    button(page, "Export").click()
    agent, newest = page.get_by_role("link", name="safetensors"), server.last_checkpoint(stopped["id"])["id"]
    expect(agent).to_have_attribute(
        "href", f"{server.url}/api/checkpoints/{stopped['best_checkpoint_id']}/export"
    )
    page.get_by_role("dialog").get_by_label("Checkpoint").select_option(str(newest))
    expect(agent).to_have_attribute("href", f"{server.url}/api/checkpoints/{newest}/export")


def test_a_double_click_makes_one_fork_of_the_checkpoint_on_screen_which_names_its_parent(
    as_owner, server, stopped
):
    page = as_owner(f"/runs/{stopped['id']}")
    button(page, "Fork").click()
    button(page, "Start the fork").evaluate("button => { button.click(); button.click(); }")
    page.wait_for_url(lambda url: not url.endswith(f"/runs/{stopped['id']}"))
    assert server.get(f"/runs/{run_id(page)}")["parent"]["step"] == 0
    server.post(f"/runs/{run_id(page)}/stop")
    assert server.events(stopped["id"]).count("forked") == 1

    archive = server.api.get(f"/runs/{run_id(page)}/export").content
    page.goto(f"{server.url}/runs/{server.api.post('/imports', files={'file': archive}).json()['id']}")
    expect(page.get_by_role("main")).to_contain_text(f"forked from {stopped['name']} at step 0")


def test_scores_admit_repeats_follow_another_tab_and_stay_apart_after_extending(as_owner, server):
    # A greedy agent on firm ice plays the same episode from every seed.
    firm_ice = {"env": "FrozenLake-v1", "env_kwargs": {"is_slippery": False}, "max_episode_steps": 10}
    firm_ice["evaluation"] = {"episodes": 2, "epsilon": 0}
    run = server.wait_for(server.start_run(**SMALL | firm_ice), "completed")["id"]
    page = as_owner(f"/runs/{run}?tab=checkpoints")
    scores = page.get_by_role("group", name="Play a checkpoint").locator("button .figures")
    expect(scores).to_have_count(5)
    evaluations = page.get_by_role("table", name="Evaluations")
    expect(evaluations).to_contain_text("final")
    expect(page.get_by_text("only 1 distinct of 20 episodes")).to_have_count(2)  # there, and in the header
    server.post(f"/checkpoints/{server.last_checkpoint(run)['id']}/evaluations", {"episodes": 3})
    expect(evaluations).to_contain_text("3 episodes")

    server.post(f"/runs/{run}/extend", {"total_steps": 100_000})
    server.post(f"/runs/{run}/pause")
    expect(page.get_by_text("/ 100,000 steps")).to_be_visible()
    boxes = scores.evaluate_all("labels => labels.map(label => label.getBoundingClientRect())")
    assert boxes
    assert all(one["right"] <= other["left"] for one, other in pairwise(boxes))
    expect(evaluations).not_to_contain_text("final")
