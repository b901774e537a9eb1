import re

import pytest
from playwright.sync_api import expect

from tests.browser.looking import button, chart
from tests.support.workloads import SMALL

FALLING = {"total_steps": 1000, "optimizer": {"lr": 0.002, "schedule": "linear", "final_fraction": 0.1}}


def test_a_fork_learns_at_its_typed_rate_and_outlives_its_ancestors(as_owner, server):
    def fork_of(run_id, **changes):
        last = server.last_checkpoint(server.wait_for(run_id, "completed")["id"])
        return server.post(f"/checkpoints/{last['id']}/fork", changes)["id"]

    first = server.start_run(**SMALL | FALLING)
    second = fork_of(first, total_steps=1500)
    third = server.wait_for(fork_of(second, total_steps=2500, optimizer={"lr": 0.001}), "completed")["id"]
    assert server.get(f"/runs/{third}/metrics/learning_rate")["mean"][0] == pytest.approx(0.001 * 0.955)
    for ancestor in (first, second):
        server.call("DELETE", f"/runs/{ancestor}")
    inherited = server.get(f"/runs/{third}/metrics/epsilon", inherited=True)
    assert inherited["step"] == list(range(50, 1501, 50))

    page = as_owner(f"/runs/{third}")
    expect(chart(page, "TD error")).to_contain_text(re.compile(r"parent \d"))
    button(page, "Extend").click()
    expect(page.get_by_role("dialog")).to_contain_text("rate of 1.0e−4 (it began at 0.001)")
