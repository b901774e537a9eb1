from playwright.sync_api import expect

from tests.browser.looking import button, chart, run_id, setting


def test_a_users_parts_are_set_in_the_form_charted_and_opened(as_owner, server):
    page = as_owner("/new")
    page.get_by_text("Advanced").click()
    setting(page, "total_steps").fill("1500")
    setting(page, "rule.kind").select_option("custom")
    setting(page, "loss").select_option("custom")
    expect(setting(page, "rule.kwargs.epsilon")).to_have_value("0.1")
    setting(page, "loss.kwargs.weight").fill("0,5")
    button(page, "Start").click()

    run = server.wait_for(run_id(page), "completed")
    assert run["config"]["rule"] == {"kind": "custom", "name": "expected_sarsa", "kwargs": {"epsilon": 0.1}}
    assert run["config"]["loss"] == {"kind": "custom", "name": "conservative", "kwargs": {"weight": 0.5}}
    page.get_by_role("radio", name="Charts").check()
    expect(chart(page, "conservative_gap")).to_be_visible()
    page.get_by_role("radio", name="Update").check()
    expect(page.get_by_text("y = expected_sarsa(batch, online, target)")).to_be_visible()
