import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastro.core.splitting import split

# The pipeline's SQL is held to the same cases.
KNOWN_SPLITS = [
    (100, [1, 1, 1], "largest_remainder", [34, 33, 33]),
    (101, [3, 7], "largest_remainder", [30, 71]),
    (5, [7, 3], "largest_remainder", [4, 1]),
    (5, [0, 7, 3], "largest_remainder", [0, 4, 1]),
    (15, [80, 8, 12], "largest_remainder", [12, 1, 2]),
    (15, [80, 8, 12], "listed_order", [13, 1, 1]),
    (100, [600, 355, 45], "listed_order", [61, 35, 4]),
    (5, [0, 7, 3], "listed_order", [0, 4, 1]),
    (127361, [1] * 6, "remainder_to", [21231] + [21226] * 5),
]


@pytest.mark.parametrize(("cents", "weights", "residual", "parts"), KNOWN_SPLITS)
def test_known_splits(cents, weights, residual, parts):
    assert split(cents, weights, residual) == parts
    assert split(-cents, weights, residual) == [-part for part in parts]


@given(
    st.integers(-(10**13), 10**13),
    st.lists(st.integers(0, 10**6), min_size=1, max_size=8).filter(any),
    st.sampled_from(["largest_remainder", "listed_order", "remainder_to"]),
)
def test_no_cent_is_lost_or_invented(cents, weights, residual):
    assert sum(split(cents, weights, residual)) == cents


@pytest.mark.parametrize("weights", [[], [0, 0], [2, -1]])
def test_weights_that_share_nothing_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        split(1, weights)
