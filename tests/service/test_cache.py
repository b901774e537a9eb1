import asyncio
import itertools

import pytest

from qscope.service.cache import Cache


def test_a_result_is_made_once_until_it_is_old_or_crowded_out():
    async def scenario():
        recent, numbers = Cache(budget=2), itertools.count()

        async def make():
            return await asyncio.sleep(0, next(numbers))

        assert await asyncio.gather(*(recent.get("a", make, max_age=-1) for _ in range(3))) == [0, 0, 0]
        assert await recent.get("a", make, max_age=-1) == 1
        assert [await recent.get(key, make) for key in "bacab"] == [2, 1, 3, 1, 4]

    asyncio.run(scenario())


def test_a_failure_is_not_kept():
    async def scenario():
        recent = Cache(budget=2)

        async def fail():
            raise LookupError

        with pytest.raises(LookupError):
            await recent.get("a", fail)
        assert await recent.get("a", lambda: asyncio.sleep(0, "mended")) == "mended"

    asyncio.run(scenario())
