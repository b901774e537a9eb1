import csv
import io
import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.looking import button, chart, confirm, expect_usable_on_a_phone, setting
from tests.support.lessons import LESSON, add_lesson
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL

HOSTILE = "=1+1 <img src=x>"


def saved(page, title, kind):
    with page.expect_download() as download:
        button(chart(page, title), kind).click()
    return download.value.path().read_bytes()


def test_a_lesson_goes_from_one_click_to_a_verdict(as_owner, server):
    add_lesson(server, "own")
    page = as_owner("/lessons")
    page.get_by_role("link", name="Is exploring needed?").click()
    expect(page.locator("article .katex")).to_have_count(1)
    expect(page.locator("img[src=x]")).to_have_count(0)
    button(page, "Run the experiment").click()

    verdict = page.get_by_role("region", name="Verdict")
    expect(verdict).to_contain_text("as expected")
    expect(verdict).to_contain_text("“curious” is higher than “greedy”. The difference is 1,")
    rollouts = page.get_by_role("region", name="Side by side")
    rollouts.scroll_into_view_if_needed()
    expect(rollouts.get_by_role("listitem")).to_have_text(
        [re.compile("greedy.*score 0"), re.compile("curious.*score 1")]
    )
    expect(button(page, "Run again on fresh seeds")).to_be_enabled()
    expect_usable_on_a_phone(page)


@pytest.mark.slow
def test_a_run_that_is_deleted_elsewhere_leaves_every_part(as_owner, server):
    experiment = server.post("/experiments", LESSON["experiment"] | {"name": "thinned"})
    until(lambda: server.get(f"/experiments/{experiment['id']}/summary")["settled"])
    page = as_owner(f"/experiments/{experiment['id']}", "404")
    verdict, curves = page.get_by_role("region", name="Verdict"), chart(page, "Score per episode")
    expect(verdict).to_contain_text("as expected")
    expect(curves.get_by_role("listitem")).to_contain_text(["n=3", "n=3"])

    server.call("DELETE", f"/runs/{experiment['runs'][0]['id']}")
    expect(verdict).to_contain_text("Too few seeds")
    expect(curves.get_by_role("listitem")).to_contain_text(["n=2", "n=3"])
    rollouts = page.get_by_role("region", name="Side by side")
    rollouts.get_by_label("Seed", exact=True).select_option("0")
    expect(rollouts.get_by_role("listitem")).to_contain_text(["Seed 0 was deleted.", "seed 0"])


def test_the_form_starts_an_experiment_whose_charts_can_be_saved(as_owner, server):
    page = as_owner("/experiments/new", "422")
    button(page, "Settings of the base").click()
    setting(page, "total_steps").fill("600")
    confirm(page, "Done")
    page.get_by_label("Seeds: how many").fill("2")
    button(page, "Add a variant").click()
    button(page, "Remove variant 1").click()
    page.get_by_label("Label").fill(HOSTILE)
    button(page, "Sweep a setting").click()
    page.get_by_label("Setting", exact=True).fill("gamma")
    page.get_by_label("Values").fill("0.9, 2")
    expect(page.get_by_role("alert")).to_contain_text("grid.gamma")
    page.get_by_label("Values").fill("0.9, 0.5")
    button(page, "Start").click()

    expect(page.get_by_role("main")).to_contain_text("4 completed")
    expect(page.get_by_role("main")).to_contain_text("Too few seeds")
    expect(page.get_by_role("table", name="Settings that differ").locator("tbody tr")).to_have_text(
        ["gamma0.90.5"]
    )
    expect(chart(page, "Sensitivity to gamma").locator("circle")).to_have_count(6)
    expect(chart(page, "Score per episode").locator("[data-mean]")).to_have_count(2)

    rows = list(csv.DictReader(io.StringIO(saved(page, "Final score", "CSV").decode())))
    assert rows[0]["variant"] == f"'{HOSTILE} · gamma=0.9"
    assert [float(row["final_score"]) for row in rows] == [
        server.get(f"/runs/{row['run']}")["final_score"] for row in rows
    ]
    experiment_path = page.url.split("?")[0].removeprefix(server.url)
    variant = server.get(f"{experiment_path}/summary")["variants"][f"{HOSTILE} · gamma=0.9"]
    figures = [float(rows[0][name]) for name in ("mean", "low", "high") if rows[0][name]]
    assert figures == [variant["mean"], *(variant["interval"] or [])]
    for swept in ("gamma=0.9", "gamma=0.5"):
        label = f"{HOSTILE} · {swept}"
        colour = (
            chart(page, "Score per episode")
            .locator(f'g:has(> [data-mean="{label}"])')
            .get_attribute("stroke")
        )
        point = chart(page, "Sensitivity to gamma").locator("g[transform]").filter(has_text=label)
        expect(point).to_have_attribute("fill", colour)
    drawing = saved(page, "Score per episode", "SVG")
    assert f"{HOSTILE} · gamma=0.5" in ElementTree.fromstring(drawing).itertext()
    assert b"var(" not in drawing
    assert len(Image.open(io.BytesIO(saved(page, "Score per episode", "PNG"))).getcolors(10**6)) > 100

    page.get_by_role("radio", name="By wall time").check()
    expect(chart(page, "Score per episode")).to_contain_text("seconds of training")
    expect_usable_on_a_phone(page)


