"""Build a large project that is partly voted on. It uses SQL, which is quicker than importing 5 million votes.

For every ten items that have their five simulated votes, an eleventh has none yet. One in twenty is disputed, one in a
hundred is in the experts' sample, one in a hundred was skipped, one in 2,000 is flagged, and a model has labelled all.
"""

import psycopg

from tests.studies import protocol

WORKERS, EXPERTS = 100, 3
PROTOCOL = protocol(
    slug="simulated",
    questions=[{"id": "label", "type": "choice", "options": ["A", "B", "C"]}],
    crowd={"checks": {"min_accuracy": 0}},
    expert={"votes": 1, "where": {"audit": "yes"}},
    splits={"field": "part"},
    pay={"per_vote": "0.02"},
    limits={"budget": 1_000_000},
)

_TABLES = [f"annotation_{name}" for name in ("item", "round", "lease", "vote", "modellabel")]
_INDEXES = """SELECT indexname, indexdef FROM pg_indexes
    WHERE tablename = ANY(%s) AND indexname NOT IN (SELECT conname FROM pg_constraint)"""

# `votes` gives each seat's label as an offset from the true label. Seat 0 is for the member who skipped the item.
_ROWS = """
CREATE TEMP TABLE voter AS SELECT id, role, row_number() OVER (PARTITION BY role ORDER BY id)::int - 1 AS number
FROM annotation_member;
ANALYZE voter;

CREATE TEMP TABLE plan AS
SELECT *, mod(chance, 20) = 0 AS disputed, mod(chance, 3) AS truth, mod(chance / 7, {workers}) AS first,
    1 + mod(chance / 1000, 19) AS step, mod(n, 100) = 1 AS sampled, mod(n, 700) = 1 AS differs,
    CASE WHEN mod(n, 50) = 2 THEN 'test' ELSE 'train' END AS split,
    CASE WHEN mod(chance, 20) = 0 THEN '00112' WHEN mod(chance, 20) < 4 THEN '01020'
        WHEN mod(chance, 20) < 9 THEN '00010' ELSE '00000' END AS votes
FROM (
    SELECT n, mod(n, 11) > 0 AS voted, hashint4(n) & 2147483647 AS chance, (SELECT id FROM annotation_taskrow) AS task,
        nextval('annotation_item_id_seq') AS item, nextval('annotation_round_id_seq') AS round,
        nextval('annotation_round_id_seq') AS expert_round, {lease} + 7 * n::bigint AS lease
    FROM generate_series({start}, {stop} - 1) n
) numbered;
ANALYZE plan;
SELECT setval('annotation_lease_id_seq', {lease} + 7 * {stop}::bigint);

INSERT INTO annotation_item (id, task_id, kind, key, fields, position, split, sampled, status, support, conflict)
SELECT item, task, 'real', 'n' || n,
    json_build_object(
        'text', repeat('steel kettle with lid and whistle, ', 4) || n, 'part', split,
        'audit', CASE WHEN sampled THEN 'yes' ELSE 'no' END
    ),
    chance, split, sampled,
    CASE WHEN NOT voted THEN 'collecting' WHEN disputed AND NOT sampled THEN 'disputed' ELSE 'decided' END,
    CASE WHEN voted AND disputed AND NOT sampled THEN 400 WHEN voted AND differs AND NOT disputed THEN 1000 END,
    voted AND differs AND NOT disputed
FROM plan;

INSERT INTO annotation_round (id, item_id, task_id, stage, state, position, seats, offered, taken, "cast")
SELECT id, item, task, stage,
    CASE WHEN NOT voted THEN 'collecting' WHEN disputed AND stage = 'crowd' THEN 'disputed' ELSE 'decided' END,
    chance, seats, seats, seats * voted::int, seats * voted::int
FROM plan, LATERAL (VALUES (round, 'crowd', 5), (expert_round, 'expert', 1)) stages (id, stage, seats)
WHERE stage = 'crowd' OR sampled;

CREATE TEMP VIEW seat AS
SELECT lease + s AS id, item, task, CASE WHEN s = 6 THEN expert_round ELSE round END AS round,
    CASE WHEN s = 6 THEN 'expert' ELSE 'crowd' END AS stage, CASE WHEN s = 6 THEN 1 ELSE s END AS number,
    CASE WHEN s = 6 THEN experts[1 + mod(n, {experts})]
        ELSE workers[1 + mod(first + s * step, {workers})] END AS member,
    chr(65 + mod(truth + CASE WHEN s = 6 THEN differs::int ELSE ascii(substr(votes, s, 1)) - 48 END, 3)) AS label,
    4 + mod(chance + s, 90) / 7.0 AS seconds, now() - ({stop} - n) * interval '1 second' AS at
FROM plan, generate_series(0, 6) s,
    (SELECT array_agg(id) FILTER (WHERE role = 'worker'), array_agg(id) FILTER (WHERE role = 'expert') FROM voter)
    people (workers, experts)
WHERE voted AND (s BETWEEN 1 AND 5 OR (s = 6 AND sampled) OR (s = 0 AND mod(n, 100) = 3));

INSERT INTO annotation_lease
    (id, uid, item_id, task_id, round_id, member_id, stage, state, protocol_version, started_at, reason)
SELECT id, lpad(id::text, 20, '0'), item, task, round, member, stage,
    CASE WHEN number = 0 THEN 'skipped' ELSE 'voted' END, 1, at, '' FROM seat;

INSERT INTO annotation_vote
    (item_id, round_id, member_id, lease_id, stage, seat, answers, protocol_version, seconds, created_at)
SELECT item, round, member, id, stage, number, '{{"label":"' || label || '"}}', 1, seconds, at
FROM seat WHERE number > 0;

INSERT INTO annotation_flag (item_id, member_id, note, cleared, created_at)
SELECT item, voter.id, 'Unclear', FALSE, now() FROM plan JOIN voter ON role = 'worker' AND number = first
WHERE mod(n, 2000) = 3;

INSERT INTO annotation_modellabel (item_id, source, answers, details, run_id, created_at)
SELECT item, 'simulated', '{{"label":"' || chr(65 + mod(truth + (mod(n, 9) = 0)::int, 3)) || '"}}',
    '{{"rationale":"Simulated."}}', (SELECT id FROM annotation_modelrun), now() FROM plan;
UPDATE annotation_modelrun SET labelled = {stop};

UPDATE annotation_member m SET simulated = TRUE, answered = total, writes = total
FROM (SELECT owner, sum(number) AS total FROM annotation_total WHERE kind = 'member' GROUP BY 1) t WHERE owner = m.id;
"""

