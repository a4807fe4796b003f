"""Back up to one zip, and restore it into SQLite or PostgreSQL. docs/deployment.md describes the format."""

import hashlib
import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.utils import timezone

from annotation.access import Actor, require_admin
from annotation.chunks import SIZE, chunks
from annotation.errors import BadInput, Conflict
from annotation.models import Project, Release
from annotation.queries.files import stored_name, stored_names
from annotation.queries.operations.needed_files import needed_files
from annotation.queries.snapshot import snapshot
from annotation.services.bulk import insert_rows, refresh_statistics
from annotation.services.operations import upgrade
from annotation.services.operations.exclusive import alone

FORMAT = 1
INDEX = "backup.json"
_DERIVED = "annotation_total"
"""Triggers fill it again."""


def back_up(actor: Actor, path: Path) -> dict[str, Any]:
    """Returns the backup's index, whose `lacks` lists the files that were missing or damaged.

    The tables are one snapshot, and a file is always stored before its row.
    """
    require_admin(actor)
    if path.exists() and not _is_backup(path):
        raise Conflict(f"{path} exists and is not a backup, so it was not overwritten.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-") as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with snapshot():
                index: dict[str, Any] = {"format": FORMAT, "created_at": timezone.now().isoformat(timespec="seconds")}
                index["migrations"] = upgrade.applied_migrations(MigrationExecutor(connection))
                index["rows"] = {model._meta.db_table: _write_table(archive, model) for model in _tables(apps)}
                projects = list(Project.objects.all())
                needed = {stored_name(p, file.path): (p.slug, file) for p in projects for file in needed_files(p)}
                retracted = Release.objects.exclude(retraction="").count()
            copied = _write_files(archive)
            index["lacks"] = [
                f"{name} {'is damaged' if name in copied else 'is missing'}: {file.what}, in the project {slug}"
                for name, (slug, file) in needed.items()
                if name not in copied or file.sha256 not in ("", copied[name])
            ]
            if index["lacks"] and Release.objects.exclude(retraction="").count() > retracted:
                raise Conflict("A release was retracted while the backup was being made. Try again.")
            if Project.objects.filter(pk__in=[project.pk for project in projects]).count() < len(projects):
                raise Conflict("A project was deleted while the backup was being made. Try again.")
            archive.writestr(INDEX, json.dumps(index := index | {"files": len(copied)}, indent=1))
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, finished := f"{draft.name}.done")
        Path(finished).replace(path)
    return index


def restore(actor: Actor, path: Path) -> dict[str, Any]:
    """Into an installation that holds nothing. The rows go into the schema that they had, which is then upgraded."""
    require_admin(actor)
    upgrade.check_database()
    try:
        with zipfile.ZipFile(path) as archive, alone("migration"):
            index, executor = json.loads(archive.read(INDEX)), MigrationExecutor(connection)
            if index["format"] != FORMAT:
                raise Conflict(f"{path} is from a newer version of Goldsmith. Upgrade Goldsmith to open it.")
            upgrade.check_known(executor, index["migrations"], str(path))
            _check_empty()
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            others = [node for node in executor.loader.graph.leaf_nodes() if node[0] != upgrade.APP]
            executor.migrate(others)
            MigrationExecutor(connection).migrate([target := (upgrade.APP, index["migrations"][-1])])
            with _files_restored(archive), transaction.atomic():
                _read_tables(archive, _tables(executor.loader.project_state([*others, target]).apps), index["rows"])
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, json.JSONDecodeError) as error:
        raise BadInput(f"{path} is not a whole Goldsmith backup ({error}). Nothing was restored.") from None
    upgrade.upgrade()
    return dict(index)


def _is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, IsADirectoryError), zipfile.ZipFile(path) as archive:
        return INDEX in archive.namelist()
    return path.is_file() and not path.stat().st_size


def _tables(registry: Any) -> list[type[Model]]:
    models = [*registry.get_app_config(upgrade.APP).get_models(), registry.get_model("sessions", "Session")]
    return [model for model in models if model._meta.db_table != _DERIVED]


