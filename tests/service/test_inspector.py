"""What the inspector shares between requests, and what it keeps. Trainer and worker are stand-ins."""

import asyncio
import itertools
from contextlib import closing
from types import SimpleNamespace

import pytest

from qscope.errors import ConflictError
from qscope.inspection.view import SnapshotCheckpoint
from qscope.inspection.views.update import GetUpdate
from qscope.protocol.workers.snapshots import UpdateSnapshot
from qscope.service.inspector import SNAPSHOT_CACHE_BYTES, Inspector, Subject
from qscope.store.engine.database import Database
from tests.support.records import save, start_run


class SizedUpdate(UpdateSnapshot):
    size = 0

    def __init__(self, number, size):
        vars(self).update(step=number, number=number, size=size)


class Workers:
    """Each snapshot is of the next update, and a view's answer is its update's number."""

    def __init__(self):
        self.numbers, self.size, self.requests, self.failures = itertools.count(1), 0, 0, 0

    async def take_snapshot(self, *_):
        return SizedUpdate(next(self.numbers), self.size)

    async def ask(self, request, _run_id):
        self.requests += 1
        await asyncio.sleep(0.05)
        if self.failures:
            self.failures -= 1
            raise LookupError
        is_restoring = isinstance(request, SnapshotCheckpoint)
        return await self.take_snapshot() if is_restoring else request.snapshot.number


@pytest.fixture(scope="module")
def loop():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture
def workers():
    return Workers()


@pytest.fixture
def ask(tmp_path, loop, workers):
    """Asks for an update, with any number of requests at once, and returns their answers."""
    with closing(Database(tmp_path / "qscope.db")) as database:
        run_id = loop.run(database.write(start_run))
        checkpoint_id = loop.run(database.write(save, run_id, 10, b"replay"))
        hub = SimpleNamespace(take_snapshot=workers.take_snapshot, is_training=lambda _: True)
        inspector = Inspector(database, workers, hub)

        async def ask_together(times=1, is_owner=True, stored=False, **view):
            subject = Subject(run_id, checkpoint_id if stored else None, is_owner)
            return await asyncio.gather(*(inspector.answer(subject, GetUpdate(**view)) for _ in range(times)))

        yield lambda **options: loop.run(ask_together(**options))


def test_the_audience_shares_a_snapshot_and_an_answer_while_the_owner_gets_fresh_ones(ask, workers):
    assert ask(times=5, is_owner=False) == [1] * 5
    assert workers.requests == 1
    assert sorted(ask(times=2)) == [2, 3]


def test_a_checkpoint_is_restored_once_for_all_its_views(ask, workers):
    assert ask(times=5, stored=True) + ask(stored=True, offset=1) == [1] * 6
    assert workers.requests == 3  # one restores it, and one computes each view


def test_a_failure_is_not_kept(ask, workers):
    for stored in (True, False):
        workers.failures = 1
        with pytest.raises(LookupError):
            ask(stored=stored, is_owner=False)
        assert len(ask(stored=stored, is_owner=False)) == 1


def test_the_least_recently_used_update_goes_when_they_pass_the_budget(ask, workers):
    workers.size = SNAPSHOT_CACHE_BYTES * 2 // 5
    assert ask() + ask() + ask(number=1) + ask() + ask(number=1) == [1, 2, 1, 3, 1]
    with pytest.raises(ConflictError, match="Update 2 is not kept"):
        ask(number=2)


def test_an_update_larger_than_the_budget_is_kept_until_the_next(ask, workers):
    workers.size = 2 * SNAPSHOT_CACHE_BYTES
    assert ask() + ask(number=1) == [1, 1]
