import re

import pytest
import safetensors.numpy
from playwright.sync_api import expect

from tests.browser.looking import (
    button,
    chart,
    confirm,
    expect_change,
    expect_growth,
    expect_status,
    picture,
    points,
    run_id,
    setting,
)
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL, faulty

TRAINING = ENDLESS | {"metrics_every": 500}


def test_pause_resume_stop_and_delete(as_owner, server):
    run = server.start_run(**TRAINING)
    page = as_owner(f"/runs/{run}", "404")
    for command, status in [("Pause", "paused"), ("Resume", "running"), ("Stop", "stopped")]:
        button(page, command).click()
        expect_status(page, status)
        assert server.get(f"/runs/{run}")["status"] == status

    button(page, "Delete").click()
    confirm(page, "Delete")
    expect(page).to_have_url(f"{server.url}/")
    assert server.api.get(f"/runs/{run}").status_code == 404


def test_a_waiting_run_can_go_next(as_owner, server):
    # Each run claims every core, so one trains and two wait, on any machine.
    base = TRAINING | {"threads": server.get("/system")["cores"]}
    request = {"name": "crowd", "base": base, "variants": {"only": {}}, "seeds": [0, 1, 2]}
    runs = [run["id"] for run in server.post("/experiments", request)["runs"]]
    page = as_owner(f"/runs/{runs[-1]}")
    expect_status(page, "queued")
    expect(page.get_by_role("main")).to_contain_text("Waiting for its turn")
    button(page, "Run next").click()
    expect(page.get_by_text("1 in the queue")).to_be_visible()
    assert server.get(f"/runs/{runs[-1]}")["queue_position"] == 1


def test_the_train_view_holds_steps_and_releases_the_trainer(as_owner, server):
    run = server.wait_for(server.start_run(**TRAINING), step=1)["id"]
    page = as_owner(f"/runs/{run}")
    page.get_by_role("radio", name="Train").check()
    expect(page.get_by_label("Speed", exact=True).first).to_have_value("Infinity")
    expect_change(picture, page)

    def shown_step(page) -> int:
        return int(
            page.get_by_role("region", name="Q-values").locator("header b").inner_text().replace(",", "")
        )

    def steps_once() -> bool:
        before = shown_step(page)
        button(page, "One step").click()
        return until(lambda: shown_step(page) - before) == 1

    button(page, "Hold").click()
    until(steps_once, "frames from before the hold to drain")
    held_at = shown_step(page)
    expect_status(page, "held")
    expect(page.get_by_text("– steps/s")).to_be_visible()
    page.get_by_role("radio", name="Play", exact=True).check()
    server.wait_for(run, step=held_at + 1000)


def test_a_checkpoint_can_be_played_pinned_evaluated_and_downloaded(as_owner, server, completed):
    page = as_owner(f"/runs/{completed}")
    page.get_by_role("button", name="Play step 1,000").click()
    expect(page.get_by_role("region", name="Q-values")).to_contain_text("weights of step 1,000")

    page.get_by_role("radio", name="Checkpoints").check()
    row = page.get_by_role("table", name="Checkpoints").get_by_role("row", name=re.compile("^1,000"))
    pin = row.get_by_role("button", name="Pin")
    pin.click()
    expect(pin).to_have_attribute("aria-pressed", "true")
    assert [each["step"] for each in server.items(f"/runs/{completed}/checkpoints") if each["pinned"]] == [
        1000
    ]

    button(row, "Evaluate").click()
    page.get_by_role("dialog").get_by_label("Episodes").fill("3")
    confirm(page, "Evaluate")
    evaluation = page.get_by_role("table", name="Evaluations").get_by_role("row", name="3 episodes")
    expect(evaluation).to_contain_text(re.compile(r"\d+ to \d+"))

    with page.expect_download() as download:
        row.get_by_role("link", name="Download weights").click()
    assert any(
        tensor.shape == (32, 4) for tensor in safetensors.numpy.load_file(download.value.path()).values()
    )


@pytest.mark.slow
def test_a_fork_shows_its_parent_and_can_be_extended(as_owner, server, completed):
    page = as_owner(f"/runs/{completed}", "422")
    button(page, "Fork").click()
    checkpoint = page.get_by_role("dialog").get_by_role("combobox", name="Checkpoint", exact=True)
    checkpoint.select_option(index=1)
    expect(setting(page, "total_steps")).to_have_value("2000")
    checkpoint.select_option(index=0)  # the last step, so the fork needs more of them
    expect(setting(page, "total_steps")).to_have_value("4000")
    setting(page, "optimizer.lr").fill("1e-5")
    confirm(page, "Start the fork")
    expect(page.get_by_role("link", name="finished", exact=True)).to_be_visible()
    expect(chart(page, "TD error")).to_contain_text(re.compile(r"parent \d"))
    fork = run_id(page)
    assert server.get(f"/runs/{fork}")["config"]["optimizer"]["lr"] == 1e-5

    button(page, "Extend").click()
    page.get_by_label("Total steps").fill("5.000")
    button(page.get_by_role("dialog"), "Extend").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("5000")
    page.get_by_label("Total steps").fill("4,500")
    confirm(page, "Extend")
    expect(page.get_by_text("4,500 / 4,500 steps")).to_be_visible()


def test_dragging_one_chart_zooms_the_others(as_owner, completed):
    page = as_owner(f"/runs/{completed}")
    whole = until(lambda: points(page, "TD error"))
    plot = chart(page, "Score per episode").locator(".u-over")
    box = plot.bounding_box()
    plot.hover()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 20, steps=3)
    expect(chart(page, "TD error")).to_contain_text(re.compile(r"step 1,[45]\d\d"))
    page.mouse.up()
    until(lambda: 0 < points(page, "TD error") < whole / 2)

    plot.dblclick()
    until(lambda: points(page, "TD error") == whole)


def test_a_failed_run_says_why(as_owner, server):
    page = as_owner(f"/runs/{server.start_run(**faulty('raise'))}")
    expect(page.get_by_role("alert")).to_contain_text("the gears are jammed")
    page.get_by_role("radio", name="Log").check()
    expect(page.get_by_role("table")).to_contain_text("Traceback")


def test_a_diverged_run_gives_advice_and_cannot_be_resumed(as_owner, server):
    run = server.start_run(**SMALL, optimizer={"kind": "sgd", "lr": 1e6})
    page = as_owner(f"/runs/{run}")
    expect_status(page, "diverged")
    expect(page.get_by_role("alert")).to_contain_text(server.get(f"/runs/{run}")["error"])
    expect(button(page, "Resume")).to_have_count(0)


@pytest.mark.slow
def test_the_page_catches_up_after_the_server_is_killed(as_owner, server):
    run = server.start_run(**ENDLESS | {"metrics_every": 2000})
    page = as_owner(f"/runs/{run}", "net::ERR_", "WebSocket connection")
    expect_growth(page, "TD error")

    server.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    server.start()
    expect(page.get_by_text("Reconnecting")).to_have_count(0)
    expect_change(picture, page)
    expect_growth(page, "TD error")

    server.post(f"/runs/{run}/pause")
    expect_status(page, "paused")
    stored = server.get(f"/runs/{run}/metrics/td_error", points=600)["step"]
    expect(chart(page, "TD error")).to_have_attribute("data-points", str(len(stored)))
