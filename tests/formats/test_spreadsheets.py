import csv
import io

import pytest

from annotation.formats.spreadsheets import csv_chunks


def read(header, rows):
    data = b"".join(csv_chunks(header, rows))
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\t1", "\r=1", "\uff1d1", "-1\n=2"])
def test_a_formula_stays_text_in_header_and_cell(text):
    assert read([text], [[text]]) == [[f"'{text}"], [f"'{text}"]]


def test_numbers_and_other_values_stay_as_they_are():
    row = [-0.25, -3, "-1.10", "+7", "007", None, 'a,"b"\n中', ["x"]]
    assert read(["h"], [row])[1] == ["-0.25", "-3", "-1.10", "+7", "007", "", 'a,"b"\n中', '["x"]']


def test_a_long_table_streams_and_loses_no_row():
    rows = [[str(number), "é" * 50] for number in range(5000)]
    assert len(list(csv_chunks(["a", "b"], rows))) > 2
    assert read(["a", "b"], iter(rows))[1:] == rows
