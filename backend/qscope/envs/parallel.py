"""Emulators in other processes, which play a round's moves while the trainer learns."""

import os
from collections import deque
from contextlib import suppress
from typing import Any

from qscope.child_process import connect_to_parent, start_child
from qscope.envs.game import make_world
from qscope.envs.world import Frame, Picture, World
from qscope.schema.config import RunConfig


class EmulatorLostError(Exception):
    """A process that ran emulators has ended."""


def make_worlds(config: RunConfig) -> list[World]:
    assert isinstance(config.env_processes, int)
    if not config.env_processes:
        return [make_world(config) for _ in range(config.num_envs)]
    # Dealt out in turn, so that every process works on the seats that are waited for first.
    count = config.env_processes
    hosts = [Host(config, range(first, config.num_envs, count)) for first in range(count)]
    return [RemoteWorld(hosts[seat % count], seat) for seat in range(config.num_envs)]


class Host:
    """A child process that answers calls on its worlds, in order. It ends when its input closes."""

    def __init__(self, config: RunConfig, seats: range) -> None:
        self._process, self._pipe = start_child(__name__)
        self._asked: deque[int] = deque()
        self._answered: dict[int, Any] = {}
        self._pipe.send((config, seats))

    def ask(self, seat: int, *call: Any) -> None:
        self._asked.append(seat)
        try:
            self._pipe.send((seat, *call))
        except OSError as error:
            raise EmulatorLostError from error

    def answer(self, seat: int) -> Any:
        try:
            while seat not in self._answered:
                self._answered[self._asked.popleft()] = self._pipe.recv()
        except EOFError as error:
            raise EmulatorLostError from error
        return self._answered.pop(seat)

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


class RemoteWorld(World):
    def __init__(self, host: Host, seat: int) -> None:
        self._host, self._seat = host, seat
        self._is_stepping = False
        for name in ("frame_spec", "actions", "steps_per_second", "max_steps"):
            setattr(self, name, self._call("__getattribute__", name))

    def _call(self, *call: Any) -> Any:
        self._host.ask(self._seat, *call)
        return self._host.answer(self._seat)

    def anticipate(self, action: int) -> None:
        self._host.ask(self._seat, "step", action)
        self._is_stepping = True

    def step(self, action: int) -> tuple[Frame, float, bool, bool, bool]:
        if not self._is_stepping:  # a run resumed in the middle of a round
            self.anticipate(action)
        self._is_stepping = False
        result: tuple[Frame, float, bool, bool, bool] = self._host.answer(self._seat)
        return result

    def reset(self, seed: int) -> Frame:
        frame: Frame = self._call("reset", seed)
        return frame

    def render(self) -> Picture:
        picture: Picture = self._call("render")
        return picture

    def frame_of(self, observation: Any) -> Frame:
        frame: Frame = self._call("frame_of", observation)
        return frame

    def close(self) -> None:
        self._host.close()


def _serve() -> None:
    pipe = connect_to_parent()
    with suppress(EOFError, BrokenPipeError):
        config, seats = pipe.recv()
        worlds = {seat: make_world(config) for seat in seats}
        while True:
            seat, method, *arguments = pipe.recv()
            pipe.send(getattr(worlds[seat], method)(*arguments))
    os._exit(0)  # with nobody reading, there is nothing left to flush


if __name__ == "__main__":
    _serve()
