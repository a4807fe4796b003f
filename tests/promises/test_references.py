"""No item, round or vote can point at a row that is gone. On PostgreSQL, triggers see to that (migration 0013)."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection, transaction

from annotation.models import Item, Lease, Member, Round, TaskRow, Vote
from annotation.services.bulk import insert_rows
from tests.programs import until
from tests.studies import Study

REFERENCES = [
    (model, field.name) for model in (Item, Round, Vote) for field in model._meta.concrete_fields if field.is_relation
]
each_reference = pytest.mark.parametrize(
    ("model", "name"), REFERENCES, ids=[f"{m.__name__}.{n}" for m, n in REFERENCES]
)
GONE = 10**9


def voted():
    study = Study(items=1)
    study.vote(study.join())
    return study


def refused(write):
    def write_and_check():
        write()
        connection.check_constraints()

    with pytest.raises(IntegrityError) as refusal, transaction.atomic():
        write_and_check()
    return refusal.value


def spare_copy(model):
    """An unsaved row that breaks no other constraint."""
    row = model.objects.get()
    row.pk, row.key, row.state, row.revision = None, "another", "cancelled", 7
    return row


@pytest.mark.django_db
@each_reference
def test_a_new_row_must_name_a_row_that_exists(model, name):
    voted()
    good, bad = spare_copy(model), spare_copy(model)
    bad.key, bad.revision = "a third", 8
    setattr(bad, f"{name}_id", GONE)
    refused(lambda: model.objects.bulk_create([good, bad]))
    assert model.objects.count() == 1
    model.objects.bulk_create([good])
    connection.check_constraints()


@pytest.mark.django_db
@each_reference
def test_a_row_cannot_be_moved_to_one_that_does_not_exist(model, name):
    voted()
    refused(lambda: model.objects.update(**{f"{name}_id": GONE}))


@pytest.mark.django_db
@each_reference
def test_a_row_that_is_named_cannot_be_deleted(model, name):
    study, parent = voted(), model._meta.get_field(name).related_model
    # A new parent, so that nothing else names it.
    if parent in (Item, Round):
        spare = spare_copy(parent)
    else:
        spare = {
            TaskRow: lambda: TaskRow(project=study.project, name="spare"),
            Member: lambda: Member(project=study.project, role="worker"),
            Lease: lambda: Lease(item=Item.objects.get(), task=TaskRow.objects.get(), state="lost"),
        }[parent]()
    child = model.objects.get()
    spare.save()
    rows = model.objects.filter(pk=child.pk)
    rows.update(**{name: spare})
    refused(lambda: parent.objects.filter(pk=spare.pk)._raw_delete("default"))
    rows.update(**{name: getattr(child, name)})
    assert parent.objects.filter(pk=spare.pk)._raw_delete("default") == 1
    connection.check_constraints()


@pytest.mark.django_db
def test_one_vote_too_many_among_many_refuses_them_all():
    study = Study(items=3)
    members = [study.join().member.pk for _ in range(6)]
    columns = ("item_id", "round_id", "member_id", "seat", "answers", "stage", "protocol_version", "created_at")
    rows = [
        (round_.item_id, round_.pk, member, seat, "{}", "crowd", 1, "2026-01-01 00:00:00")
        for round_, count in zip(Round.objects.order_by("id"), (5, 6, 5), strict=True)
        for seat, member in enumerate(members[:count], 1)
    ]
    assert "more live votes than its seats" in str(refused(lambda: insert_rows(Vote, columns, rows)))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("first", ["insert", "delete"])
def test_of_a_racing_insert_and_delete_the_later_is_refused(first):
    study = voted()
    member, vote = Member.objects.create(project=study.project, role="worker"), spare_copy(Vote)
    vote.member = member
    writes = {"insert": vote.save, "delete": lambda: Member.objects.filter(pk=member.pk)._raw_delete("default")}

    def race():
        try:
            writes["delete" if first == "insert" else "insert"]()
        finally:
            connection.close()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            writes[first]()
            later = pool.submit(race)
            if connection.vendor == "postgresql":
                until(is_waiting, 20, "the other write's wait")
        assert isinstance(later.exception(), IntegrityError)
    assert Member.objects.filter(pk=member.pk).exists() == Vote.objects.filter(member=member.pk).exists()
