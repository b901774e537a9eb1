from playwright.sync_api import expect

from tests.browser.looking import button, expect_usable_on_a_phone, q_values, run_id, setting
from tests.support.workloads import SMALL


def test_wrappers_and_hundreds_of_actions_go_from_the_form_to_the_run(as_owner, server):
    page = as_owner("/new?env=Pendulum-v1&preset=plain", "422")
    page.get_by_text("Advanced").click()
    setting(page, "total_steps").fill("400")
    setting(page, "evaluation.episodes").fill("0")
    setting(page, "actions.bins").fill("401")
    expect(page.get_by_label("Launch")).to_contain_text("One of 401")
    for index, name in enumerate(["ClipReward", "Flatten"]):
        button(page, "Add a wrapper").click()
        setting(page, f"wrappers.{index}.name").fill(name)
    setting(page, "wrappers.0.kwargs").fill("{min_reward: -1}")
    button(page, "Move wrapper 2 up").click()
    page.reload()
    expect(setting(page, "wrappers.0.name")).to_have_attribute("aria-invalid", "true")
    setting(page, "wrappers.0.name").fill("FlattenObservation")
    button(page, "Start").click()

    assert server.wait_for(run_id(page), "completed")["config"]["wrappers"] == [
        {"name": "FlattenObservation", "kwargs": {}},
        {"name": "ClipReward", "kwargs": {"min_reward": -1}},
    ]
    best = [float(text.replace("−", "-")) for text in q_values(page)]
    assert len(best) == 8
    assert best == sorted(best, reverse=True)
    expect(page.get_by_role("region", name="Q-values")).to_contain_text("All 401")
    expect_usable_on_a_phone(page)


def test_illegal_actions_are_marked_and_cannot_be_taken(as_owner, server):
    run = server.start_run(**SMALL | {"env": "Taxi-v4", "total_steps": 400, "evaluation": {"episodes": 0}})
    server.wait_for(run, "completed")
    page = as_owner(f"/runs/{run}")
    assert "illegal" in q_values(page)  # the passenger is never both in the taxi and out of it

    button(page, "Take over").click()
    ruled_out = page.get_by_role("region", name="Your controls").locator('[aria-disabled="true"]')
    expect(ruled_out.first).to_be_visible()
    ruled_out.first.click(force=True)
    page.get_by_role("region", name="Your controls").locator('[aria-disabled="false"]').first.click()
    expect(page.get_by_text("of your 1 action (")).to_be_visible()
