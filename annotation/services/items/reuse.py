"""Turn decided items into worked examples, qualification items or hidden checks, with their gold as the answer."""

from collections.abc import Sequence

from django.db import transaction

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.errors import BadInput, Conflict
from annotation.models import Item, Lease, Project, TaskRow
from annotation.protocol.document import Document
from annotation.protocol.gold import answers_to, as_answer, choose_gold
from annotation.protocol.records import ItemRecord
from annotation.protocol.values import Answers
from annotation.protocol.yaml_edit import with_data
from annotation.queries.items.search import reuses_of
from annotation.queries.projects.lookup import find_items
from annotation.queries.records import records
from annotation.services.audit_log import record
from annotation.services.changes.waiting import after_any_change
from annotation.services.items.actions import withdraw
from annotation.services.items.set_aside import set_aside
from annotation.services.locks import lock_for_items, lock_items
from annotation.services.projects.edit import edit_protocol
from annotation.services.texts import typed
from annotation.text import listing, quote

USES = {
    Item.Kind.EXAMPLE.value: "worked example",
    Item.Kind.QUALIFICATION.value: "qualification item",
    Item.Kind.CHECK.value: "hidden check",
}
MOST_EXAMPLES = 12
"""A task's examples come with each of its worksheets."""
_SETTINGS = {Item.Kind.QUALIFICATION.value: "qualification", Item.Kind.CHECK.value: "checks"}


@after_any_change
def reuse(
    actor: Actor, project: Project, task: str | None, keys: Sequence[str], use: str, explanation: str = ""
) -> int:
    """Withdraw the items from gold, and give their copies this use. The protocol gains the test if it lacks it.

    With no `explanation`, each item takes the note of its newest ruling.
    """
    require(actor, Action.MANAGE, project)
    if use not in USES:
        raise BadInput(f"{quote(use)} is not a use ({listing(USES)}).")
    if not keys:
        raise BadInput("Name at least one item.")
    explanation = typed(explanation, "explanation").strip()
    with transaction.atomic():
        lock_for_items(project)
        items = find_items(project, task, keys)
        row = items[0].task
        _switch_on(actor, project, row.name, use)
        lock_items(item.pk for item in items)
        for chunk in chunks(item.pk for item in items):
            found = records(project, chunk)
            for item in Item.objects.filter(pk__in=chunk).order_by("id"):
                _copy(project, item, found[item.pk], use, explanation)
        _check_room(row)
        withdraw(actor, project, row.name, keys, f"It became a {USES[use]}.")
        record(actor, project, "items_reused", task=row.name, items=[item.key for item in items], use=use)
    return len(items)


@after_any_change
def retire(actor: Actor, project: Project, task: str | None, key: str) -> None:
    """Stop using what was made from this item. The item itself stays withdrawn, since its answer has been shown."""
    require(actor, Action.MANAGE, project)
    with transaction.atomic():
        lock_for_items(project)
        [item] = find_items(project, task, [key])
        if set_aside(reuses_of(item)):
            record(actor, project, "item_retired", task=item.task.name, item=key)


def _switch_on(actor: Actor, project: Project, task: str, use: str) -> None:
    if use not in _SETTINGS or getattr(project.protocol.task[task].crowd, _SETTINGS[use]):
        return
    data = Document(project.source).data
    own = data["tasks"][task] if project.protocol.tasks else data
    own.setdefault("crowd", {})[_SETTINGS[use]] = {}
    edit_protocol(actor, project, with_data(project.source, data))


def _copy(project: Project, item: Item, known: ItemRecord, use: str, explanation: str) -> None:
    if item.released:
        raise Conflict(f"The item {quote(item.key)} is in release {item.released}, so its answer cannot be given away.")
    if item.status != Item.Status.DECIDED:
        raise Conflict(f"The item {quote(item.key)} is {item.status}. Only a decided item has an answer to use.")
    if Item.objects.filter(task=item.task_id, kind=use, key=item.key).exists():
        raise Conflict(f"There is already a {USES[use]} with the id {quote(item.key)}.")
    copy = Item.objects.create(
        task_id=item.task_id,
        kind=use,
        key=item.key,
        fields=item.fields,
        position=0,
        key_answers=_key_answers(project, known),
        explanation=explanation or (known.rulings[-1].note if known.rulings else ""),
    )
    if use == Item.Kind.CHECK:
        # Whoever has met the item would know that it is a check when it came again.
        met = set(item.leases.filter(member__isnull=False).values_list("member_id", flat=True))
        bar = {"item": copy, "task_id": item.task_id, "stage": use, "state": Lease.State.SHOWN}
        Lease.objects.bulk_create(Lease(member_id=pk, **bar) for pk in sorted(met))


def _key_answers(project: Project, item: ItemRecord) -> Answers:
    questions, answers = project.protocol.task[item.task].question, {}
    for name, gold in choose_gold(project.protocol, item).answers.items():
        given = [ruling.answer for ruling in item.rulings if ruling.question == name]
        given += [answer for round_ in item.rounds.values() for answer in answers_to(name, round_)]
        answers[name] = as_answer(questions[name], gold, given, item.fields)
    return answers


def _check_room(row: TaskRow) -> None:
    if row.items.filter(kind=Item.Kind.EXAMPLE).exclude(status=Item.Status.WITHDRAWN).count() > MOST_EXAMPLES:
        raise Conflict(f"A task can show at most {MOST_EXAMPLES} worked examples. Stop using one on its item's page.")
