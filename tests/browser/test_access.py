from playwright.sync_api import expect

from tests.browser.looking import button, expect_change, picture, points
from tests.support.waiting import until


def expect_loaded(page):
    expect(page.get_by_text("Loading")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_stranger_must_sign_in_and_then_gets_the_page_they_asked_for(visit, server, completed):
    page = visit(f"{server.url}/runs/{completed}", "401")
    page.get_by_label("Link or token").fill("a guess")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("That is not this server's token")

    page.get_by_label("Link or token").fill(server.link)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("finished")


def test_the_audience_watches_without_controls_until_its_link_is_revoked(as_owner, visit, completed):
    owner = as_owner("/")
    button(owner, "Audience link").click()
    button(owner, "Make a link").click()
    link = owner.get_by_role("group", name="Link").inner_text().strip()
    guest = visit(link, "401")

    guest.get_by_role("table").get_by_role("link", name="finished", exact=True).click()
    guest.get_by_role("radio", name="Checkpoints").check()
    expect(guest.get_by_role("table", name="Checkpoints")).to_be_visible()
    guest.mouse.wheel(0, -5000)
    expect_change(picture, guest)
    expect(guest.get_by_text("Watching only")).to_be_visible()
    expect(guest.get_by_role("link", name="New run")).to_have_count(0)
    labels = guest.get_by_role("button").evaluate_all(
        "all => all.map(each => each.ariaLabel ?? each.innerText)"
    )
    harmless = ["Dark theme", "Saliency", "Sees", "Take over"]
    assert [label for label in labels if not label.startswith("Play")] == harmless

    button(owner, "Revoke the link").click()
    expect(guest.get_by_text("Your link has been revoked")).to_be_visible()
    guest.goto(link)
    expect(guest.get_by_text("Your link has been revoked")).to_be_visible()


def test_every_page_and_tab_works_for_the_audience(visit, server, completed):
    """A refused request would write to the console, which fails the test."""
    guest = visit(f"{server.url}/runs/{completed}?tab=log&token={server.post('/audience')['token']}")
    tabs = guest.get_by_role("radiogroup", name="Details").get_by_role("radio")
    expect(tabs.first).to_be_checked()
    assert tabs.count() > 8
    for tab in tabs.all():
        tab.check()
        expect_loaded(guest)
    for page in ("", f"compare?run={completed}", "experiments", "lessons", "lessons/02-activations"):
        guest.goto(f"{server.url}/{page}")
        expect(guest.get_by_role("heading", level=1)).to_be_visible()
        expect_loaded(guest)
    guest.close()
    server.call("DELETE", "/audience")


def test_the_dashboard_works_under_a_proxy_path(base, visit, server, completed):
    page = visit(f"{base}runs/{completed}?token={server.token}")
    expect_change(picture, page)
    until(lambda: points(page, "TD error"))

    page.get_by_role("link", name="New run").click()
    expect(page).to_have_url(f"{base}new")
    expect(page.get_by_role("complementary")).to_contain_text("Memory")
    thumbnail = page.get_by_role("radiogroup", name="Environments").locator("img").first
    until(lambda: thumbnail.evaluate("image => image.naturalWidth"))
    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page).to_have_url(base)
    expect_change(picture, page)
