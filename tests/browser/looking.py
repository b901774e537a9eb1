"""What a person sees on a page of the dashboard."""

from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from tests.support.waiting import until

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"


def button(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name, exact=True)


def setting(page: Page, path: str) -> Locator:
    return page.locator(f'[name="{path}"]')


def chart(page: Page, title: str) -> Locator:
    return page.get_by_role("figure", name=title, exact=True).first


def points(page: Page, title: str) -> int:
    return int(chart(page, title).get_attribute("data-points"))


def viewer(page: Page) -> Locator:
    return page.get_by_role("region", name="Environment")


def picture(page: Page) -> str:
    return viewer(page).locator("canvas[data-art]").evaluate("canvas => canvas.toDataURL()")


def q_values(page: Page) -> list[str]:
    figures = page.get_by_role("region", name="Q-values").locator("data")
    expect(figures.first).not_to_be_empty()
    return figures.all_inner_texts()


def run_id(page: Page) -> int:
    page.wait_for_url("**/runs/*")
    return int(page.url.split("?")[0].rpartition("/")[2])


def expect_change(look: Callable[[Page], object], page: Page) -> None:
    first = look(page)
    until(lambda: look(page) != first, f"the {look.__name__} to change")


def expect_growth(page: Page, title: str) -> None:
    first = until(lambda: points(page, title), f"the {title} curve to start")
    until(lambda: points(page, title) > first, f"the {title} curve to grow")


def expect_status(page: Page, status: str) -> None:
    expect(page.locator("h1 + span")).to_have_text(status)


def confirm(page: Page, action: str) -> None:
    button(page.get_by_role("dialog"), action).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def expect_usable_on_a_phone(page: Page) -> None:
    """It fits the screen, and axe finds nothing serious in either theme."""
    page.set_viewport_size({"width": 390, "height": 900})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
    page.evaluate(AXE.read_text())
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        page.wait_for_function("() => !document.getAnimations().some(each => each instanceof CSSTransition)")
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], (page.url, theme)


def number(text: str) -> float:
    return float(text.replace("−", "-").replace(",", ""))


def region(page: Page, name: str) -> Locator:
    return page.get_by_role("region", name=name, exact=True)


def image(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("img", name=name, exact=True)


def expect_step(page: Page, step: int) -> None:
    expect(viewer(page).locator("header b").first).to_have_text(str(step))