RUN = "simulatedrun"
_RUN = f"""
WITH job AS (
    INSERT INTO annotation_job
        (uid, project_id, kind, params, state, progress, error, errors, attempts, created_at, touched_at, finished_at)
    SELECT '{RUN}', id, 'label', '{{}}', 'done', 1, '', '[]', 1, now(), now(), now() FROM annotation_project
    ON CONFLICT DO NOTHING RETURNING *
)
INSERT INTO annotation_modelrun (project_id, job_id, source, settings, protocol_version, instructions, stopped,
    labelled, failed, prompt_tokens, completion_tokens, created_at)
SELECT project_id, id, 'simulated', '{{"model":"simulated"}}', 1, '{{}}', FALSE, 0, 0, 0, 0, now() FROM job
"""


def grow(database_url: str, before: int, after: int) -> None:
    """Grow the database's only project from `before` voted items to `after`. Its members must have joined already.

    Foreign keys are not checked, and indexes are made afterwards. The product's own triggers keep the totals.
    """
    with psycopg.connect(database_url, autocommit=True) as database:
        with database.transaction():
            database.execute("SET LOCAL session_replication_role = replica; SET LOCAL maintenance_work_mem = '512MB'")
            indexes = dict(database.execute(_INDEXES, [_TABLES]).fetchall())
            database.execute(f"DROP INDEX {', '.join(indexes)}")
            _switch_counters(database, "ENABLE ALWAYS")
            database.execute(_RUN)
            [lease] = database.execute("SELECT nextval('annotation_lease_id_seq')").fetchone() or [0]
            span = {"start": before * 11 // 10, "stop": after * 11 // 10}
            database.execute(_ROWS.format(workers=WORKERS, experts=EXPERTS, lease=lease + 1, **span))
            _switch_counters(database, "ENABLE")
            for definition in indexes.values():
                database.execute(definition)
        database.execute("VACUUM ANALYZE")


def _switch_counters(database: psycopg.Connection, how: str) -> None:
    for table in _TABLES:
        if table != "annotation_lease":
            database.execute(f"ALTER TABLE {table} {how} TRIGGER count_new_{table.removeprefix('annotation_')}")
