"""The hand-written SQL that runs when a member votes or asks for their next item.

These two requests are most of a study's load, and on them the ORM spends several times longer building a query than
the database spends running it. Use the ORM everywhere else, except for bulk work that it cannot express.
"""

from annotation.models.accounts import Member, Secret, User
from annotation.models.items import Item
from annotation.models.projects import Project, TaskRow
from annotation.models.rounds import Lease, Round
from annotation.models.sql import Statement


def _unseen(item_id: str) -> str:
    """The condition that a member, its one parameter, has not seen the item. `seats.unseen` is the same for the ORM.

    A scalar subquery probes one index entry per row. NOT EXISTS would read the member's whole history.
    """
    return f"""(SELECT 1 FROM annotation_lease bar
    WHERE bar.item_id = {item_id} AND bar.member_id = %s AND NOT (bar.state = 'lost') LIMIT 1) IS NULL"""


_LIVE = "v.state LIKE 'live'"
"""Spelled so that the index of live votes' seats does not match. Until PostgreSQL has analysed a study's first votes it
takes that index for empty, and would read all of it."""

# Who is asking, and about which project

SECRET_WITH_USER = Statement(
    "SELECT {s}, {u} FROM annotation_secret s JOIN annotation_user u ON u.id = s.user_id WHERE s.digest = %s",
    s=Secret,
    u=User,
)
SESSION_BY_KEY = Statement("SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s")
USER_BY_ID = Statement("SELECT {u} FROM annotation_user u WHERE id = %s", u=User)
PROJECT_WITH_MEMBER = Statement(
    """SELECT {p}, {m} FROM annotation_project p
    LEFT JOIN annotation_member m ON m.project_id = p.id AND m.user_id = %s WHERE p.slug = %s""",
    p=Project,
    m=Member,
)
TASKS_OF_PROJECT = Statement("SELECT {t} FROM annotation_taskrow t WHERE project_id = %s", t=TaskRow)
TASK_IDS = Statement("SELECT id FROM annotation_taskrow WHERE project_id = %s")
MEMBER_OF_PROJECT = Statement("SELECT {m} FROM annotation_member m WHERE project_id = %s AND user_id = %s", m=Member)
LOCK_MEMBER = Statement("SELECT {m} FROM annotation_member m WHERE id = %s [[FOR NO KEY UPDATE]]", m=Member)

# Finding and taking a seat

# A review that had begun waits for the experts: its suggestion would tell them the answer.
_OPEN_TO = f"""{_unseen("r.item_id")} AND (r.stage <> 'review' OR (SELECT 1 FROM annotation_round blind
    WHERE blind.item_id = r.item_id AND blind.stage = 'expert' AND blind.state = 'collecting' LIMIT 1) IS NULL)"""
# A round that has closed offers no more than it has handed out, so its state need not be asked.
_FRESH = f"""FROM annotation_round r
    WHERE r.task_id = %s AND r.stage = %s AND r.taken < r.offered AND r.position >= %s AND r.position <= %s
    AND {_OPEN_TO} ORDER BY r.position LIMIT 1"""
_GIVEN_UP = f"""FROM annotation_lease l
    WHERE l.task_id = %s AND l.stage = %s AND l.free_at IS NOT NULL AND l.free_at >= %s AND l.free_at <= %s
    AND (SELECT {_OPEN_TO} FROM annotation_round r WHERE r.id = l.round_id AND r.state = 'collecting'
        AND r.position <= %s)
    ORDER BY l.free_at LIMIT 1"""
