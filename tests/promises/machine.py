"""The actions of the state machine. Each calls the real services, and tells the ledger what it meant to do."""

import json
import re
from collections import Counter
from contextlib import closing
from copy import deepcopy
from dataclasses import asdict
from datetime import timedelta

from django.utils import timezone

from annotation.access import COMMAND
from annotation.errors import Refusal
from annotation.models import FlagReply, Lease, Member, PayoutLine
from annotation.queries.dashboard.progress import progress
from annotation.queries.dashboard.reports import latest_report
from annotation.queries.projects.lookup import find_project, real_items
from annotation.queries.releases.lookup import files_of
from annotation.queries.work.guidance import own_replies
from annotation.queries.work.worksheet import worksheet
from annotation.services.accounts import members
from annotation.services.adjudication import rulings
from annotation.services.dashboard.refresh import refresh_for_reader
from annotation.services.diagnosis.start import start_diagnosis
from annotation.services.items import actions, reuse
from annotation.services.jobs.runner import JobCrashed, run_to_end
from annotation.services.llm.panels import start_panel
from annotation.services.paid_crowd import anonymise, consent, exclusion, payouts
from annotation.services.projects import archive, copy, edit
from annotation.services.releases import retract
from annotation.services.training.start import start_training
from annotation.services.work import flags, leases, replies, skips, votes
from tests.llm.runs import evaluate
from tests.llm.stand_in import StandIn, first_that_fits
from tests.promises import checks, oracle, published
from tests.promises.ledger import Ledger, LoggedItem, Step
from tests.promises.simulated_tasks import ANSWERS, LATE_LABEL, OTHER, TASKS, with_gold
from tests.scoring.benchmarks import Benchmark
from tests.studies import with_tasks

PRIVATE = "PRIVATE"
TEXTS = ("007", "1.10", "=1+1", "<b>{{ x }}</b>", " two\n  lines ", "你好 \u2028 مرحبا", "None")
LOCKED_OUT = "not a member|removed"
ACTIONS = {}


def action(weight=1.0, refused=None):
    """`refused` matches the refusals that the action may meet. It returns False if it found nothing to do."""

    def register(method):
        ACTIONS[method.__name__] = (weight, refused)
        return method

    return register


