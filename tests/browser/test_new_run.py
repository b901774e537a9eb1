from playwright.sync_api import expect

from qscope.schema.files import parse_config
from tests.browser.looking import button, expect_change, expect_growth, picture, q_values, run_id, setting


def test_a_run_started_from_the_form_plays_thinks_and_learns(as_owner, server):
    page = as_owner("/new")
    page.get_by_label("Search environments").fill("cart pole")
    page.get_by_role("radio", name="CartPole", exact=True).check()
    page.get_by_role("radio", name="plain").check()
    page.get_by_text("Advanced").click()
    for path, text in {"total_steps": "10,000,000", "learning_starts": "500", "metrics_every": "500"}.items():
        setting(page, path).fill(text)
    button(page, "Start").click()

    config = server.get(f"/runs/{run_id(page)}")["config"]
    assert (config["env"], config["preset"], config["total_steps"]) == ("CartPole-v1", "plain", 10_000_000)
    expect_change(picture, page)
    expect_change(q_values, page)
    expect_growth(page, "TD error")


def test_advanced_settings_follow_their_kind_and_show_refusals_in_place(as_owner):
    page = as_owner("/new", "422")
    page.get_by_role("radio", name="plain").check()
    page.get_by_text("Advanced").click()
    setting(page, "target.kind").select_option("soft")
    expect(setting(page, "target.every")).to_have_count(0)
    expect(page.get_by_text("preset: hard")).to_be_visible()

    tau = setting(page, "target.tau")
    tau.fill("7")
    expect(tau).to_have_attribute("aria-invalid", "true")
    expect(tau).to_have_accessible_description("should be less than or equal to 1, not 7")

    tau.fill("1e-2")
    expect(tau).to_have_attribute("aria-invalid", "false")
    expect(page.get_by_role("complementary")).to_contain_text("Memory")
    request = parse_config(page.get_by_role("group", name="Request").inner_text().encode())
    assert request == {"env": "CartPole-v1", "preset": "plain", "target": {"kind": "soft", "tau": 0.01}}
