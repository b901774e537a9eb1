from playwright.sync_api import expect

from tests.browser.looking import button, run_id


def test_a_run_is_exported_and_imported_again(as_owner, server, completed, tmp_path):
    page = as_owner(f"/runs/{completed}", "422")
    button(page, "Export").click()
    for name in ("Archive", "Metrics", "Episodes", "Events", "safetensors", "GIF"):
        with page.expect_download() as started:
            page.get_by_role("dialog").get_by_text(name, exact=True).click()
        started.value.save_as(tmp_path / started.value.suggested_filename)
    assert next(tmp_path.glob("*.gif")).read_bytes().startswith(b"GIF89a")
    assert (tmp_path / f"run-{completed}-episodes.csv").read_text().startswith("index,step,return")
    button(page, "Close").click()

    page.get_by_role("link", name="Runs", exact=True).click()
    button(page, "Import").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Zip or agent file").set_input_files(next(tmp_path.glob("*.gif")))
    button(dialog, "Import").click()
    expect(dialog.get_by_role("alert")).to_contain_text("not a zip")
    dialog.get_by_label("Zip or agent file").set_input_files(tmp_path / f"run-{completed}.qscope.zip")
    button(dialog, "Import").click()
    copy = run_id(page)
    assert copy != completed
    assert server.result(copy) == server.result(completed)
    page.close()
    server.call("DELETE", f"/runs/{copy}")


def test_cancel_aborts_an_import(as_owner, completed):
    page = as_owner("/")
    page.route("**/api/imports*", lambda _route: None)  # an upload that takes for ever
    button(page, "Import").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Zip or agent file").set_input_files(
        {"name": "a.zip", "mimeType": "", "buffer": b"PK"}
    )
    with page.expect_request("**/api/imports*") as sent:
        button(dialog, "Import").click()
    with page.expect_event("requestfailed", lambda request: request == sent.value):
        button(dialog, "Cancel").click()
    assert sent.value.failure == "net::ERR_ABORTED"