def test_an_experiment_is_paused_grown_and_deleted_from_its_page(as_owner, server):
    server.post("/experiments", {"name": "endless", "base": ENDLESS, "seeds": 1})
    page = as_owner("/experiments", "404")
    page.get_by_role("link", name="endless").click()
    button(page, "Add seeds").click()
    page.get_by_label("How many").fill("1")
    confirm(page, "Add")
    button(page, "Pause").click()
    expect(page.get_by_role("main")).to_contain_text("2 paused")
    button(page, "Delete").click()
    confirm(page, "Delete")
    expect(page.get_by_role("heading", level=1)).to_have_text("Experiments")
    expect(page.get_by_role("link", name="endless")).to_have_count(0)


@pytest.mark.usefixtures("completed")
def test_selected_runs_are_compared(as_owner, server):
    server.wait_for(server.start_run(**SMALL | {"name": "finished too", "double": True}), "completed")
    page = as_owner("/")
    table = page.get_by_role("region", name="All runs")
    for name in ("finished", "finished too"):
        table.get_by_label(f"Select {name}", exact=True).check()
    table.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("table", name="Head to head")).to_contain_text("too few seeds")
    expect(page.get_by_role("table", name="Settings that differ")).to_contain_text("double")
    page.set_viewport_size({"width": 390, "height": 900})
    result = page.get_by_role("table", name="Head to head").get_by_text("too few seeds")
    page.get_by_role("heading", name="Head to head").evaluate("heading => heading.scrollIntoView()")
    expect(result).to_be_in_viewport(ratio=1)


def test_atari_games_are_aggregated_in_human_normalised_scores(as_owner, server):
    # Too short to learn, on the console's RAM. Boxing's random policies land blows within seconds.
    base = {
        "preset": "plain",
        "device": "cpu",
        "total_steps": 20,
        "learning_starts": 10,
        "observation": {"kind": "state"},
        "network": {"kind": "mlp", "hidden": [8]},
        "replay": {"capacity": 100},
        "atari": {"max_frames": 400},
        "evaluation": {"episodes": 0, "epsilon": 0.5},
        "checkpoint": {"every": 20},
    }
    asked = {"name": "two games", "base": base, "grid": {"env": ["ALE/Boxing-v5", "ALE/Pong-v5"]}, "seeds": 2}
    path = f"/experiments/{server.post('/experiments', asked)['id']}"
    summary = until(lambda: (now := server.get(f"{path}/summary"))["settled"] and now)
    boxing, pong = (variant["mean"] for variant in summary["variants"].values())
    # Random play and the human score 0.1 and 12.1 at Boxing, and −20.7 and 14.6 at Pong.
    expected = ((boxing - 0.1) / 12 + (pong + 20.7) / 35.3) / 2
    assert summary["aggregates"]["methods"]["all"]["iqm"]["interval"] is None

    page = as_owner(path)
    expect(page.get_by_role("region", name="Across 2 games")).to_contain_text("Boxing, Pong.")
    [row] = csv.DictReader(io.StringIO(saved(page, "Mean", "CSV").decode()))
    assert float(row["low"]) < float(row["value"]) == pytest.approx(expected)
