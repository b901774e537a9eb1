import threading

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qscope.config.run import RunConfig
from qscope.envs.base import ObservationSpec
from qscope.envs.runner import Outcome
from qscope.learning import td
from qscope.learning.replay import buffer as memory_module
from qscope.learning.replay import ring as ring_module
from qscope.learning.replay.buffer import BufferLayout, ReplayBuffer
from qscope.learning.replay.ring import Ring
from qscope.learning.training import Training
from tests.learning.helpers import advance, config_of, quickly, trained

CPU = torch.device("cpu")


def new_memory(capacity=100, stack=1, **settings):
    replay = {"kind": "uniform", "capacity": capacity}
    config = RunConfig(env="", replay=replay, observation={"kind": "state", "frame_stack": stack}, **settings)
    return ReplayBuffer(config, ObservationSpec((1,), np.float32), 2, CPU)


def outcome(frame, reward=0.0, *, terminal=False, done=False):
    return Outcome(np.float32([frame]), reward, terminal, done, reward)


def everything(replay_buffer):
    return replay_buffer.gather(
        torch.tensor(list(replay_buffer.live()), dtype=torch.int64) % replay_buffer.transitions.size
    )


def rows(replay_buffer):
    if not replay_buffer.live():
        return []
    batch = everything(replay_buffer)
    columns = [part.reshape(len(part), -1).tolist() for part in batch[:5]]
    return [(s, a, r, d, s2) for s, (a,), (r,), (d,), s2 in zip(*columns, strict=True)]


@pytest.mark.parametrize(("terminates", "target"), [(False, 1 + 0.9 * 5), (True, 1)])
def test_a_time_limit_bootstraps_from_the_true_last_observation(terminates, target):
    kwargs = {"length": 5, "terminates": terminates}
    batch = everything(trained(env="Counter-v0", env_kwargs=kwargs, gamma=0.9, total_steps=6).replay_buffer)
    # With Q(s) = s, the last observation is worth 5, and the next episode's first is worth 0.
    targets = td.td_target(batch, batch.next_states[:, 0, 0])
    assert targets[4].item() == pytest.approx(target)


def test_our_own_time_limit_bootstraps_too():
    training = trained(env="Counter-v0", max_episode_steps=2, gamma=0.5, total_steps=3)
    assert [(s, d, s2) for s, _, _, d, s2 in rows(training.replay_buffer)] == [
        ([0], 0.5, [1]),
        ([1], 0.5, [2]),
        ([0], 0.5, [1]),
    ]


@pytest.mark.parametrize("num_envs", [1, 2])
def test_a_reset_is_not_a_transition(num_envs):
    stored = rows(trained(env="Counter-v0", total_steps=6, num_envs=num_envs).replay_buffer)
    assert sorted((s[0], s2[0]) for s, _, _, _, s2 in stored) == sorted([(0, 1), (1, 2), (2, 3)] * 2)


def test_no_stack_mixes_two_episodes():
    replay_buffer = new_memory(stack=3)
    replay_buffer.begin_episode(0, np.float32([1]))
    replay_buffer.add(0, 0, outcome(2, done=True))
    replay_buffer.begin_episode(0, np.float32([101]))
    replay_buffer.add(0, 0, outcome(102))
    assert [(s, s2) for s, _, _, _, s2 in rows(replay_buffer)] == [
        ([1, 1, 1], [1, 1, 2]),
        ([101, 101, 101], [101, 101, 102]),
    ]


def test_a_sampled_stack_is_what_the_actor_saw():
    training = Training(config_of(observation={"frame_stack": 4}, num_envs=3, total_steps=150))
    training.begin()
    seen = [training.runners[0].state]
    seen += [training.runners[training.env_index].state for _ in training.run()]
    np.testing.assert_array_equal(everything(training.replay_buffer).states, seen[:-1])


def test_an_n_step_window_never_crosses_the_write_pointer():
    replay_buffer = new_memory(capacity=8, n_step=3, gamma=1)
    replay_buffer.begin_episode(0, np.float32([0]))
    for step in range(1, 12):
        replay_buffer.add(0, 0, outcome(step, reward=step))
    assert rows(replay_buffer) == [([s], 0, (s + 1) + (s + 2) + (s + 3), 1, [s + 3]) for s in range(1, 9)]


def test_a_shortened_n_step_return_discounts_by_its_own_length():
    replay_buffer = new_memory(n_step=3, gamma=0.5)
    replay_buffer.begin_episode(0, np.float32([0]))
    replay_buffer.add(0, 0, outcome(1, reward=1))
    replay_buffer.add(0, 0, outcome(2, reward=1, done=True))
    batch = everything(replay_buffer)
    assert td.td_target(batch, torch.tensor(8.0))[0].item() == 1 + 0.5 + 0.25 * 8


