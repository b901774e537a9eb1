from dataclasses import replace

import pytest

from qscope.errors import InputError
from qscope.learning.planning import plan
from qscope.protocol.rest.plan import Costs, Gpu
from qscope.service.scheduling.queue import (
    Capacity,
    Reservation,
    admit,
    refuse_if_too_large,
    spread_over_gpus,
)
from tests.support.records import make_plan

GPUS = [
    Gpu(device="cuda:0", name="small", memory_bytes=10),
    Gpu(device="cuda:1", name="large", memory_bytes=40),
]
MACHINE = Capacity(cores=2, memory_bytes=100, gpus=GPUS)


def reservation(run_id, **changes):
    return replace(Reservation(run_id, 1, 10, "cpu", 0, waits_for_cores=True), **changes)


def started(queued, active=()):
    admitted, waiting = admit(queued, active, MACHINE)
    return [each.run_id for each in admitted], waiting


def test_an_experiments_runs_wait_for_a_core_and_a_run_started_by_hand_does_not():
    queued = [
        reservation(1),
        reservation(2),
        reservation(3),
        reservation(4),
        reservation(5, waits_for_cores=False),
    ]
    assert started(queued) == ([1, 2, 5], {3: "a free core", 4: "its turn"})


def test_only_a_lesson_goes_on_when_every_core_is_held_and_then_one_run_at_a_time():
    busy = [reservation(1, cores=2, waits_for_cores=False)]
    assert started([reservation(2, in_lesson=True), reservation(3, in_lesson=True)], busy) == (
        [2],
        {3: "a free core"},
    )
    assert started([reservation(2)], busy) == ([], {2: "a free core"})


def test_every_run_waits_for_memory_and_a_large_one_is_not_starved():
    large = reservation(2, memory_bytes=95, waits_for_cores=False)
    admitted, waiting = started([large, reservation(3)], active=[reservation(1)])
    assert (admitted, "memory" in waiting[2], waiting[3]) == ([], True, "its turn")


def test_a_run_that_wants_more_cores_than_there_are_runs_alone():
    assert started([reservation(1, cores=8), reservation(2)]) == ([1], {2: "a free core"})


def test_small_runs_share_a_gpu():
    queued = [reservation(n, device="cuda:0", gpu_memory_bytes=4, waits_for_cores=False) for n in (1, 2, 3)]
    admitted, waiting = started([*queued, replace(queued[0], run_id=4, device="cuda:1")])
    assert (admitted, waiting[3].endswith("on cuda:0")) == ([1, 2, 4], True)


def test_automatic_devices_are_spread_over_the_gpus_that_fit():
    small, large = (make_plan(gpu_memory_bytes=size, device="cuda:0") for size in (4, 30))
    plans = [(small, True), (large, True), (small, True), (small, False), (make_plan(device="cpu"), True)]
    placed = spread_over_gpus(plans, [reservation(1, device="cuda:0")], MACHINE)
    assert [plan.config.device for plan in placed] == ["cuda:1", "cuda:1", "cuda:0", "cuda:0", "cpu"]


@pytest.mark.parametrize(
    ("changes", "setting", "resource"),
    [
        ({"replay": {"capacity": 10**8}}, "replay.capacity", "memory"),
        ({"network": {"hidden": [8000, 8000]}}, "network", "memory"),
        ({"batch_size": 16_384, "network": {"hidden": [16_384]}}, "batch_size", "memory"),
        ({"num_envs": 256, "batch_size": 4096, "network": {"hidden": [4096]}}, "num_envs", "memory"),
        ({"total_steps": 10**8, "metrics_every": 1}, "metrics_every", "disk"),
        ({"total_steps": 10**8}, "total_steps", "disk"),
        ({"network": {"hidden": [2000, 2000]}}, "checkpoint.every", "disk"),
    ],
)
def test_a_run_that_can_never_fit_is_refused_with_the_setting_to_change(changes, setting, resource):
    planned = plan({"env": "CartPole-v1", "preset": "plain", "device": "cpu", **changes})
    with pytest.raises(InputError, match=f"^{setting}: .* of {resource}, .*{setting}"):
        refuse_if_too_large(planned, Capacity(cores=2, memory_bytes=2**30), disk_free_bytes=10**8)


@pytest.mark.parametrize(("device", "setting"), [("cuda:0", "device"), ("cuda:1", "network")])
def test_what_no_setting_shrinks_is_blamed_only_if_it_alone_is_too_large(device, setting):
    costs = Costs(memory={}, gpu_memory={"libraries": 30, "network": 20, "replay": 5}, disk={})
    with pytest.raises(InputError, match=f"^{setting}: .* on {device}"):
        refuse_if_too_large(make_plan(device=device).model_copy(update={"costs": costs}), MACHINE, None)