class Machine:
    def __init__(self, random, **keys):
        self.random, self.done = random, Counter()
        self.spec = with_tasks(deepcopy(TASKS), pay={"per_vote": "0.1"}, **keys)
        self.study = Benchmark(self.spec)
        self.project = self.study.project
        self.ledger, self.step = Ledger(self.project), Step()
        self.leases, self.acknowledged, self.frozen, self.released = [], {}, {}, {}
        self.before_late_label, self.unresolved = None, random.choice(["omit", "keep"])
        self.people = [self.study.join(role) for role in ["worker"] * 5 + ["expert"] * 2]
        for kind in self.spec["crowd"].keys() & {"checks", "qualification"}:
            known = [{"task": "single", "id": f"{PRIVATE}-known-{n}", "text": "x"} for n in range(2)]
            self.study.load([row | ANSWERS["single"][0] for row in known], kind=kind)
        self.import_items(each=3)
        self.check()

    @property
    def expert_only(self):
        return self.spec.get("splits", {}).get("expert_only", ())

    def act(self, name):
        self.step = Step()
        try:
            self.done[name] += getattr(self, name)() is not False
        except JobCrashed:
            raise
        except Refusal as refusal:
            if not re.search(ACTIONS[name][1] or "$^", str(refusal), re.IGNORECASE):
                raise
            self.step = Step(sent=self.step.sent)
        self.check()

    def check(self):
        self.project.refresh_from_db()
        self.ledger.write_down(self.step)
        items = checks.items_of(self.project)
        checks.every_seat_is_accounted_for(items)
        checks.stages_never_mix(self.project, items, self.study.progress())
        checks.no_vote_is_lost(self.project, self.acknowledged)
        for row in items:
            item = self.ledger.items[row.task.name, row.key]
            assert row.status == oracle.gold(item, self.expert_only)[0], item
            for round_ in item.standing.values():
                oracle.check_round(item, round_)
        assert {(row.task.name, row.key): row.split for row in items if row.released} == self.released

    def statuses(self):
        """By primary key, since the tasks' items share their ids."""
        return dict(real_items(self.project).values_list("pk", "status"))

    def any_item(self, wanted=lambda item: True):
        kept = [item for item in self.ledger.items.values() if not item.withdrawn]
        return self.random.choice([item for item in kept if wanted(item)] or kept)

    def any_person(self):
        return self.random.choice(self.people)

    def any_member(self):
        return Member.objects.get(pk=self.any_person().member.pk)

    def answer(self, task, key):
        """Most people give an item the same answer."""
        answers = ANSWERS[task]
        usual = answers[0 if "known" in key else int(key.rpartition("-")[2]) % len(answers)]
        return usual if self.random.random() < 0.75 else self.random.choice(answers)

    def take(self, person):
        """The person's next lease, or None. Promise 2 is checked on every worksheet."""
        if not Member.objects.filter(pk=person.member.pk, removed=False, user__isnull=False).exists():
            return None
        if (lease := self.study.next(person)) == "consent_required":
            consent.agree(person.actor, self.project, self.project.version)
            lease = self.study.next(person)
        if not isinstance(lease, Lease):
            return None
        sheet = asdict(worksheet(lease, "en", lambda uid, number: ""))
        del sheet["task"]
        assert PRIVATE not in repr(sheet)
        assert (sheet["suggestion"] is not None) == (lease.stage == "review")
        lease.first_is_other = sheet["content"]["text"] == OTHER
        shown = sheet["content"]["other" if lease.first_is_other else "text"]
        assert lease.item.kind != "real" or shown == self.ledger.items[lease.task.name, lease.item.key].text
        self.leases.append((person, lease))
        return lease

    def any_holder(self):
        """Someone who has work, with their lease."""
        people = self.random.sample(self.people, len(self.people))
        return next(((person, lease) for person in people if (lease := self.take(person))), (None, None))

    def submit(self, person, lease, revision=0):
        answers = self.answer(lease.task.name, lease.item.key)
        self.step.sent.append((lease.task.name, lease.item.key, answers))
        # The person means a candidate, and names the side on which they were shown it.
        seen = {"better": {"a": "b", "b": "a", "tie": "tie"}[answers["better"]]} if lease.first_is_other else answers
        receipt = votes.submit(person.actor, lease.uid, seen, revision, with_next=len(self.acknowledged) % 3 == 0)
        assert not isinstance(receipt.next, Lease) or self.take(person) == receipt.next
        assert self.acknowledged.setdefault((lease.uid, revision), answers) == answers

    def edit(self, *, restart=False, **keys):
        edit.edit_protocol(COMMAND, self.project, json.dumps(self.spec | keys), restart=restart)
        self.spec |= keys

    # What annotators do.

    @action(2)
    def join(self):
        self.people.append(self.study.join(self.random.choice(["worker", "worker", "expert"])))

    @action()
    def ask_for_work(self):
        return any(map(self.take, self.random.sample(self.people, 5)))

    @action(7, refused="seat|expired")
    def vote(self):
        for person in self.random.sample(self.people, 5) * 3:
            if lease := self.take(person):
                self.submit(person, lease)
        return bool(self.step.sent)

    @action(
        2,
        refused=f"{LOCKED_OUT}|no such|already|revision|no longer|be changed|skipped|seat|consent|stopped",
    )
    def vote_late_again_or_revised(self):
        if not self.leases:
            return False
        return self.submit(*self.random.choice(self.leases[-8:]), self.random.randint(0, 1))

    @action()
    def skip(self):
        lease = self.take(person := self.any_person())
        return lease is not None and leases.skip(person.actor, lease.uid)

    @action(0.7, refused="can no longer be undone")
    def skip_and_undo(self):
        """Somebody else may take the seat in between."""
        person, lease = self.any_holder()
        if lease is None:
            return False
        leases.skip(person.actor, lease.uid)
        self.take(self.random.choice([person, self.any_person()]))
        skips.undo_skip(person.actor, lease.uid)
        assert self.take(person) == lease
        return self.submit(person, lease)

    @action(0.4)
    def flag_and_reply(self):
        person, lease = self.any_holder()
        if lease is None or lease.item.kind != "real":
            return False
        flags.flag(person.actor, lease.uid, "Is this a joke?")
        text = f"Reply {len(self.leases)}"
        for _ in range(2):
            replies.reply_to_flag(COMMAND, self.project, lease.task.name, lease.item.key, person.member.uid, text)
        assert own_replies(person.actor, self.project)[0].text == text
        assert FlagReply.objects.get(member__project=self.project, text=text).member == person.member
        return True

    @action(0.3, refused=LOCKED_OUT)
    def withdraw_consent(self):
        return "consent" in self.spec and consent.decline(self.any_person().actor, self.project)

    @action()
    def let_leases_lapse(self):
        self.ask_for_work()
        return bool(Lease.objects.filter(state="open").update(free_at=timezone.now() - timedelta(seconds=1)))

    @action(2, refused=f"{LOCKED_OUT}|may not adjudicate|still voting")
    def look_and_rule(self):
        item = self.any_item(lambda item: oracle.gold(item, self.expert_only)[0] == "disputed")
        actor = self.random.choice([COMMAND, self.people[5].actor])
        rulings.show_case(actor, self.project, item.task, item.key)
        names, given = [question["id"] for question in with_gold(item.task)], self.answer(item.task, item.key)
        answers = {name: answer for name, answer in given.items() if name in names}
        rulings.rule(actor, self.project, item.task, item.key, answers)
        item.rulings.append((answers, "expert" in item.standing and item.standing["expert"].closed))

    # What managers do.

    @action(1.5)
    def import_items(self, each=1):
        rows = []
        for task in TASKS if each > 1 else self.random.sample(list(TASKS), 2):
            for n in range(start := len(self.ledger.of_task(task)), start + each):
                private = {"id": f"{PRIVATE}-{n}", "group": f"{PRIVATE}-{n // 2}", "shop": f"{PRIVATE}-{n % 3}"}
                rows.append({"task": task, **private, "text": TEXTS[n % len(TEXTS)], "other": OTHER})
        self.study.load(rows)
        self.ledger.items |= {(r["task"], r["id"]): LoggedItem(r["task"], r["id"], r["text"]) for r in rows}

    @action(2, refused="already has|other votes|seats|been excluded|final decision")
    def import_votes(self):
        kind, stage = self.random.choice([("votes", "crowd"), ("expert", "expert")])
        item = self.any_item(lambda item: stage not in item.standing or not item.standing[stage].ballots)
        given = [self.answer(item.task, item.key) for _ in range(self.random.randint(1, self.spec[stage]["votes"]))]
        self.step.sent += [(item.task, item.key, answers) for answers in given]
        rows = [{"task": item.task, "item": item.key, "worker": f"{kind}-{n}", **a} for n, a in enumerate(given)]
        self.study.load(rows, kind=kind, as_is=self.random.random() < 0.3)

    @action(0.7, refused="already has|other votes|seats")
    def import_anonymous_votes(self):
        item = self.any_item(lambda item: "crowd" in item.standing and not item.standing["crowd"].closed)
        given = [self.answer(item.task, item.key) for _ in range(self.random.randint(1, 2))]
        self.step.sent += [(item.task, item.key, answers) for answers in given]
        rows, before = [{"task": item.task, "item": item.key, **a} for a in given], self.study.progress()["votes"]
        # The same file again adds nothing.
        for name in [f"votes-{self.random.random()}.jsonl"] * 2:
            self.study.load(rows, name, kind="votes", layout="long", duplicates="add")
            assert self.study.progress()["votes"] == before + len(given)

    @action()
    def import_model_labels_and_form_a_panel(self):
        item = self.any_item()
        for source in ("model-1", "model-2"):
            answers = {name: answer for name, answer in self.answer(item.task, item.key).items() if name != "why"}
            self.study.load([{"task": item.task, "item": item.key, **answers}], kind="model", source=source)
        run_to_end(start_panel(COMMAND, self.project, "panel", ["model-1", "model-2"]))

    @action(1.5, refused="Too few experts|to review|ranks above")
    def send(self):
        item = self.any_item()
        actions.send(COMMAND, self.project, item.task, [item.key], self.random.choice(["crowd", "expert", "review"]))

    @action(0.7)
    def withdraw(self):
        item = self.any_item(lambda item: item.sampled and "expert" in item.standing and item.standing["expert"].closed)
        actions.withdraw(COMMAND, self.project, item.task, [item.key])
        item.withdrawn, self.step.ends = True, (item,)

    @action()
    def redo(self):
        item = self.any_item(lambda item: item.sampled and oracle.gold(item, self.expert_only)[0] == "decided")
        text = self.random.choice(TEXTS) if self.random.random() < 0.2 else None
        corrections, same = text and {item.key: {"text": text}}, self.random.random() < 0.5
        actions.redo(COMMAND, self.project, item.task, [item.key], "unclear", corrections, same_members=same)
        item.corrected |= text not in (None, item.text)
        item.text, item.rulings, self.step.ends = text or item.text, [], (item,)

    @action(0.5, refused="release|decided|no gold")
    def make_an_example(self):
        item = self.any_item(lambda item: oracle.gold(item, self.expert_only)[0] == "decided")
        reuse.reuse(COMMAND, self.project, item.task, [item.key], "example", "It is clear.")
        item.withdrawn, self.step.ends = True, (item,)

    @action(0.4, refused="cannot be removed")
    def restart_a_task(self):
        """Removing a question changes what the stored votes mean. Once a release holds the task, it stays refused."""
        voted = [i.task for i in self.ledger.items.values() if any(r.counting for r in i.standing.values())]
        if not (names := [name for name in ("open", "pairs", "marks") if name in voted]):
            return False
        task, tasks = self.random.choice(names), deepcopy(self.spec["tasks"])
        items = self.ledger.of_task(task)
        if len(tasks[task]["questions"]) == 1:
            extra = {"id": "extra", "type": "text", "required": False}
            self.edit(tasks=tasks | {task: tasks[task] | {"questions": [*tasks[task]["questions"], extra]}})
        del tasks[task]["questions"][1:]
        self.edit(tasks=tasks, restart=True)
        assert not any(
            row["task"] == task for r in self.project.releases.filter(retraction="") for row in self.frozen[r.number]
        )
        self.step.ends = tuple(items)
        for item in items:
            item.rulings = []
            for round_ in item.rounds.values():
                round_.restarted = True
        return True

    @action(0.5, refused="Too few experts|voted|was not sent")
    def send_and_take_back(self):
        item = self.any_item(lambda item: "expert" not in item.standing)
        actions.send(COMMAND, self.project, item.task, [item.key], "expert")
        actions.take_back(COMMAND, self.project, item.task, [item.key])

    @action(0.7, refused="already")
    def exclude(self):
        member = self.random.choice(list(self.project.members.order_by("pk")))
        run_to_end(exclusion.start_exclusion(COMMAND, member))
        self.ledger.excluded.add(member.pk)
        self.step.voids = lambda item, ballot: ballot.member == member.pk

    @action()
    def reinstate(self):
        stopped = list(self.project.members.filter(status__in=["excluded", "suspended"]).order_by("pk"))
        if not stopped:
            return False
        run_to_end(exclusion.start_reinstatement(COMMAND, member := self.random.choice(stopped)))
        self.ledger.excluded.discard(member.pk)
        self.step.returns = member.pk
        return True

    @action(0.5, refused="anonymised")
    def remove_or_let_back_in(self):
        member = (
            self.project.members.filter(removed=True, user__isnull=False).order_by("pk").first() or self.any_member()
        )
        (members.reissue_return_link if member.removed else members.remove_member)(COMMAND, member)

    @action(0.5)
    def stop_for_a_while(self):
        stop, go_on = self.random.choice([(edit.pause, edit.resume), (archive.archive, archive.unarchive)])
        stop(COMMAND, self.project)
        assert self.take(self.any_person()) is None
        go_on(COMMAND, self.project)
        edit.resume(COMMAND, self.project)

    @action(0.7, refused="nothing|no one|nobody")
    def pay(self):
        """Each answered worksheet is paid once, whatever has happened to its vote since."""
        payouts.make_payout(COMMAND, self.project, "direct")
        answered = Lease.objects.filter(uid__in=[uid for uid, _ in self.acknowledged], member__role="worker")
        paid = PayoutLine.objects.filter(payout__project=self.project).values_list("cents", flat=True)
        assert sum(paid) == 10 * answered.count()

    @action(0.3, refused="already|owed|anonymised")
    def anonymise(self):
        anonymise.anonymise(COMMAND, self.any_member())

    @action(0.3)
    def copy_and_delete(self):
        run_to_end(copy.start_copy(COMMAND, self.project, "copy"))
        copied = find_project(COMMAND, "copy")
        assert progress(COMMAND, copied)["votes"] == 0
        archive.delete_project(COMMAND, copied, "copy")

    @action(0.7, refused="cannot fall|cannot be lowered")
    def change_the_number_of_votes(self):
        stage = self.random.choice(["crowd", "expert"])
        self.edit(
            **{stage: self.spec[stage] | {"votes": max(1, self.spec[stage]["votes"] + self.random.choice([-1, 1]))}}
        )

    @action(0.5)
    def change_the_sample(self):
        self.edit(expert=self.spec["expert"] | {"sample": self.random.choice([1, 2, 3])})

    @action(0.3, refused="already been used")
    def edit_and_take_back(self):
        """People may be handed the seats that the edit adds. Once one of them has voted, it stays."""
        spec, before, stage = dict(self.spec), self.statuses(), self.random.choice(["crowd", "expert"])
        self.edit(**{stage: spec[stage] | {"votes": spec[stage]["votes"] + 1}})
        self.check()
        person, lease = self.any_holder()
        if lease and self.random.random() < 0.25:
            self.submit(person, lease)
        edit.take_back_edit(COMMAND, self.project, self.project.version)
        self.spec = spec
        assert not self.step.sent
        assert self.statuses() == before

    @action(0.4)
    def add_a_label(self):
        if self.before_late_label is not None:
            return False
        tasks = deepcopy(self.spec["tasks"])
        tasks["sets"]["questions"][0]["options"].append(LATE_LABEL)
        self.edit(tasks=tasks)
        self.before_late_label = {
            pk for item in self.ledger.of_task("sets") for r in item.rounds.values() for pk in r.ballots
        }
        return True

    @action(0.6)
    def make_a_harmless_edit(self):
        """An edit of wording, early stop, pay or limits moves no figure."""
        before = self.study.report()["figures"]
        self.edit(
            instructions=f"Version {self.project.version}",
            crowd=self.spec["crowd"] | {"early_stop": not self.spec["crowd"]["early_stop"]},
            pay=self.spec["pay"] | {"currency": "USD", "fee": self.random.choice(["0", "0.3"])},
            limits=self.random.choice([{}, {}, {}, {"per_worker": 20}, {"budget": "15"}, {"pilot": 2}]),
        )
        after = self.study.report()
        # New wording adds the breakdown by version.
        assert [figure for figure in before if figure not in after["figures"]] == []
        self.done += published.check_report(after, self.ledger)

    # What researchers do.

    @action(0.5)
    def read_the_report(self):
        """Reading stale figures asks for new ones. Figures that do not say that they are stale must be right."""
        if (stored := latest_report(COMMAND, self.project)).stale:
            refresh_for_reader(self.project)
        else:
            published.check_report(stored.body, self.ledger)
        self.done += published.check_report(self.study.report(), self.ledger)

    @action(0.7, refused="no item|items that the experts have decided")
    def release_export_and_score(self):
        self.unresolved = "keep" if self.unresolved == "omit" else "omit"
        frozen = self.study.release(self.unresolved)
        # The release has drawn splits, and in one that is the experts' alone an early ruling no longer counts.
        self.ledger.write_down(self.step)
        counts = published.check_release(frozen, self.ledger, self.expert_only, keep=self.unresolved == "keep")
        self.done["release of disputed items"] += bool(counts["disputed"])
        self.done += published.check_report(frozen.report, self.ledger)
        assert frozen.report == json.loads(json.dumps(frozen.figures_again()))
        self.frozen[frozen.manifest["number"]] = list(frozen.gold())
        for row in frozen.gold():
            assert self.released.setdefault((row["task"], row["id"]), row["split"]) == row["split"]
        for release in self.project.releases.filter(retraction=""):
            assert list(files_of(release).gold()) == self.frozen[release.number]
        format = self.random.choice(["jsonl", "huggingface"])
        published.check_card(
            published.check_a_perfect_model(self.study, frozen, format, self.late_labels), counts, self.ledger
        )

    @action(0)
    def diagnose_evaluate_and_train(self):
        """They change no item, label, report or later release. The step before this one made a release."""
        release, before = self.study.newest, checks.everything_stored(self.project)
        run_to_end(start_diagnosis(COMMAND, self.project, keep=self.unresolved == "keep"))
        with closing(StandIn()) as stand_in:
            stand_in.answer = lambda call: first_that_fits(call.schema)
            [result] = evaluate(self.study, stand_in)
        assert result["submission"]
        assert run_to_end(start_training(COMMAND, release)).result["submission"]
        assert checks.everything_stored(self.project) == before
        assert self.study.release(self.unresolved).manifest["hash"] == release.hash

    def late_labels(self, row):
        """The label that a model may add at no cost, because nobody who decided the item was offered it."""
        item = self.ledger.items[row["task"], row["id"]]
        round_ = item.standing.get(row.get("tags_source"))
        return {"tags": LATE_LABEL} if round_ and round_.ballots.keys() <= (self.before_late_label or set()) else {}

    @action(0.3)
    def retract(self):
        release = self.project.releases.filter(retraction="").first()
        return release is not None and retract.retract(COMMAND, release, "a mistake")
