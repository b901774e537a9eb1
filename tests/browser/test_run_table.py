import pytest
from playwright.sync_api import expect

from tests.browser.looking import button, confirm


@pytest.mark.slow
def test_ticks_outlast_a_change_of_page_and_a_run_that_is_gone_holds_up_no_delete(
    as_owner, server, completed
):
    archive = server.api.get(f"/runs/{completed}/export").content
    copies = {}
    for letter in "abcd":
        copies[letter] = server.api.post("/imports", files={"file": archive}).json()["id"]
        server.call("PATCH", f"/runs/{copies[letter]}", {"name": f"copy {letter}"})
    page = as_owner("/?q=copy+d", "404")
    table = page.get_by_role("region", name="All runs")
    table.get_by_label("Select copy d").check()
    table.get_by_label("Search runs").fill("copy ")
    expect(table.get_by_label("Select copy a")).to_be_visible()

    page.evaluate("history.replaceState(null, '', '?q=copy+&offset=2')")  # a last page, without 20 more runs
    expect(table.get_by_role("table").get_by_role("link")).to_have_text(["copy b", "copy a"])
    table.get_by_label("Select all").check()
    expect(table).to_contain_text("3 selected, 1 not on this page")
    expect(table.get_by_role("link", name="Compare")).to_have_attribute(
        "href", "/compare?runs={a},{b},{d}".format(**copies)
    )

    button(table, "Delete").click()
    server.call("DELETE", f"/runs/{copies['d']}")
    confirm(page, "Delete")
    expect(table.get_by_role("link")).to_have_text(["copy c"])  # the emptied page gives way to the one before
    page.close()
    server.call("DELETE", f"/runs/{copies['c']}")
