import csv
import io
import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.looking import button, chart, confirm, expect_usable_on_a_phone, setting
from tests.support.lessons import add_lesson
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
    games = page.get_by_role("region", name="Side by side")
    games.scroll_into_view_if_needed()
    expect(games.get_by_role("listitem")).to_have_text(
        [re.compile("greedy.*score 0"), re.compile("curious.*score 1")]
    )
    expect(button(page, "Run again on fresh seeds")).to_be_enabled()
    expect_usable_on_a_phone(page)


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
    expect(chart(page, "Score per game").locator("[data-mean]")).to_have_count(2)

    rows = list(csv.DictReader(io.StringIO(saved(page, "Final score", "CSV").decode())))
    assert rows[0]["variant"] == f"'{HOSTILE} · gamma=0.9"
    assert [float(row["final_score"]) for row in rows] == [
        server.get(f"/runs/{row['run']}")["final_score"] for row in rows
    ]
    drawing = saved(page, "Score per game", "SVG")
    assert f"{HOSTILE} · gamma=0.5" in ElementTree.fromstring(drawing).itertext()
    assert b"var(" not in drawing
    assert len(Image.open(io.BytesIO(saved(page, "Score per game", "PNG"))).getcolors(10**6)) > 100

    page.get_by_role("radio", name="By wall time").check()
    expect(chart(page, "Score per game")).to_contain_text("seconds of training")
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