FIRST_OPEN_SEATS = Statement(f"SELECT (SELECT l.free_at {_GIVEN_UP}), (SELECT r.position {_FRESH})")
LOCK_GIVEN_UP_SEAT = Statement(
    f"SELECT l.id, l.round_id, l.item_id, l.seat {_GIVEN_UP} [[FOR NO KEY UPDATE SKIP LOCKED]]"
)
TAKE_FRESH_SEAT = Statement(
    f"""UPDATE annotation_round SET taken = taken + 1
    WHERE id = (SELECT r.id {_FRESH} [[FOR NO KEY UPDATE SKIP LOCKED]]) RETURNING id, item_id, taken"""
)
_WITHIN_PILOT = "r.position <= coalesce(CASE WHEN r.stage = 'crowd' THEN t.horizon END, 9223372036854775807)"
# These two ask about many tasks at once, so that hearing that there is no work does not take longer with each task.
TASKS_WITH_A_SEAT = Statement(
    f"""SELECT t.id FROM annotation_taskrow t WHERE t.id IN LIST AND (
    (SELECT 1 FROM annotation_round r WHERE r.task_id = t.id AND r.stage = %s AND r.taken < r.offered
        AND r.position <= coalesce(CASE WHEN %s THEN t.horizon END, 9223372036854775807)
        AND {_OPEN_TO} ORDER BY r.position LIMIT 1) IS NOT NULL
    OR (SELECT 1 FROM annotation_lease l
        WHERE l.task_id = t.id AND l.stage = %s AND l.free_at IS NOT NULL AND l.free_at <= %s
        AND (SELECT {_OPEN_TO} FROM annotation_round r WHERE r.id = l.round_id AND r.state = 'collecting'
            AND {_WITHIN_PILOT}) LIMIT 1) IS NOT NULL)"""
)
ANY_JOINABLE_ROUND = Statement(
    f"""SELECT 1 FROM annotation_taskrow t WHERE t.id IN LIST AND (SELECT 1 FROM annotation_round r
    WHERE r.task_id = t.id AND r.stage = %s AND r.state = 'collecting' AND {_WITHIN_PILOT}
    AND {_unseen("r.item_id")} LIMIT 1) IS NOT NULL LIMIT 1"""
)
TAKE_SEAT_OF_ROUND = Statement(
    f"""UPDATE annotation_round SET taken = taken + 1 WHERE id = (SELECT r.id FROM annotation_round r
    WHERE r.id = %s AND r.taken < r.offered AND {_unseen("r.item_id")} [[FOR NO KEY UPDATE SKIP LOCKED]])
    RETURNING id, item_id, taken"""
)
LOCK_GIVEN_UP_SEAT_OF_ROUND = Statement(
    f"""SELECT l.id, l.round_id, l.item_id, l.seat FROM annotation_lease l
    WHERE l.round_id = %s AND l.seat IS NOT NULL AND l.free_at <= %s AND {_unseen("l.item_id")}
    AND (SELECT state FROM annotation_round WHERE id = l.round_id) = 'collecting'
    ORDER BY l.free_at LIMIT 1 [[FOR NO KEY UPDATE SKIP LOCKED]]"""
)
EVICT_LEASE = Statement(
    """UPDATE annotation_lease SET seat = NULL, free_at = NULL,
    state = CASE WHEN state IN ('open', 'vacant') THEN 'lost' ELSE state END WHERE id = %s"""
)

# Handing out a worksheet

TASKS_AND_ANY_OPEN_LEASE = Statement(
    """SELECT {t}, (SELECT 1 FROM annotation_lease WHERE member_id = %s AND state = 'open')
    FROM annotation_taskrow t WHERE project_id = %s""",
    t=TaskRow,
)
OPEN_LEASE = Statement("SELECT {l} FROM annotation_lease l WHERE member_id = %s AND state = 'open'", l=Lease)
ITEM_BY_ID = Statement("SELECT {i} FROM annotation_item i WHERE id = %s", i=Item)
SAVE_PLACE = Statement("UPDATE annotation_member SET place = %s WHERE id = %s")
_RECENT_COUNT = 5
LEASE_BY_UID = Statement(
    """SELECT {l}, {i}, {t}, {p}, {m} FROM annotation_lease l JOIN annotation_item i ON i.id = l.item_id
    JOIN annotation_taskrow t ON t.id = l.task_id JOIN annotation_project p ON p.id = t.project_id
    LEFT JOIN annotation_member m ON m.id = l.member_id WHERE l.uid = %s""",
    l=Lease,
    i=Item,
    t=TaskRow,
    p=Project,
    m=Member,
)
_ITS_LEASE = "(SELECT uid FROM annotation_lease WHERE id = v.lease_id)"
_RECENT = f"""FROM annotation_vote v WHERE v.member_id = %s AND v.lease_id IS NOT NULL AND {_LIVE} AND v.stage <> %s
    ORDER BY v.lease_id DESC"""
RECENT_VOTES = Statement(f"SELECT {_ITS_LEASE}, v.answers, v.revision {_RECENT} LIMIT {_RECENT_COUNT}")

# What the annotation page shows beside the item

_OWN = "[[= ANY(ARRAY(SELECT id FROM own)) || IN own]]"
OUTLOOK = Statement(
    f"""WITH own AS (SELECT id FROM annotation_taskrow WHERE project_id = %s AND (%s OR id IN LIST))
    SELECT coalesce(sum(number) FILTER (WHERE state <> 'cancelled'), 0),
    coalesce(sum(number) FILTER (WHERE state = 'collecting'), 0),
    (SELECT count(*) FROM annotation_item WHERE task_id {_OWN} AND kind IN ('check', 'qualification')),
    (SELECT count(*) FROM annotation_lease WHERE task_id {_OWN} AND state = 'skipped' AND member_id = %s),
    (SELECT coalesce(sum(number), 0) FROM annotation_total
        WHERE owner = %s AND kind = 'member' AND state IN ('redone', 'restarted')),
    (SELECT count(*) FROM annotation_item WHERE task_id {_OWN} AND kind = 'example'),
    (SELECT count(*) FROM annotation_flagreply WHERE member_id = %s),
    (SELECT {_ITS_LEASE} {_RECENT} LIMIT 1)
    FROM annotation_total WHERE owner {_OWN} AND kind IN (%s, %s)"""
)

