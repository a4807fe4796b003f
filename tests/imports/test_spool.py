"""A file too large for memory is checked and stored exactly as a small one is."""

from contextlib import closing
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.models import Item
from annotation.services.imports import items as storing
from annotation.services.imports import shelf
from annotation.services.imports.spool import Spool, StagedItem, StagedVote
from tests.studies import Study

TASKS = ("a", "b")
ROWS = st.lists(
    st.tuples(st.sampled_from(TASKS), st.sampled_from(["1", "01", "10", "é", "😀", "\uffff"]), st.sampled_from("wxy"))
)


@given(ROWS, st.booleans(), st.sampled_from([0, 1000, 3000, 2**30]))
def test_repeats_and_order_do_not_depend_on_what_fits_in_memory(rows, replace, memory):
    items, votes = {}, {}
    with patch.object(shelf, "MEMORY_BYTES", memory), closing(Spool()) as spool:
        for number, (task, key, worker) in enumerate(rows):
            item = StagedItem(task, key, f"line {number}", "{}", "", "", None, "")
            assert spool.add_item(item, replace=replace) == items.get((task, key))
            if replace:
                items.pop((task, key), None)
            items.setdefault((task, key), item)

            vote, earlier = StagedVote(task, key, worker, f"line {number}", "{}"), votes.get((task, key, worker))
            assert spool.add_vote(vote, replace=replace) == (earlier and earlier.place)
            votes[task, key, worker] = vote if replace else earlier or vote

        assert spool.count() == len(items) + len(votes)
        assert spool.tasks() == sorted({task for task, _, _ in rows})
        assert spool.workers() == list(dict.fromkeys(worker for _, _, worker in rows))
        for task in TASKS:
            assert list(spool.items(task)) == [item for item in items.values() if item.task == task]
            stored = [vote for chunk in spool.votes(task) for its_votes in chunk.values() for vote in its_votes]
            assert stored == sorted((vote for vote in votes.values() if vote.task == task), key=lambda vote: vote.key)


@pytest.mark.django_db
def test_votes_that_bring_their_items_are_stored_whole_from_the_temporary_file(monkeypatch):
    monkeypatch.setattr(shelf, "MEMORY_BYTES", 5000)
    study = Study()
    rows = [
        {"item": f"i{n}", "text": f"text {n}", "worker": f"simulated-{worker}", "label": label}
        for worker, label in enumerate("AAABB")
        for n in range(60)
    ]
    result = study.load(rows, kind="votes")
    assert (result["added"], result["items_added"]) == (300, 60)
    assert [(row["text"], row["label"], row["label_votes"]["B"]) for row in study.release().gold()] == [
        (f"text {n}", "A", 2) for n in range(60)
    ]


@pytest.mark.django_db
@pytest.mark.parametrize("other", ["text", 1e-05])
def test_fields_are_stored_in_one_spelling_whichever_encoder_wrote_them(other):
    fields = {"text": "".join(map(chr, range(1, 256))) + '\u2028😀\\"', "other": other}
    Study().load([{"id": "i0", **fields}])
    assert Item.objects.filter(fields=fields).count() == 1


@pytest.mark.django_db
def test_long_items_are_stored_in_more_steps_and_in_the_files_order(monkeypatch):
    monkeypatch.setattr(storing, "_CHARACTERS_IN_A_STEP", 5000)
    rows = [{"id": f"i{n}", "text": "x" * (6000 if n in (2, 3) else 1)} for n in range(6)]
    with patch.object(storing, "insert_rows", wraps=storing.insert_rows) as insert:
        assert Study().load(rows)["added"] == 6
    assert insert.call_count == 3
    assert list(Item.objects.order_by("id").values_list("key", flat=True)) == [row["id"] for row in rows]
