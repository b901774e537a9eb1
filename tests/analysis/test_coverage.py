"""A quick version of scripts/check_intervals.py."""

import numpy as np
import pytest

from scripts.check_intervals import DISTRIBUTIONS, Design, coverage, no_false_verdict

TRIALS = 200  # of each distribution; one share then has a standard error of about 2 points

DESIGNS = [
    Design("Mean", 1, 5),
    Design("Band", 1, 5),
    Design("Difference", 1, 5, 5),
    Design("Difference", 1, 2, 10),
    Design("Chance to win", 1, 5, 5),
    Design("Chance to win", 3, 2, 2),
    Design("IQM", 1, 5),
    Design("IQM", 2, 3),
    Design("Mean", 2, 2),
    Design("Median", 2, 2),
    Design("Optimality gap", 5, 2),
]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_intervals_hold_the_true_value(design):
    shares = {name: coverage(design, name, TRIALS) for name in DISTRIBUTIONS}
    assert np.mean(list(shares.values())) >= 0.93, shares
    # A few seeds often all land on one hump, and then nothing in them shows the other.
    assert shares.pop("Two humps") >= 0.8
    assert min(shares.values()) >= 0.9, shares


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_variants_that_are_alike_are_seldom_told_apart(distribution):
    assert no_false_verdict(3, distribution, TRIALS) >= 0.94
