"""The views that show why the agent does what it does. What a page shows is held against the REST API."""

import re
from collections.abc import Iterator

import pytest
from playwright.sync_api import Locator, Page, expect

from tests.browser.looking import (
    button,
    chart,
    expect_change,
    expect_step,
    expect_usable_on_a_phone,
    image,
    number,
    picture,
    points,
    region,
    run_id,
    viewer,
)
from tests.support.waiting import until
from tests.support.workloads import ATARI, ENDLESS, SMALL

TABS = ["Update", "Replay", "Network", "Value map", "Episodes", "Diagnosis"]


@pytest.fixture(scope="module")
def lake(server) -> int:
    config = SMALL | {"env": "FrozenLake-v1", "env_kwargs": {"is_slippery": False}, "double": True}
    return server.wait_for(server.start_run(**config), "completed")["id"]


@pytest.fixture(scope="module")
def pong(server) -> int:
    config = ATARI | {"total_steps": 400, "replay": {"kind": "prioritized", "capacity": 500}}
    return server.wait_for(server.start_run(**config), "completed")["id"]


@pytest.fixture(params=["owner", "audience"])
def token(request, server) -> Iterator[str]:
    yield server.token if request.param == "owner" else server.post("/audience")["token"]
    server.call("DELETE", "/audience")


def figures(within: Page | Locator, equation: str) -> list[float]:
    terms = within.get_by_role("group", name=equation, exact=True).locator(".figures")
    expect(terms.first).to_be_visible()
    return [number(text) for text in terms.all_inner_texts()]


def drawing(canvas: Locator) -> str:
    return canvas.evaluate("canvas => canvas.toDataURL()")


def test_adams_step_can_be_redone_from_the_page(as_owner, server):
    changes = {"total_steps": 400, "max_grad_norm": 0.1, "replay": {"kind": "prioritized"}}
    run = server.wait_for(server.start_run(**SMALL | changes), "completed")["id"]
    page = as_owner(f"/runs/{run}?tab=update")

    def check(equation, redo):
        result, *terms = figures(page, equation)
        assert result == pytest.approx(redo(*terms), rel=0.02), equation
        return result

    assert check("Importance weight", lambda least, priority, beta: (least / priority) ** beta) <= 1
    clipping = check("Clipping", lambda limit, norm: limit / norm)
    g = check("Clipped gradient", lambda _, gradient: clipping * gradient)
    m = check("Mean gradient", lambda beta, before, *_: beta * before + (1 - beta) * g)
    v = check("Mean square", lambda beta, before, *_: beta * before + (1 - beta) * g**2)
    t = server.get(f"/runs/{run}/update")["number"] + 1
    m = check("Corrected mean", lambda *_: m / (1 - 0.9**t))
    v = check("Corrected mean square", lambda *_: v / (1 - 0.999**t))
    change = check("Change", lambda minus_rate, *_: minus_rate * m / (v**0.5 + 1e-8))
    after, before, _ = figures(page, "New weight")
    assert after - before == pytest.approx(change, rel=0.02)


def test_an_update_adds_up_from_target_to_weights(as_owner, server, lake):
    page = as_owner(f"/runs/{lake}?tab=update&sample=11")
    told = server.get(f"/runs/{lake}/update", offset=11, limit=1)["samples"][0]
    expect(page.get_by_role("button", name="Transition 12")).to_have_attribute("aria-pressed", "true")
    target, reward, discount, next_value = figures(page, "Target")
    assert target == pytest.approx(told["target"], rel=1e-2)
    assert target == pytest.approx(reward + discount * next_value, abs=1e-3)
    assert figures(page, "TD error")[0] == pytest.approx(told["td_error"], rel=1e-2)
    chooser = page.get_by_role("list", name="Q(s′, ·) by the online network").get_by_role("listitem")
    expect(chooser.nth(told["next_action"])).to_have_attribute("aria-current", "true")

    page.get_by_role("group", name="Layers").get_by_role("button", name="dense1").click()
    expect(page.get_by_role("heading", name="The weights of dense1")).to_be_visible()
    tables = (page.get_by_role("table", name=name, exact=True) for name in ("∂L/∂W", "s", "a"))
    gradient, s, a = ([*map(number, table.locator("tbody td").all_inner_texts())] for table in tables)
    assert gradient == pytest.approx([row * column for row in s for column in a], rel=2e-2)
    assert any(gradient)

    page.get_by_role("slider", name="Transition").press("Home")
    expect(page.get_by_text("Transition 1 of 32")).to_be_visible()


