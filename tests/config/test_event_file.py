import math

from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from qscope.formats.tensorboard import first_event, scalar_event


def test_tensorboard_reads_back_what_is_at_the_edges(tmp_path):
    scalars = [(0, "a", 0.0), (127, "δ" * 100, -1.5), (128, "b/c", 1e300), (10**10, "d", 2.0)]
    path = tmp_path / "events.out.tfevents.test"
    path.write_bytes(first_event(1.25) + b"".join(scalar_event(2.5, *scalar) for scalar in scalars))

    first, *events = LegacyEventFileLoader(str(path)).Load()
    assert (first.wall_time, first.file_version) == (1.25, "brain.Event:2")
    scalars[2] = (128, "b/c", math.inf)  # beyond float32
    assert [
        (each.step, each.summary.value[0].tag, each.summary.value[0].simple_value) for each in events
    ] == scalars