def _in_loading_order(models: list[type[Model]]) -> list[type[Model]]:
    """Triggers read the rows that these point at, and do not wait for the transaction's end as foreign keys do."""
    last = {"annotation_item": 1, "annotation_round": 2, "annotation_modellabel": 2, "annotation_vote": 3}
    return sorted(models, key=lambda model: last.get(model._meta.db_table, 0))


def _check_empty() -> None:
    with connection.cursor() as cursor:
        for table in {"annotation_project", "annotation_user"} & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise Conflict(
                    "This installation already has users or projects, and a restore never overwrites. "
                    "Set GOLDSMITH_HOME to a new folder, or GOLDSMITH_DATABASE_URL to an empty database."
                )


def _write_table(archive: zipfile.ZipFile, model: type[Model]) -> int:
    """A line that names the columns, and then one for each row."""
    quote, table, count = connection.ops.quote_name, model._meta.db_table, 0
    columns = [str(field.column) for field in model._meta.concrete_fields]
    with archive.open(f"tables/{table}.jsonl", "w", force_zip64=True) as file, connection.chunked_cursor() as cursor:
        file.write(json.dumps(columns).encode() + b"\n")
        cursor.execute(f"SELECT {', '.join(map(quote, columns))} FROM {quote(table)} ORDER BY 1")
        while rows := cursor.fetchmany(SIZE):
            file.writelines(json.dumps(row, default=_as_text).encode() + b"\n" for row in rows)
            count += len(rows)
    return count


def _as_text(value: object) -> str:
    return value.replace(tzinfo=value.tzinfo or UTC).isoformat() if isinstance(value, datetime) else str(value)


def _read_tables(archive: zipfile.ZipFile, models: list[type[Model]], counts: dict[str, int]) -> None:
    for model in _in_loading_order(models):
        table = model._meta.db_table
        connection.cursor().execute(f"DELETE FROM {connection.ops.quote_name(table)}")
        with archive.open(f"tables/{table}.jsonl") as file:
            columns = json.loads(file.readline())
            kinds = {field.column: field.get_internal_type() for field in model._meta.concrete_fields}
            times = [index for index, column in enumerate(columns) if kinds[column] == "DateTimeField"]
            for chunk in chunks(_rows(file, times), 10 * SIZE):
                insert_rows(model, columns, chunk)
        if model._default_manager.count() != counts[table]:
            raise EOFError(f"{table} has lost rows")
    for statement in connection.ops.sequence_reset_sql(no_style(), models):
        connection.cursor().execute(statement)
    refresh_statistics(*models)


def _rows(file: Any, times: list[int]) -> Iterator[list[Any]]:
    adapt = connection.ops.adapt_datetimefield_value
    for row in map(json.loads, file):
        for index in times:
            row[index] = row[index] and adapt(datetime.fromisoformat(row[index]))
        yield row


def _write_files(archive: zipfile.ZipFile) -> dict[str, str]:
    """Returns the hash of each file that was copied."""
    copied = {}
    for name in stored_names(""):
        # An upload goes when its job ends.
        with suppress(FileNotFoundError), default_storage.open(name) as stored:
            digest = hashlib.sha256()
            with archive.open(f"files/{name}", "w", force_zip64=True) as file:
                while block := stored.read(2**20):
                    digest.update(block)
                    file.write(block)
            copied[name] = digest.hexdigest()
    return copied


@contextmanager
def _files_restored(archive: zipfile.ZipFile) -> Iterator[None]:
    """Store the backup's files. If anything fails, here or in the block, remove those that were not there before."""
    added = []
    try:
        for entry in archive.infolist():
            if entry.filename.startswith("files/") and not entry.is_dir():
                name = entry.filename.removeprefix("files/")
                if default_storage.exists(name):
                    default_storage.delete(name)
                else:
                    added.append(name)
                with archive.open(entry) as packed:
                    content = File(packed)
                    content.size = entry.file_size
                    default_storage.save(name, content)
        yield
    except BaseException:
        for name in added:
            default_storage.delete(name)
        raise