def test_the_trainer_steps_an_update_at_a_time_until_the_tab_is_left(as_owner, server):
    run = server.wait_for(server.start_run(**ENDLESS), step=1000)["id"]
    page = as_owner(f"/runs/{run}?tab=update")

    def update_number() -> int:
        text = page.get_by_text(re.compile(r"^Update [\d,]+ takes")).inner_text()
        return int(number(text.split()[1]))

    def steps_by_one() -> bool:
        before = update_number()
        button(page, "Next update").click()
        return until(lambda: update_number() - before) == 1

    page.get_by_role("radio", name="Held").check()
    until(steps_by_one, "the hold to reach the trainer")
    assert steps_by_one()
    held_at = update_number() * ENDLESS["train_every"]
    page.get_by_role("radio", name="Log").check()
    server.wait_for(run, step=held_at + 3000)


def test_the_replay_is_shown_unless_the_checkpoint_lacks_it(as_owner, server, completed):
    page = as_owner(f"/runs/{completed}?tab=replay")
    told = server.get(f"/runs/{completed}/replay")
    expect(region(page, "Fill")).to_contain_text(f"{told['size']:,} of 5,000")
    expect(region(page, "Most surprising").get_by_role("listitem")).to_have_count(len(told["surprising"]))
    image(page, "Age").press("ArrowRight")
    expect(region(page, "Age").locator("output b")).to_contain_text(f"{told['ages']['counts'][0]} (")

    page.get_by_role("button", name="Play step 500").click()
    button(page, "Use the newest full state").click()
    expect(region(page, "Fill")).to_be_visible()


def test_the_network_follows_the_stage(as_owner, completed):
    page = as_owner(f"/runs/{completed}?tab=network")
    expect_change(lambda page: drawing(image(page, "Activations of dense1")), page)
    expect(page.get_by_role("listitem", name="State")).to_contain_text("pole angle")
    page.get_by_role("slider", name="Temperature").press("End")
    expect(page.get_by_role("list", name="Preferences").locator("data")).to_have_text(["50%", "50%"])
    chart(page, "Sensitivity by layer").scroll_into_view_if_needed()
    until(lambda: points(page, "Sensitivity by layer"))


def test_the_value_map_takes_any_two_dimensions_and_shows_the_agent(as_owner, server, completed):
    page = as_owner(f"/runs/{completed}?tab=value-map&x=0&y=1")
    plane = page.get_by_role("group", name="Map: Value")
    expect_change(lambda _: image(plane, "The agent").get_attribute("style"), page)
    page.get_by_label("Across").select_option("pole angle")
    expect(region(page, "Value")).to_contain_text("pole angle")

    plane.press("ArrowUp")
    plane.press("ArrowUp")
    told = server.get(f"/runs/{completed}/value-map", x=2, y=1, resolution=64)["q_values"][32][32]
    shown = page.get_by_role("list", name="Q-values of this cell").locator("data").all_inner_texts()
    assert [number(text) for text in shown] == pytest.approx(told, abs=0.006)


def test_a_grid_world_gets_arrows_and_its_error(as_owner, server, lake):
    page = as_owner(f"/runs/{lake}?tab=value-map")
    told = server.get(f"/runs/{lake}/value-map")
    arrows = page.get_by_role("group", name="Map: Value").locator("svg[role=img]")
    expect(arrows).to_have_count(11)
    expect(arrows.first).to_have_attribute("aria-label", told["grid"]["directions"][told["actions"][0][0]])
    # Six steps from the start, with γ = 0.99.
    expect(region(page, "True value").locator("data").first).to_have_text("0.95")
    expect(region(page, "Error")).to_be_visible()


def test_saliency_and_sees_name_the_features(as_owner, completed):
    page = as_owner(f"/runs/{completed}")
    button(page, "Hold").click()
    for lens in ("Saliency", "Sees"):
        button(page, lens).click()
    for _ in ("now", "from the address"):
        expect(page.get_by_role("complementary", name="What drives the choice")).to_contain_text("pole angle")
        expect(region(page, "What the agent sees")).to_contain_text("cart velocity")
        page.reload()


