import asyncio
import json
from contextlib import closing

from qscope.protocol.stream import StatusMessage
from qscope.protocol.workers.events import Frame
from qscope.service.streaming.viewer import Backlog, EncodedProgress, StreamParams, Viewer
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.events import StoredProgress
from tests.support.records import start_run, train


def test_a_viewer_that_stops_reading_keeps_one_frame_and_loses_no_progress(database_url):
    async def scenario(database):
        run_id = await database.write(start_run)
        viewer = Viewer(StreamParams(run_id, is_owner=True, after=0), Backlog(database, run_id))
        database.listen(
            lambda event: isinstance(event, StoredProgress) and viewer.offer_batch(EncodedProgress(event))
        )
        run = await database.read(runs.get, run_id)
        messages = viewer.messages(
            StatusMessage(status="running", step=0, run=run, speed=None, playback_error=None)
        )
        await anext(messages)
        for step in range(100, 10_001, 100):
            await database.write(train, run_id, step)
            viewer.offer_frame(Frame("", b"%d" % step))

        frames, episodes, points = [], [], []
        while points[-1:] != [10_000]:
            if isinstance(message := await anext(messages), bytes):
                frames.append(message)
            else:
                *ended, metrics = map(json.loads, message)
                episodes += [episode["step"] for episode in ended]
                points += metrics["series"]["loss"]["step"]
        assert frames == [b"10000"]
        assert episodes == points == list(range(10, 10_001, 10))

    with closing(Database(database_url)) as database:
        asyncio.run(scenario(database))


def test_a_viewer_that_is_behind_still_hears_of_an_outage_and_then_catches_up(postgres):
    async def scenario(database):
        run_id = await database.write(start_run)
        await database.write(train, run_id, 10)
        run = await database.read(runs.get, run_id)
        status = StatusMessage(status="paused", step=10, run=run, speed=None, playback_error=None)
        viewer = Viewer(StreamParams(run_id, is_owner=True, after=0), Backlog(database, run_id))
        messages = viewer.messages(status)
        await anext(messages)
        postgres.crash()
        try:
            viewer.offer_status(status)
            assert json.loads(await anext(messages))["status"] == "paused"
        finally:
            postgres.start()
        assert json.loads((await anext(messages))[0])["type"] == "episode"

    with closing(Database(postgres.new_database())) as database:
        asyncio.run(scenario(database))


def test_viewers_that_are_behind_share_one_reading_until_the_run_rewinds(tmp_path):
    async def scenario(database):
        run_id = await database.write(start_run)
        await database.write(train, run_id, 100)
        backlog = Backlog(database, run_id)
        first, *others = await asyncio.gather(*(backlog.read(50) for _ in range(5)))
        assert first.progress.step == 100
        assert all(other is first for other in others)
        assert await backlog.read(100) is None
        await database.write(train, run_id, 200)
        assert (await backlog.read(100)).progress.step == 200
        backlog.forget()
        assert (await backlog.read(50)).progress.step == 200

    with closing(Database(f"sqlite:///{tmp_path}/qscope.db")) as database:
        asyncio.run(scenario(database))
