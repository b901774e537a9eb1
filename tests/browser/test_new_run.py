import re

from playwright.sync_api import expect

from qscope.config.reading.files import parse_config
from tests.browser.looking import (
    button,
    confirm,
    expect_change,
    expect_growth,
    picture,
    q_values,
    run_id,
    setting,
)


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


def test_what_is_typed_survives_and_starts_one_run_as_it_was_meant(as_owner, server):
    page = as_owner("/new?preset=plain", "422")
    before = server.get("/runs")["total"]
    page.get_by_text("Advanced").click()
    for path, text in {"optimizer.lr": "0,001", "network.hidden": "128,128", "total_steps": "3.000"}.items():
        setting(page, path).fill(text)
        setting(page, path).press("Enter")
    setting(page, "optimizer.kind").select_option("sgd")
    page.get_by_role("radio", name="dqn-2015").check()

    page.reload()
    expect(setting(page, "total_steps")).to_have_accessible_description(re.compile("could mean 3 or 3000"))
    setting(page, "total_steps").fill("3 000")
    page.get_by_label("Name", exact=True).fill("typed")
    page.get_by_label("Name", exact=True).press("Enter")
    page.get_by_role("link", name="Lessons").click()
    page.go_back()
    button(page, "Start").evaluate("start => { start.click(); start.click(); }")

    config = server.get(f"/runs/{run_id(page)}")["config"]
    assert (config["optimizer"]["kind"], config["optimizer"]["lr"]) == ("sgd", 0.001)
    assert (config["name"], config["network"]["hidden"], config["total_steps"]) == ("typed", [128, 128], 3000)
    assert server.get("/runs")["total"] == before + 1
    page.get_by_role("link", name="New run").click()
    expect(page.get_by_text("Every setting, with its help")).to_be_visible()


def test_an_experiment_goes_from_yaml_to_the_form_and_loses_nothing(as_owner, server):
    page = as_owner("/experiments/new?as=yaml", "422")
    before = server.get("/experiments")["total"]
    written = """name: typed
base: {env: FrozenLake-v1, device: cpu, env_kwargs: {is_slippery: no}}
variants: {one: , two: {n_step: 2}}
seeds: [4]
claims: [{question: "Better?", variant: two, against: one}]
"""
    editor, as_form = page.get_by_role("textbox", name="YAML"), page.get_by_text("Form", exact=True)
    editor.fill(written + "oops")
    as_form.click()
    button(page, "Back to the YAML").click()
    expect(editor).to_have_value(written + "oops")
    editor.fill(written)
    as_form.click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("typed")

    button(page, "Sweep a setting").click()
    page.get_by_label("Values").fill("1,000, 2,500")
    expect(page.get_by_role("alert")).to_contain_text("a row has values but no setting")
    page.reload()
    expect(page.get_by_label("Values")).to_have_value("1,000, 2,500")
    page.get_by_label("Setting", exact=True).fill("total_steps")
    expect(page.get_by_role("alert")).to_contain_text("a claim names an unknown variant")
    button(page, "Remove total_steps").click()
    button(page, "Settings of the base").click()
    setting(page, "total_steps").fill("100")
    confirm(page, "Done")
    button(page, "Start").evaluate("start => { start.click(); start.click(); }")

    page.wait_for_url(re.compile(r"/experiments/\d+"))
    experiment = server.get(f"/experiments/{page.url.rpartition('/')[2]}")
    assert server.get("/experiments")["total"] == before + 1
    page.close()
    server.call("DELETE", f"/experiments/{experiment['id']}")
    assert (experiment["variants"], experiment["seeds"]) == (["one", "two"], [4])
    assert experiment["request"]["claims"][0]["question"] == "Better?"
    config = experiment["runs"][1]["config"]
    assert (config["env_kwargs"], config["n_step"], config["total_steps"]) == ({"is_slippery": False}, 2, 100)
