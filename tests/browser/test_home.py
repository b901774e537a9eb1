import re

import pytest
from playwright.sync_api import expect

from tests.browser.looking import (
    button,
    confirm,
    expect_change,
    expect_usable_on_a_phone,
    picture,
    points,
    q_values,
    run_id,
)
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL

HOSTILE = "<img src=x onerror=alert(1)><b>../../x =1+1"


def test_a_newcomer_starts_with_one_click_and_finds_the_run_playing_at_home(visit, tmp_path):
    with Server(tmp_path) as fresh:
        page = visit(fresh.link)
        page.get_by_role("button", name="Train CartPole").click()
        until(lambda: points(page, "TD error"))
        fresh.api.post(f"/runs/{run_id(page)}/stop")
        fresh.wait_for(run_id(page), "stopped", "completed")

        page.get_by_role("link", name="Runs", exact=True).click()
        expect(page.get_by_role("button", name="Train Pong")).to_be_in_viewport()
        expect_change(picture, page)
        expect_change(q_values, page)
        until(lambda: points(page, "Score per episode") and points(page, "TD error"))
        page.close()


@pytest.mark.usefixtures("completed")  # with no run left at all, the table gives way to the starters
def test_the_table_filters_sorts_stops_and_deletes(as_owner, server):
    runs = [server.start_run(**ENDLESS, name=f"batch {letter}") for letter in "ab"]
    page = as_owner("/", "404")
    expect(page.get_by_role("region", name="Also training")).to_contain_text("batch a")

    table = page.get_by_role("region", name="All runs")
    table.get_by_label("Search runs").fill("batch")
    expect(table.get_by_role("link")).to_have_text(["batch b", "batch a"])
    button(table, "Name").click()
    expect(table.get_by_role("link")).to_have_text(["batch a", "batch b"])

    table.get_by_label("Select all").check()
    button(table, "Stop").click()
    expect(table.get_by_role("cell", name="stopped")).to_have_count(2)
    button(table, "Delete").click()
    confirm(page, "Delete")
    expect(table).to_contain_text("No run here")
    assert [server.api.get(f"/runs/{run}").status_code for run in runs] == [404, 404]


def test_an_experiments_runs_can_be_told_apart_and_a_waiting_one_is_not_featured(as_owner, server):
    base = ENDLESS | {"threads": server.get("/system")["cores"]}
    name = "A long question about learning rates, of the kind that a lesson asks"
    first, second = server.post("/experiments", {"name": name, "base": base, "seeds": 2})["runs"]
    server.wait_for(first["id"], "running")
    page = as_owner("/?q=question")
    expect(page.get_by_role("heading", level=1)).to_have_text(first["name"])
    link = page.get_by_role("table").get_by_role("link", name=second["name"])
    assert link.evaluate("link => link.scrollWidth <= link.clientWidth")

    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page.get_by_label("Search runs")).to_have_value("")


def test_hostile_labels_stay_text(as_owner, server):
    run = server.start_run(**SMALL)
    page = as_owner(f"/runs/{run}")
    button(page, "Edit name, tags and notes").click()
    for field in ("name", "tags", "notes"):
        page.get_by_role("dialog").locator(f"[name={field}]").fill(HOSTILE)
    confirm(page, "Save")
    page.get_by_role("radio", name="Config").check()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(page.get_by_role("region", name="About")).to_contain_text(HOSTILE)
    expect(page).to_have_title(re.compile(re.escape(HOSTILE)))

    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page.get_by_role("table").get_by_text(HOSTILE)).to_have_count(2)
    expect(page.locator("img[src=x]")).to_have_count(0)


@pytest.mark.parametrize(
    ("path", "landmark"),
    [
        ("/", "Any status"),
        ("/new", "Memory"),
        ("/runs/{}", "Learning rate"),
        ("/lessons/01-approximators", "stored"),
    ],
)
def test_pages_fit_a_phone(as_owner, completed, path, landmark):
    page = as_owner(path.format(completed), width=390)
    expect(page.get_by_role("main")).to_contain_text(landmark)
    expect_usable_on_a_phone(page)
