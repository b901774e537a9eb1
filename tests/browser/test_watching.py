"""The example loops, each watched from the link that it prints."""

import re
import runpy
import sys
from pathlib import Path
from threading import Thread

import pytest
import torch
from playwright.sync_api import expect

import qscope
from qscope.watching.tracker import Tracker
from tests.browser.looking import (
    button,
    chart,
    expect_change,
    expect_status,
    expect_usable_on_a_phone,
    picture,
    points,
    q_values,
    viewer,
)
from tests.support.waiting import until
from tests.watching.loops import Ladder, play

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def start_loop(server, monkeypatch, capsys):
    """Runs a script on a thread, which saves importing torch again. Returns the link that it prints."""
    monkeypatch.setenv("QSCOPE_URL", server.url)
    monkeypatch.setenv("QSCOPE_TOKEN", server.token)
    before_step, threads = Tracker.before_step, torch.get_num_threads()

    def once_held(tracker):
        """So that a short loop cannot end before it has been seen."""
        if tracker.outbox.step == 0:
            until(lambda: tracker.streamer._latest.speed == 0)
        before_step(tracker)

    def run_script(path):
        if run := runpy.run_path(str(path), run_name="__main__").get("run"):
            run.finish()  # as its process's exit would

    def start(script, length):
        monkeypatch.setattr(sys, "argv", [script, length])
        Thread(target=run_script, args=[EXAMPLES / script], daemon=True).start()
        return until(lambda: re.search(r"http\S+", capsys.readouterr().out))[0]

    monkeypatch.setattr(Tracker, "before_step", once_held)
    yield start
    torch.set_num_threads(threads)


@pytest.mark.parametrize(
    ("script", "length", "setting"),
    [
        ("own_loop.py", "12", "GAMMA"),
        ("vector_loop.py", "1200", "end_e"),
        ("sb3_loop.py", "300", "target_update_interval"),
    ],
)
def test_a_loop_is_watched_from_its_link_to_its_final_score(visit, start_loop, script, length, setting):
    page = visit(start_loop(script, length))
    page.get_by_role("radio", name="Train").check()
    button(page, "Hold").click()
    expect_status(page, "held")
    for step in ("1", "2"):
        button(page, "One step").click()
        expect(viewer(page).locator("header b").first).to_have_text(step)
    assert all(re.fullmatch(r"−?\d+\.\d+", each) for each in q_values(page))
    for control in ("Pause", "Stop"):
        expect(button(page, control)).to_have_count(0)
    button(page, "Continue").click()

    expect_status(page, "completed")
    expect(page.get_by_text("final score")).to_be_visible()
    expect(button(page, "Extend")).to_have_count(0)
    expect(button(page, "Tune")).to_have_count(0)
    until(lambda: points(page, "Score per episode") and points(page, "TD error"))
    expect(chart(page, "Loss")).to_be_attached()
    page.get_by_role("radio", name="Episode", exact=True).click()
    page.wait_for_url("**episode=*")
    expect_change(picture, page)
    page.get_by_role("radio", name="Config").check()
    expect(page.get_by_role("term").get_by_text(setting, exact=True)).to_be_visible()


@pytest.mark.slow
def test_an_agent_is_downloaded_as_onnx(as_owner, completed):
    page = as_owner(f"/runs/{completed}")
    button(page, "Export").click()
    with page.expect_download() as started:
        button(page, "ONNX").click()
    assert started.value.suggested_filename.endswith(".onnx")
    assert b"q_values" in started.value.path().read_bytes()


def test_each_view_says_what_it_lacks(as_owner, server):
    with qscope.watch(Ladder(), config={"<i>": "<b>"}, url=server.url, token=server.token) as run:
        page = as_owner(f"/runs/{run.id}")
        until(lambda: play(run.env, 5) and viewer(page).locator("canvas[data-art]").count())
        expect(page.get_by_text("unknown without the network")).to_be_visible()
        for control in ("Fork", "Saliency", "Take over"):
            expect(button(page, control)).to_have_count(0)
    expect_status(page, "completed")
    expect(viewer(page)).to_have_count(0)
    for tab, text in {
        "Update": "stay in the loop's own script",
        "Value map": "nothing to show: this run has no checkpoints, as no network was given",
        "Episodes": "cannot be replayed",
        "Config": "<b>",
    }.items():
        page.get_by_role("radio", name=tab).check()
        expect(page.get_by_text(text)).to_be_visible()
    expect_usable_on_a_phone(page)
