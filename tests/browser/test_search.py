from playwright.sync_api import expect

from tests.browser.looking import button, chart, expect_usable_on_a_phone, run_id
from tests.support.workloads import SMALL


def test_a_run_is_tuned_and_the_winner_trained(server, as_owner):
    tiny = {"total_steps": 300, "learning_starts": 50, "evaluation": {"episodes": 0}}
    poor = server.wait_for(server.start_run(**SMALL | tiny), "completed")["id"]
    page = as_owner(f"/runs/{poor}", "422")
    # Five seeds a side would be most of this test's time.
    page.route("**/tuning", lambda route: route.fulfill(json=route.fetch().json() | {"seeds": [1]}))
    button(page, "Tune").first.click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("optimizer.lr")
    dialog.get_by_label("How many trials").fill("lots")
    button(dialog, "Start").click()
    expect(dialog.get_by_role("alert")).to_contain_text("should be an integer")
    dialog.get_by_label("How many trials").fill("3")
    button(dialog, "Start").click()

    page.wait_for_url("**/experiments/*")
    experiment = f"/experiments/{page.url.rpartition('/')[2]}"
    expect(page.get_by_text("On fresh seeds they scored")).to_be_visible()
    best = server.get(f"{experiment}/summary")["search"]["best"]
    expect(page.get_by_role("table", name="Trials").get_by_role("link").first).to_have_text(
        f"Trial {best['trial']}"
    )
    for title in ("Best score so far", "Score by optimizer.lr", "Score by n_step"):
        expect(chart(page, title).locator("circle")).to_have_count(3)
    expect_usable_on_a_phone(page)

    button(page, "Train with these settings").click()
    assert server.get(f"/runs/{run_id(page)}")["config"]["optimizer"]["lr"] == best["changes"]["optimizer.lr"]
    server.call("DELETE", experiment)
