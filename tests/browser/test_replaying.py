"""Time travel through checkpoints, and replays of recorded episodes."""

import re

import pytest
from playwright.sync_api import Page, expect

from tests.browser.looking import (
    button,
    chart,
    expect_step,
    image,
    number,
    picture,
    points,
    q_values,
    region,
    viewer,
)
from tests.inspection.helpers import opened
from tests.support.waiting import until
from tests.support.workloads import SMALL


def pixels(url: str) -> bytes:
    return opened(url).convert("RGB").tobytes()


def expect_weights(page: Page, step: int) -> None:
    expect(region(page, "Q-values")).to_contain_text(f"weights of step {step:,}")


def test_time_travel_starts_every_agent_from_the_same_state(as_owner, server, completed):
    page = as_owner(f"/runs/{completed}")
    first, last = (page.get_by_role("button", name=f"Play step {step}") for step in ("500", "2,000"))
    first.click()
    expect_weights(page, 500)
    button(page, "Hold").click()
    button(page, "From the start").click()
    expect_step(page, 1)

    first.hover()
    page.mouse.down()
    last.hover(force=True)
    page.mouse.up()
    expect_weights(page, 2000)
    expect_step(page, 1)
    start = picture(page)

    last.press("ArrowLeft")
    expect_weights(page, 1500)
    checkpoint = next(each for each in server.items(f"/runs/{completed}/checkpoints") if each["step"] == 1500)
    expect(page).to_have_url(re.compile(f"watch={checkpoint['id']}$"))
    told = server.get(f"/runs/{completed}/moment", checkpoint=checkpoint["id"])["frame"]["q_values"]
    assert [number(text) for text in q_values(page)] == pytest.approx(told, abs=0.006)
    assert picture(page) == start
    button(page, "One step").click()
    expect_step(page, 2)


def test_a_dot_replays_its_episode_to_its_score(as_owner, server, completed):
    best = max(server.items(f"/runs/{completed}/episodes"), key=lambda each: each["return"])
    page = as_owner(f"/runs/{completed}")
    until(lambda: points(page, "Score per episode"))
    plot = chart(page, "Score per episode").locator(".u-over")
    box = plot.bounding_box()
    # Coming down from the top at its step, the pointer meets the highest dot first.
    for y in range(2, int(box["height"]), 3):
        page.mouse.move(box["x"] + (box["width"] - 1) * best["step"] / SMALL["total_steps"], box["y"] + y)
        if plot.locator("mark").is_visible():
            break
    page.mouse.down()
    page.mouse.up()

    expect(region(page, "Episode")).to_contain_text(f"Episode {best['index']} ended at step {best['step']:,}")
    expect_weights(page, server.get(f"/runs/{completed}/episodes/{best['index']}")["nearest"]["step"])
    expect(viewer(page).locator("header").first).to_contain_text(
        f"step {best['length']} score {best['return']:g}"
    )
    marks = image(page, "Rewards, exploratory actions and max Q").locator("path")
    trace = server.get(f"/runs/{completed}/episodes/{best['index']}/trace")
    counts = [marks.nth(index).get_attribute("d").count("M") for index in range(3)]
    assert counts == [best["length"], 0, sum(trace["explored"])]

    button(page, "Hold").click()
    page.get_by_role("slider", name="Step").fill("5")
    expect_step(page, 5)
    page.get_by_role("button", name="Play step 0").click()
    expect_weights(page, 0)
    expect_step(page, 5)


def test_the_episodes_tab_lists_and_replays(as_owner, server, completed):
    episodes = server.items(f"/runs/{completed}/episodes")
    page = as_owner(f"/runs/{completed}?tab=episodes")
    button(page, "Next page").click()
    button(page, f"Replay episode {len(episodes) - 11}").click()
    expect(region(page, "Episode")).to_contain_text(f"ended at step {episodes[-11]['step']:,}")

    worst = min(each["return"] for each in episodes)
    page.get_by_role("radio", name="Worst").check()
    row = page.get_by_role("table", name="Episodes").locator("tbody tr").first
    expect(row.locator("b")).to_have_text(f"{worst:g}")
    row.get_by_role("button").click()
    expect(region(page, "Episode")).to_contain_text(f"with score {worst:g}")


def test_a_replay_ends_on_the_last_state_and_can_be_played_again(as_owner, server, completed):
    episode = server.items(f"/runs/{completed}/episodes")[-1]
    last = server.get(f"/runs/{completed}/episodes/{episode['index']}/trace")["picture"]
    page = as_owner(f"/runs/{completed}?tab=episodes&episode={episode['index']}")
    expect_step(page, episode["length"])
    until(lambda: pixels(picture(page)) == pixels(last), "the last state to be shown")

    page.get_by_role("combobox", name="Speed").select_option("0.1")
    # The first step is on screen only briefly, so the page itself watches for it.
    viewer(page).locator("header b").first.evaluate(
        "step => new MutationObserver(() => { window.isAtStart ||= step.textContent <= 3 })"
        ".observe(step, {childList: true})"
    )
    button(page, f"Replay episode {episode['index']}").click()
    page.wait_for_function("() => window.isAtStart")

    expect(button(page, "Play again")).to_be_visible()
    page.evaluate("window.isAtStart = false")
    button(page, "Play again").click()
    page.wait_for_function("() => window.isAtStart")


def test_an_episode_comes_back_with_its_seek_bar(as_owner, server):
    """After a crash, a run goes back to a checkpoint, and its later episodes are missing for a while."""
    run = server.wait_for(server.start_run(**SMALL | {"total_steps": 100}), "completed")["id"]
    index = len(server.items(f"/runs/{run}/episodes"))
    page = as_owner(f"/runs/{run}?episode={index}", "404", "ERR_FAILED")
    expect(viewer(page)).to_contain_text(f"no episode {index}")
    page.route("**/trace", lambda route: route.abort(), times=2)
    server.post(f"/runs/{run}/extend", {"total_steps": 400})
    expect(image(region(page, "Episode"), "Rewards, exploratory actions and max Q")).to_be_visible()
    expect_step(page, server.get(f"/runs/{run}/episodes/{index}")["length"])