# Hidden checks

SHUFFLE_PRIME = 2**31 - 1
NEXT_CHECK = Statement(
    f"""SELECT i.id FROM annotation_item i WHERE i.task_id = %s AND i.kind = 'check' AND i.status <> 'withdrawn'
    AND {_unseen("i.id")}
    ORDER BY (i.id %% {SHUFFLE_PRIME}) * %s %% {SHUFFLE_PRIME} LIMIT 1"""
)
CHECKS_ANSWERED = Statement(
    f"""SELECT count(*), count(*) FILTER (WHERE correct) FROM annotation_vote v
    WHERE member_id = %s AND stage = 'check' AND {_LIVE} AND created_at >= %s"""
)

# Storing a vote

_PROJECT_AND_LEASE = """p.version, p.state, (SELECT changing FROM annotation_taskrow WHERE id = l.task_id)
    FROM annotation_project p, annotation_lease l"""
LOCK_SEAT = Statement(
    f"""SELECT {{l}}, {{r}}, {_PROJECT_AND_LEASE}
    JOIN annotation_item i ON i.id = l.item_id JOIN annotation_round r ON r.id = l.round_id
    WHERE p.id = %s AND l.id = %s [[FOR NO KEY UPDATE OF i, r, l]]""",
    l=Lease,
    r=Round,
)
LOCK_LEASE = Statement(
    f"SELECT {{l}}, {_PROJECT_AND_LEASE} WHERE p.id = %s AND l.id = %s [[FOR NO KEY UPDATE OF l]]", l=Lease
)
CLOSE_LEASE = Statement("UPDATE annotation_lease SET state = 'voted', seat = NULL, free_at = NULL WHERE id = %s")
COUNT_MEMBER_VOTE = Statement(
    "UPDATE annotation_member SET answered = answered + %s, writes = writes + 1 WHERE id = %s"
)
COUNT_ROUND_VOTE = Statement('UPDATE annotation_round SET "cast" = "cast" + 1 WHERE id = %s')

# Settling items, as the vote that closes a round does

LOCK_ITEMS = Statement(
    """SELECT id, task_id, position, review, status, conflict, support, recheck FROM annotation_item
    WHERE id IN LIST [[FOR NO KEY UPDATE]]"""
)
LOCK_ROUNDS = Statement(
    """SELECT id, item_id, task_id, stage, state, "cast", offered, taken FROM annotation_round
    WHERE item_id IN LIST AND state <> 'cancelled' [[FOR NO KEY UPDATE]]"""
)
RECORD_ITEMS = Statement(
    """SELECT i.id, t.name, i.key, i.fields, i.split, i."group", i.sampled, i.sampled_late, i.review
    FROM annotation_item i LEFT JOIN annotation_taskrow t ON t.id = i.task_id WHERE i.id IN LIST"""
)
RECORD_ROUNDS = Statement(
    """SELECT item_id, id, stage, origin, seats, early_stop AND NOT as_is, suggestion, suggested_by
    FROM annotation_round WHERE item_id IN LIST AND state <> 'cancelled' ORDER BY stage"""
)
RECORD_VOTES = Statement(
    f"""SELECT v.round_id, m.uid, v.answers, v.seat, v.protocol_version, m.simulated,
    [[date_part('epoch', v.created_at) || ((julianday(v.created_at) - 2440587.5) * 86400)]], v.seconds, v.swapped
    FROM annotation_vote v LEFT JOIN annotation_member m ON m.id = v.member_id
    WHERE v.item_id IN LIST AND {_LIVE}"""
)
_VERSION_THEN = """(SELECT max(number) FROM annotation_protocolversion v
    WHERE v.project_id = %s AND v.created_at <= a.created_at)"""
RECORD_LABELS = Statement(
    f"SELECT item_id, source, answers, created_at, {_VERSION_THEN} FROM annotation_modellabel a WHERE item_id IN LIST"
)
RECORD_RULINGS = Statement(
    f"""SELECT item_id, answers, adjudicator, note, after_experts, created_at, {_VERSION_THEN}
    FROM annotation_ruling a WHERE item_id IN LIST AND NOT void ORDER BY id"""
)
