"""Work in a second thread keeps its order, and a failure on either side ends both."""

import pytest

from annotation.chunks import work_beside_reading


def test_values_are_worked_on_in_order():
    done = []
    work_beside_reading(done.append, range(200))
    assert done == list(range(200))


@pytest.mark.parametrize(("values", "unread"), [([1, 0, 2, 3, 4], [3, 4]), ([1, 0], [])])
def test_a_failure_in_the_work_stops_the_reading(values, unread):
    done, reading = [], iter(values)
    with pytest.raises(ZeroDivisionError):
        work_beside_reading(lambda value: done.append(1 / value), reading)
    assert (done, list(reading)) == ([1], unread)


def test_a_failure_in_the_reading_waits_for_the_work_under_way():
    done = []
    with pytest.raises(ZeroDivisionError):
        work_beside_reading(done.append, (1 / value for value in [1, 2, 0, 4]))
    assert done == [1, 0.5]
