"""How `pytest --numprocesses` shares out the tests."""

from pathlib import PurePosixPath

from xdist.scheduler import LoadScopeScheduling

# Each of these has a server and trained runs, which every further process would have to make again.
_KEPT_TOGETHER = ("api", "browser", "exchange", "inspection", "watching")
# The longest units of work go first, so that no core idles at the end.
_FIRST = ("browser", "exchange", "inspection", "api", "service", "released", "watching", "learning", "envs")


def _folder(nodeid: str) -> str:
    return PurePosixPath(nodeid.partition("::")[0]).parent.name


def rank(nodeid: str) -> int:
    return (*_FIRST, folder := _folder(nodeid)).index(folder)


class FolderScheduling(LoadScopeScheduling):
    """A process takes a whole module at a time, or a whole folder where its modules share a server."""

    def _split_scope(self, nodeid: str) -> str:
        return _folder(nodeid) if _folder(nodeid) in _KEPT_TOGETHER else nodeid.partition("::")[0]