def test_a_person_plays_is_rated_and_hands_back(token, visit, server, lake):
    page = visit(f"{server.url}/runs/{lake}?token={token}")
    expect_change(picture, page)
    button(page, "Take over").click()
    expect(button(page, "Continue")).to_be_visible()
    if token != server.token:
        expect_step(page, 1)  # of a rollout of their own
    controls = region(page, "Your controls")
    page.keyboard.press("ArrowUp")
    expect(controls).to_contain_text("of your 1 action")
    expect(controls.locator("[data-made=true]")).to_contain_text("up")
    controls.get_by_role("button", name="left").click()
    expect(controls.locator("[data-made=true]")).to_contain_text("left")
    expect(controls).to_contain_text(re.compile("It prefers \\w+ by \\d|The agent agrees"))

    page.keyboard.press("Escape")
    expect(region(page, "Your controls")).to_have_count(0)
    expect_change(lambda page: viewer(page).locator("header").inner_text(), page)


def test_every_view_makes_sense_of_pong(as_owner, pong):
    page = as_owner(f"/runs/{pong}?saliency=on&sees=on")
    expect_change(lambda page: drawing(image(viewer(page), "Saliency")), page)
    expect(region(page, "What the agent sees").locator("img")).to_have_count(4)

    expect(image(region(page, "What the agent sees"), "The network's input")).to_be_visible()

    button(page, "Take over").click()
    page.keyboard.down("ArrowUp")
    expect(region(page, "Your controls").locator("[data-made=true]")).to_have_text("↑ RIGHT")
    page.keyboard.up("ArrowUp")
    expect(region(page, "Your controls").locator("[data-made=true]")).to_have_count(0)
    button(page, "Hand back").click()

    page.get_by_role("radio", name="Network").check()
    expect(image(page, "Activations of conv1")).to_be_visible()
    expect(region(page, "Filters of conv1")).to_be_visible()
    page.get_by_role("radio", name="Update").check()
    page.get_by_role("group", name="Layers").get_by_role("button", name="conv2 32").click()
    expect(page.get_by_role("img", name=re.compile("^d[AZWB]"))).to_have_count(4)
    page.get_by_role("radio", name="Replay").check()
    expect(region(page, "Priority")).to_be_visible()
    page.get_by_role("radio", name="Value map").check()
    expect(page.get_by_role("status")).to_contain_text("state is a picture")


@pytest.mark.slow
def test_a_finding_is_applied_as_a_fork(as_owner, server):
    run = server.wait_for(server.start_run(**SMALL, optimizer={"kind": "sgd", "lr": 1e6}), "failed")["id"]
    finding = server.get(f"/runs/{run}/diagnosis")["findings"][0]
    page = as_owner(f"/runs/{run}?tab=diagnosis")
    card = page.get_by_role("article", name=finding["title"])
    expect(card).to_contain_text(finding["evidence"][0]["text"])
    button(card, "Fork with this change").click()
    fork = until(lambda: run_id(page) != run and run_id(page))
    assert server.get(f"/runs/{fork}")["config"]["optimizer"]["lr"] < 1e6


@pytest.mark.slow
def test_closed_views_ask_for_nothing_and_open_ones_fit_a_phone(as_owner, completed):
    page = as_owner(f"/runs/{completed}", width=390)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    expect_change(picture, page)
    assert [
        url for url in asked if re.search("update|replay|network|value-map|episodes|diagnosis", url)
    ] == []

    for tab in TABS:
        page.get_by_role("radio", name=tab, exact=True).check()
        expect(page.get_by_role("heading", name=re.compile(r"\?$"))).to_be_visible()
        expect(page.get_by_text("Loading…")).to_have_count(0)
        expect_usable_on_a_phone(page)


def test_before_learning_starts_the_views_say_so(as_owner, server):
    run = server.wait_for(server.start_run(**ENDLESS | {"learning_starts": 10**7}), step=1)["id"]
    page = as_owner(f"/runs/{run}?tab=update")
    expect(page.get_by_role("status")).to_contain_text("The first update comes after step 10,000,000")
    page.get_by_role("radio", name="Diagnosis").check()
    expect(page.get_by_role("article", name="Learning has not started")).to_be_visible()
    expect_usable_on_a_phone(page)


def test_a_view_that_fails_says_why(as_owner, completed):
    page = as_owner(f"/runs/{completed}?tab=value-map&x=7&y=9&episode=99999", "404", "422")
    expect(viewer(page)).to_contain_text("99999")
    expect(page.get_by_text(re.compile("dimensions"))).to_be_visible()
    button(page, "Reset").click()
    expect(region(page, "Value")).to_be_visible()