def naive_transitions(steps, stack, n_step, gamma):
    """Each step is (seat, action, reward, terminal, over, the episode's frames up to the next one)."""
    finished = []
    for index, (env_index, action, _, _, _, frames) in enumerate(steps):
        window = [
            (later, step) for later, step in enumerate(steps) if later >= index and step[0] == env_index
        ][:n_step]
        ends = [position for position, (_, step) in enumerate(window) if step[3] or step[4]]
        if ends or len(window) == n_step:
            window = window[: ends[0] + 1] if ends else window
            stored_at, last = window[-1]
            total = sum(gamma**position * step[2] for position, (_, step) in enumerate(window))
            state, next_state = (([seen[0]] * stack + seen)[-stack:] for seen in (frames[:-1], last[5]))
            discount = 0 if last[3] else gamma ** len(window)
            finished.append((stored_at, index, (state, action, total, discount, next_state)))
    return [row for _, _, row in sorted(finished)]


@quickly
@given(
    st.integers(0, 2**32),
    st.integers(1, 40),
    st.integers(1, 4),
    st.integers(1, 4),
    st.integers(1, 3),
    st.sampled_from([0.02, 0.3, 1.0]),
    st.booleans(),
)
def test_memory_agrees_with_a_naive_twin(seed, capacity, stack, n_step, num_envs, ending, large_frames):
    with pytest.MonkeyPatch.context() as patch:  # small enough that the rings wrap many times
        patch.setattr(ring_module, "_MOST_CHUNK_ROWS", 2)
        patch.setattr(memory_module, "_CHEAP_BYTES", 0 if large_frames else 10**6)
        replay_buffer = new_memory(capacity, stack, n_step=n_step, num_envs=num_envs, gamma=0.5)
    rng, steps = np.random.default_rng(seed), []
    episodes = [[-1 - env_index] for env_index in range(num_envs)]
    for env_index, frames in enumerate(episodes):
        replay_buffer.begin_episode(env_index, np.float32(frames))
    for step in range(150):
        env_index, action, reward = step % num_envs, int(rng.integers(5)), float(rng.integers(-2, 3))
        terminal, done = rng.random() < 0.1, rng.random() < ending
        episodes[env_index] = [*episodes[env_index], step]
        steps.append((env_index, action, reward, terminal, done, episodes[env_index]))
        replay_buffer.add(env_index, action, outcome(step, reward, terminal=terminal, done=done))
        if done:
            episodes[env_index] = [1000 + step]
            replay_buffer.begin_episode(env_index, np.float32(episodes[env_index]))
    stored, expected = rows(replay_buffer), naive_transitions(steps, stack, n_step, 0.5)[-capacity:]
    assert stored == expected[-len(stored) :]
    assert len(stored) == len(expected) or (large_frames and len(stored) >= capacity // 2)


def test_a_million_atari_steps_fit_in_seven_and_a_half_gigabytes():
    config = config_of({"env": "ALE/Pong-v5", "preset": "dqn-2015"})
    assert BufferLayout(config, ObservationSpec((84, 84), np.uint8)).bytes < 7.5e9


def test_a_ring_waits_for_a_lent_chunk_before_writing_over_it(monkeypatch):
    monkeypatch.setattr(ring_module, "_MOST_CHUNK_ROWS", 4)
    ring = Ring(4, np.dtype(np.int64), CPU)
    for number in range(10):
        ring.append(number)
    chunks = ring.lend(oldest=6)
    writer = threading.Thread(target=lambda: [ring.append(number) for number in range(10, 30)])
    writer.start()
    writer.join(0.1)
    assert ring.count == 16
    assert [(chunk.first, chunk.rows.tolist()) for chunk in chunks] == [(4, [4, 5, 6, 7]), (8, [8, 9])]
    for chunk in chunks:
        chunk.returned.set()
    writer.join()
    assert ring.count == 30


def test_a_mirror_on_another_device_follows_the_ring(monkeypatch):
    monkeypatch.setattr(ring_module, "_MOST_CHUNK_ROWS", 4)
    ring = Ring(4, np.dtype(np.int64), CPU)
    ring.tensor = ring.tensor.clone()
    for burst in (3, 8, 5, 40, 0):
        for _ in range(burst):
            ring.append(ring.count + 1)
        ring.mirror()
        assert ring.tensor.view(torch.int64).flatten().tolist() == ring.rows.tolist()


def test_without_replay_a_batch_is_the_newest_transitions_in_order():
    base = {"env": "Counter-v0", "env_kwargs": {"length": 99}, "preset": "plain", "device": "cpu"}
    training = Training(
        config_of(base, replay={"kind": "none"}, batch_size=3, learning_starts=0, train_every=1)
    )
    advance(training, 10)
    assert training.updates == 8
    assert training.replay_buffer.gather(training.sampler.draw()[0]).states.flatten().tolist() == [7, 8, 9]


@pytest.mark.parametrize(("final", "lengths"), [(1, [4, 4, 3, 3, 2, 2, 1, 1]), (9, [4] * 5)])
def test_n_falls_to_its_final_value_and_never_rises(final, lengths):
    replay_buffer = new_memory(n_step=4, final_n_step=final, n_step_decay_steps=4, gamma=0.5)
    replay_buffer.begin_episode(0, np.float32([0]))
    for step in range(1, 9):
        replay_buffer.add(0, 0, outcome(step, reward=1.0))
    expected = [([s], 0, 2 - 2 * 0.5**n, 0.5**n, [s + n]) for s, n in enumerate(lengths)]
    assert rows(replay_buffer) == expected
