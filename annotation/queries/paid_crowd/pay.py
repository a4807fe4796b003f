"""The pay sheet. Every worksheet that a worker answered counts once, whatever became of the vote."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from statistics import median

from django.db.models import Count, QuerySet, Sum

from annotation.access import Action, Actor, require
from annotation.errors import NotFound
from annotation.formats.spreadsheets import csv_chunks
from annotation.models import Item, Lease, Member, Payout, PayoutLine, Project, Total, Vote
from annotation.protocol import load
from annotation.protocol.paid_crowd import Pay
from annotation.protocol.stages import CROWD
from annotation.queries.paid_crowd.accounts import CENT, ZERO, Account, accounts_of, paid_members, to_cents
from annotation.queries.projects.lookup import task_ids
from annotation.queries.snapshot import snapshot

_PAID_STAGES = (CROWD, Item.Kind.CHECK, Item.Kind.QUALIFICATION)


@dataclass(frozen=True)
class PayLine:
    member: Member
    votes: int
    """On real items, with those that were voided."""
    checks: int
    qualification: int
    skips: int
    seconds: float
    accounts: list[Account]

    @property
    def worksheets(self) -> int:
        return self.votes + self.checks + self.qualification

    @property
    def minutes(self) -> float:
        return self.seconds / 60

    @property
    def base(self) -> Decimal:
        return sum((account.base for account in self.accounts), ZERO)

    @property
    def screen_out(self) -> Decimal:
        return sum((account.screen_out for account in self.accounts), ZERO)

    @property
    def piecework(self) -> Decimal:
        return sum((account.piecework() for account in self.accounts), ZERO)

    @cached_property
    def due(self) -> Decimal:
        return sum((account.due for account in self.accounts), ZERO)

    @property
    def exported(self) -> Decimal:
        return sum((account.exported for account in self.accounts), ZERO)

    @cached_property
    def outstanding(self) -> Decimal:
        return sum((account.owed(kind) or ZERO for account in self.accounts for kind in Payout.Kind), ZERO)

    @property
    def left_out(self) -> Decimal:
        """Due, but kept out of the files by a manager or by the platform's export."""
        return self.due - self.exported - self.outstanding

    @property
    def hourly(self) -> Decimal | None:
        """None without any timed work, and while one of the worker's batches has work and no reward."""
        unrewarded = any(
            one.pay.base and one.row.batch and one.worksheets and not one.earns_base for one in self.accounts
        )
        return (self.due * 3600 / Decimal(self.seconds)).quantize(CENT) if self.seconds > 0 and not unrewarded else None


@dataclass(frozen=True)
class PaySheet:
    pay: Pay
    lines: list[PayLine]

    @property
    def due(self) -> Decimal:
        return sum((line.due for line in self.lines), ZERO)

    @property
    def exported(self) -> Decimal:
        return sum((line.exported for line in self.lines), ZERO)

    @property
    def outstanding(self) -> Decimal:
        return sum((line.outstanding for line in self.lines), ZERO)

    @property
    def left_out(self) -> Decimal:
        return sum((line.left_out for line in self.lines), ZERO)

    @property
    def fee(self) -> Decimal:
        return to_cents(self.due * self.pay.fee)

    @cached_property
    def median_hourly(self) -> Decimal | None:
        rates = [line.hourly for line in self.lines if line.hourly is not None]
        return median(rates).quantize(CENT) if rates else None

    @property
    def below_minimum(self) -> bool:
        rate, least = self.median_hourly, self.pay.min_hourly
        return rate is not None and least is not None and rate < least

    def owed(self, kind: str) -> dict[str, list[tuple[Account, Decimal]]]:
        """What the next file of this kind would hold, for each study."""
        files = defaultdict(list)
        for line in self.lines:
            for account in line.accounts:
                if (amount := account.owed(kind)) is not None:
                    files[account.study_id].append((account, amount))
        return dict(files)


