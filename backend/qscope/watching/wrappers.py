"""The wrappers that let qscope see a user's environment. They pass everything on exactly as it is."""

import time
from copy import deepcopy
from math import inf
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorWrapper

from qscope.envs.rng_state import state_of
from qscope.formats.conversion.environment import layers_of
from qscope.watching.episodes import Start
from qscope.watching.tracker import Tracker


class Transparent:
    """Users reach for their own attributes on an environment, and copy it to plan ahead."""

    env: Any
    tracker: Tracker
    _is_built = False

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "env"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_built and name not in vars(self):
            setattr(self.env, name, value)
        else:
            object.__setattr__(self, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return deepcopy(self.env, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return _same, (self.env,)

    @property
    def spec(self) -> Any:
        return self.env.spec


def _same(env: object) -> object:
    return env


class RecordedEnv(Transparent, gym.Wrapper[Any, Any, Any, Any]):  # type: ignore[override]
    """Records episodes. It goes around a plain environment, or around each copy inside a vector."""

    def __init__(self, env: Any, tracker: Tracker, env_index: int, counts_whole_games: bool) -> None:
        super().__init__(env)
        self.tracker, self._recorder = tracker, tracker.recorders[env_index]
        self._core = env.unwrapped
        kinds = {type(layer).__name__ for layer in layers_of(env)}
        self._resets_itself = "Autoreset" in kinds
        # Atari's usual wrappers end an episode with each life, and clip rewards. These know the real score.
        self._counts_whole_games = counts_whole_games and bool(kinds & {"Monitor", "RecordEpisodeStatistics"})
        self._next_start: Start | None = None
        self._recorder.begin(None, _start_so_far(env))
        self._is_built = True

    def _start(self, seed: object = None, options: object = None, **others: object) -> Start | None:
        if options or others:
            return None
        if seed is not None:
            return (seed, None) if isinstance(seed, int) and 0 <= seed < 2**63 else None
        # Asking for the generator seeds one that has no seed yet, just as the reset would.
        return (0, state) if (state := state_of(self._core.np_random)) else None

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        recorder, start = self._recorder, None
        if is_new := self.tracker.is_on and (recorder.is_over or not self._counts_whole_games):
            try:
                recorder.end(in_step=False)
                start = None if args else self._start(**kwargs)
            except Exception as error:
                self.tracker.give_up(error)
        result = self.env.reset(*args, **kwargs)
        if is_new:
            recorder.begin(result[0] if isinstance(result, tuple) else None, start)
        return result

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Any:
        # Unpacking arguments, even none, makes a call much slower.
        result = self.env.step(action, *args, **kwargs) if args or kwargs else self.env.step(action)
        if self.tracker.is_on:
            recorder = self._recorder
            try:
                observation, reward, terminated, truncated, info = result
                if recorder.is_over:
                    recorder.begin(observation, self._next_start)
                    if self._resets_itself:
                        return result
                recorder.add(action, reward, observation)
                if terminated or truncated:
                    self._end(info)
            except Exception as error:
                self.tracker.give_up(error)
        return result

    def _end(self, info: dict[str, Any]) -> None:
        if self._counts_whole_games:
            if "episode" not in info:
                return
            self._recorder.score = float(info["episode"]["r"])
        self._recorder.end()
        if self._resets_itself:
            self._next_start = self._start()


def _start_so_far(env: Any) -> Start | None:
    """Of an environment that was reset just before it was watched, as Stable-Baselines3's is."""
    steps = [layer._elapsed_steps for layer in layers_of(env) if isinstance(layer, gym.wrappers.TimeLimit)]
    seed = getattr(env.unwrapped, "_np_random_seed", None)
    return (
        (0, state_of(np.random.default_rng(seed)))
        if steps == [0] and seed is not None and seed >= 0
        else None
    )


class WatchedEnv(RecordedEnv):
    def reset(self, *args: Any, **kwargs: Any) -> Any:
        result = super().reset(*args, **kwargs)
        self.tracker.observations = self._recorder.observation
        return result

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Any:
        tracker = self.tracker
        tracker.before_step()
        result = super().step(action, *args, **kwargs)
        if tracker.is_on:
            tracker.after_step(action, *result[:4])
        return result


def record_from_outside(tracker: Tracker, actions: Any, rewards: Any, *ends: Any, resets_next: bool) -> None:
    """For a vector whose copies are out of reach. How their episodes began is then not known."""
    if tracker.is_on:
        try:
            for recorder, action, reward, *ended in zip(
                tracker.recorders, actions, rewards, *ends, strict=True
            ):
                if recorder.is_over:
                    recorder.begin(None, None)
                    continue
                recorder.add(action, reward, None)
                if any(ended):
                    recorder.end()
                    if not resets_next:
                        recorder.begin(None, None)
        except Exception as error:
            tracker.give_up(error)


class WatchedVectorEnv(Transparent, VectorWrapper):  # type: ignore[override]
    def __init__(self, env: Any, tracker: Tracker, has_copies: bool) -> None:
        super().__init__(env)
        self.tracker, self._has_copies = tracker, has_copies
        # In Gymnasium 1.3, the metadata is shared with every other vector of the same environment.
        mode = getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode", "NextStep"))
        self._resets_next = AutoresetMode(mode) is AutoresetMode.NEXT_STEP
        self._is_built = True

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        tracker, mask = self.tracker, (kwargs.get("options") or {}).get("reset_mask")
        result = self.env.reset(*args, **kwargs)
        tracker.observations = result[0]
        for index, recorder in enumerate(tracker.recorders if tracker.is_on and not self._has_copies else ()):
            if mask is None or mask[index]:
                recorder.end(in_step=False)
                recorder.begin(None, None)
        return result

    def step(self, actions: Any) -> Any:
        tracker = self.tracker
        outbox, due = tracker.outbox, tracker.streamer.due
        if outbox.step < tracker.due and (due == inf or time.monotonic() < due) and self._has_copies:
            # Most steps need only be counted, and two calls would double what that costs.
            result = self.env.step(actions)
            tracker.observations = result[0]
            outbox.step += tracker.count
            return result
        tracker.before_step()
        result = observations, rewards, terminated, truncated, _ = self.env.step(actions)
        if not self._has_copies:
            record_from_outside(
                tracker, actions, rewards, terminated, truncated, resets_next=self._resets_next
            )
        tracker.after_step(actions, observations, rewards, terminated, truncated)
        return result
