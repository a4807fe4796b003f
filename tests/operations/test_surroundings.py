"""What Goldsmith is deployed among: poolers, brokers, object stores, disks and old libraries."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import kombu.exceptions
import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from annotation.errors import Conflict
from annotation.queries.operations.disks import database_is_on_network
from annotation.services.jobs.ticker import tick
from annotation.services.operations.upgrade import check_database
from annotation.site.broker_address import broker_url
from annotation.site.storage import storage_from
from tests.operations.hosts import certificate, pooler, program, running
from tests.programs import free_port, listening, until
from tests.promises.crowds import crowd, numbered
from tests.servers import Server
from tests.studies import protocol


def test_the_main_job_runs_behind_pgbouncer_in_transaction_mode(postgres, tmp_path):
    direct = postgres.new_database()
    with pooler(tmp_path, direct) as url:
        server = Server(tmp_path / "home", database_url=url).start()
        try:
            slug = server.create(protocol(crowd={"votes": 3}), numbered(10))
            crowd(server, slug, 3)
            assert len(server.admin.lines(f"{server.release(slug, unresolved='omit')}votes/")) == 30
        finally:
            server.stop()
        with psycopg.connect(direct) as database:
            own = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
            assert not database.execute(f"SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND {own}").fetchall()
    assert "Traceback" not in server.log.read_text()


def test_a_locked_project_holds_up_no_other_on_postgresql(production_server):
    server = production_server
    stuck, other = (server.create(protocol(crowd={"votes": 20}), numbered(1)) for _ in range(2))
    people, bystander = [server.join(stuck) for _ in range(16)], server.join(other)
    leases = [rest.post(f"projects/{stuck}/next/")["lease"] for rest in people]

    def vote(rest, lease):
        return rest.send("PUT", f"leases/{lease}/vote/", json={"answers": {"label": "A"}}).status_code

    with ThreadPoolExecutor(16) as pool, psycopg.connect(server.env["GOLDSMITH_DATABASE_URL"]) as bulk:
        project = "(SELECT id FROM annotation_project WHERE slug = %s)"
        bulk.execute(f"SELECT 1 FROM annotation_member WHERE project_id = {project} FOR UPDATE", [stuck])
        sent = [pool.submit(vote, rest, lease) for rest, lease in zip(people, leases, strict=True)]
        until(lambda: sum(reply.done() for reply in sent) >= 8, what="the refusal of those with no turn")
        assert vote(bystander, bystander.post(f"projects/{other}/next/")["lease"]) == 200
    statuses = [reply.result() for reply in sent]
    assert set(statuses) == {200, 503}
    assert server.admin.get(f"projects/{stuck}/")["progress"]["votes"] == statuses.count(200)
    assert set(map(vote, people, leases)) == {200}
    assert server.admin.get(f"projects/{stuck}/")["progress"]["votes"] == 16


def test_a_frozen_jobs_session_is_ended_with_its_locks(production_server):
    server = production_server
    slug, url = server.create(protocol()), server.env["GOLDSMITH_DATABASE_URL"]
    job = server.admin.upload(f"projects/{slug}/imports/", numbered(1))
    server.admin.result(job)
    with psycopg.connect(url, application_name=f"goldsmith job {job['id']}, attempt 3") as frozen:
        frozen.execute("SELECT 1 FROM annotation_project WHERE slug = %s FOR NO KEY UPDATE", [slug])
        with psycopg.connect(url) as database:
            silent = "state = 'running', attempts = 3, touched_at = now() - interval '1 minute'"
            database.execute(f"UPDATE annotation_job SET {silent} WHERE uid = %s", [job["id"]])
        assert "The worker stopped" in server.admin.ended(job)["error"]
        with pytest.raises(psycopg.OperationalError):
            until(lambda: not frozen.execute("SELECT 1"), 10)


def test_rediss_checks_the_servers_certificate(tmp_path):
    certificate(tmp_path)
    port = free_port()
    files = ["--tls-cert-file", tmp_path / "certificate", "--tls-key-file", tmp_path / "key"]
    command = [program("redis-server"), "--port", 0, "--tls-port", port, "--bind", "127.0.0.1", "--save", "", *files]

    def connect(query=""):
        with kombu.Connection(broker_url(f"rediss://127.0.0.1:{port}/0{query}")) as broker:
            return broker.ensure_connection(max_retries=0).default_channel.client.ping()

    with running([*command, "--tls-auth-clients", "no"], tmp_path / "log"):
        until(lambda: listening(port), what="Redis listening")
        with pytest.raises(kombu.exceptions.OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            connect()
        assert connect(f"?ssl_ca_certs={tmp_path / 'certificate'}")
        assert connect("?ssl_cert_reqs=none&ssl_check_hostname=false")


@pytest.mark.parametrize("written", ["wJal/rXU+tn/FEMI", "wJal%2FrXU%2Btn%2FFEMI"])
def test_an_s3_secret_may_hold_a_slash(written, tmp_path):
    options = storage_from(f"s3://KEY:{written}@studies/a@b?region=eu", tmp_path)["OPTIONS"]
    found = [options[name] for name in ("access_key", "secret_key", "bucket_name", "location")]
    assert found == ["KEY", "wJal/rXU+tn/FEMI", "studies", "a@b"]
    assert options["client_config"].request_checksum_calculation == "when_required"


def test_an_old_sqlite_is_refused_at_the_start(monkeypatch):
    monkeypatch.setattr(connection, "vendor", "sqlite")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Conflict, match=r"needs 3\.35"):
        check_database()


@pytest.mark.parametrize(("name", "expected"), [("/shared homes/me/db", True), ("/shared homes/local/db", False)])
def test_a_database_on_a_network_folder_is_noticed(name, expected, monkeypatch, tmp_path):
    monkeypatch.setattr(connection, "vendor", "sqlite")
    monkeypatch.setitem(connection.settings_dict, "NAME", name)
    (tmp_path / "mounts").write_text(
        "a / ext4 rw 0 0\nb:/c /shared\\040homes nfs4 rw 0 0\nd /shared\\040homes/local xfs rw 0 0\n"
    )
    assert database_is_on_network(tmp_path / "mounts") is expected


@pytest.mark.django_db
def test_expired_sessions_go_with_no_report_due():
    for key, days in (("old", -1), ("new", 1)):
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days=days))
    tick()
    assert list(Session.objects.values_list("session_key", flat=True)) == ["new"]


def test_two_projects_are_deleted_at_once_on_postgresql(production_server):
    server = production_server
    slugs = [server.create(protocol(), numbered(250)) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda slug: server.admin.post(f"projects/{slug}/delete/", confirm=slug), slugs))
    with psycopg.connect(server.env["GOLDSMITH_DATABASE_URL"]) as database:
        assert not database.execute("SELECT 1 FROM pg_indexes WHERE indexname LIKE 'deleting%'").fetchall()
        left = [slug for (slug,) in database.execute("SELECT slug FROM annotation_project")]
    assert not [slug for slug in left if slug in slugs or slug.startswith("_")]