def pay_sheet(actor: Actor, project: Project, only: Sequence[Member] | None = None) -> PaySheet:
    """At the prices of the current protocol, but never below what was exported. Imported names are not on it."""
    require(actor, Action.MANAGE, project)
    workers = paid_members(project)
    workers = workers if only is None else workers.filter(pk__in=[member.pk for member in only])
    # A revision supersedes the vote before it, so each answered lease has just one vote in any other state.
    votes = Total.objects.filter(kind="member", owner__in=workers.values("id"), name__in=_PAID_STAGES)
    paid = votes.exclude(state=Vote.State.SUPERSEDED).values_list("owner", "name")
    skipped = Lease.objects.filter(task__in=task_ids(project), state=Lease.State.SKIPPED)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    seconds: dict[int, float] = defaultdict(float)
    accounts: dict[int, list[Account]] = defaultdict(list)
    with snapshot():
        members = list(workers.defer("place").order_by("id"))
        for pk, stage, count, time in paid.annotate(n=Sum("number"), t=Sum("microseconds")):
            counts[pk][stage] = count
            seconds[pk] += time / 1e6
        skips = Counter(dict(skipped.values_list("member").annotate(n=Count("*"))))
        for account in accounts_of(project, workers):
            accounts[account.row.pk].append(account)

    def line(member: Member) -> PayLine:
        votes, checks, qualification = (counts[member.pk][stage] for stage in _PAID_STAGES)
        return PayLine(member, votes, checks, qualification, skips[member.pk], seconds[member.pk], accounts[member.pk])

    return PaySheet(project.protocol.pay or Pay(), [line(member) for member in members])


def better_offer(actor: Actor, project: Project) -> tuple[int, Pay] | None:
    """An earlier version that promised more than the current one, and under which somebody may have worked."""
    require(actor, Action.MANAGE, project)
    now = project.protocol.pay or Pay()
    for number, source in (
        project.versions.filter(source__contains="pay").order_by("-number").values_list("number", "source")[:20]
    ):
        then = load(source).pay
        if then and (then.per_vote > now.per_vote or then.base > now.base):
            people = project.members.filter(user__isnull=False).values("id")
            if Total.objects.filter(kind="member", owner__in=people, batch=number).exists():
                return number, then
    return None


def payouts_of(actor: Actor, project: Project) -> QuerySet[Payout]:
    """With `workers` and `cents`."""
    require(actor, Action.MANAGE, project)
    return project.payouts.annotate(workers=Count("lines__member", distinct=True), cents=Sum("lines__cents")).order_by(
        "-id"
    )


def find_payout(actor: Actor, project: Project, uid: str) -> Payout:
    payout = payouts_of(actor, project).filter(uid=uid).first()
    if payout is None:
        raise NotFound("There is no such payment file.")
    return payout


def payout_file(actor: Actor, project: Project, uid: str) -> tuple[str, bytes]:
    """Its name and content: the same each time, but for people who have since been anonymised."""
    payout = find_payout(actor, project, uid)
    parts = (project.slug, payout.kind, payout.study_id, f"{payout.created_at:%Y%m%d}", payout.uid[:6])
    name = f"{'-'.join(filter(None, parts))}.csv"
    lines = list(payout.lines.select_related("member", "batch").order_by("id"))
    if payout.kind == Payout.Kind.DIRECT:
        rows = ((line.member.uid, line.member.name, str(line.cents * CENT), payout.currency) for line in lines)
        return name, b"".join(csv_chunks(("member", "name", "amount", "currency"), rows))
    return name, "".join(_for_platform(payout.kind, lines)).encode()


def _for_platform(kind: str, lines: list[PayoutLine]) -> Iterable[str]:
    """As Prolific reads them: no header and no byte order mark. An id holds nothing that needs quoting."""
    cents: Counter[str] = Counter()
    for line in lines:
        if not line.member.platform_id:
            continue
        if kind == Payout.Kind.BONUSES:
            cents[line.member.platform_id] += line.cents
        else:
            yield f"{line.batch.session_id if line.batch and line.by_session else line.member.platform_id}\n"
    yield from (f"{platform_id},{total * CENT}\n" for platform_id, total in cents.items())
