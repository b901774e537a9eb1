import pytest
from hypothesis import given
from hypothesis import strategies as st

from qscope.protocol.workers.events import Log
from qscope.workers.output import MAX_LINES, LineLimit, OutputParser
from tests.learning.helpers import quickly


def lines_of(*pieces):
    parser = OutputParser()
    return [
        (each.run_id, line.text) for piece in pieces for each in parser.feed(piece) for line in each.lines
    ]


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        (b"\x1b[2J\x1b[1;31mred\x1b[0m", "red"),
        (b"\x1b]0;a new title\x07text", "text"),
        (b"10%\r50%\r100%\r", "100%"),
        (b"\tcaf\xc3\xa9 \xff\x07\0", "\tcafé \ufffd"),
        (b"x" * 10**5, "x" * 2000),
    ],
    ids=["colours", "title", "progress bar", "bytes", "long"],
)
def test_only_text_is_kept(printed, kept):
    assert lines_of(printed, b"\n") == [(None, kept)]


@quickly
@given(st.integers(0, 70))
def test_lines_go_to_the_run_whose_turn_it_was_wherever_a_read_ends(cut):
    stream = b'\n\0task [1, 7]\ncaf\xc3\xa9\nunfinished\n\0task ["game", 8]\nother\n'
    assert lines_of(stream[:cut], stream[cut:]) == [(7, "café"), (7, "unfinished"), (8, "other")]


def test_one_runs_flood_is_cut_and_leaves_another_its_lines():
    lines = lines_of(b"\0task [1, 7]\n" + b"again\n" * 1000 + b"\0task [2, 8]\nquiet\n")
    assert lines[299:] == [(7, "again"), (7, "Output past 300 lines a minute is left out."), (8, "quiet")]


def test_a_log_ends_with_one_note_of_what_is_left_out():
    limit, line = LineLimit(), Log("info", "again")
    kept = [each for _ in range(MAX_LINES) for each in limit.admit([line] * 4)]
    assert kept == [line] * MAX_LINES + [Log("warning", "Output past 1,000 lines is left out.")]
