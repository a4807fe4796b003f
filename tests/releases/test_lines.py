"""The quick writer of votes spells them as the usual one does, since a release's hash covers those bytes."""

from hypothesis import example, given
from hypothesis import strategies as st

from annotation.formats.release import layout

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.text(), values, max_size=2),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(st.text(), VALUES, max_size=3), max_size=3))
@example(
    [{"a,\n": ",\n\0\u2028\x85\x7f", "spans": [{"start": 0}, {}], "none": [], "big": 2**70, "labels": ("a", "b")}] * 2
)
def test_votes_get_the_bytes_of_any_other_row(rows):
    assert layout.json_lines(rows, with_floats=False) == b"".join(map(layout.json_line, rows))
    assert len(layout.json_lines(rows, with_floats=False).decode().splitlines()) == len(rows)
