"""The quick writer spells rows as the usual one does, since a release's hash covers those bytes."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from annotation.formats.release import layout
from tests.studies import Study

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.text(), values, max_size=2),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(st.text(), VALUES, max_size=3), max_size=3))
@example(
    [{"a,\n": ",\n\0\u2028\x85\x7f", "spans": [{"start": 0}, {}], "none": [], "big": 2**70, "labels": ("a", "b")}] * 2
)
def test_rows_without_floats_get_the_bytes_of_any_other_row(rows):
    assert layout.json_lines(rows, with_floats=False) == b"".join(map(layout.json_line, rows))
    assert len(layout.json_lines(rows, with_floats=False).decode().splitlines()) == len(rows)


@pytest.mark.django_db
@pytest.mark.parametrize(("value", "spelled"), [(1e-07, b"1e-07"), ([{"at": 1e16}], b'[{"at": 1e+16}]')])
def test_a_float_anywhere_in_an_item_keeps_its_spelling(value, spelled):
    study = Study(slices=["size"], crowd={"votes": 1})
    study.load([{"id": "i0", "text": "x", "size": value}])
    study.load_votes({"i0": "A"})
    frozen = study.release()
    for path in (layout.ITEMS, layout.gold_path(*frozen.parts()[0])):
        with frozen.open(path) as file:
            assert b'"size": ' + spelled in file.read()
