"""Copies every table out of one snapshot, and into a fresh schema. It needs no program beside the server."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

Migrations = list[tuple[str, str]]
_NOT_COPIED = {"django_migrations", "django_session"}
_BLOCK_BYTES = 1 << 20


def applied() -> Migrations:
    return sorted(MigrationExecutor(connection).recorder.applied_migrations())


def unknown(migrations: Iterable[tuple[str, str]]) -> Migrations:
    """Those of a later release."""
    return sorted(set(migrations) - MigrationExecutor(connection).loader.disk_migrations.keys())


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate(up_to: Migrations | None = None) -> None:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    lasts = [
        node
        for node in up_to or ()
        if not any(child.key in (up_to or ()) and child.key[0] == node[0] for child in graph.node_map[node].children)
    ]
    executor.migrate(lasts or graph.leaf_nodes())


@contextmanager
def snapshot() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        if len(connection.atomic_blocks) == 1:  # an outer transaction has chosen its own
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def tables() -> dict[str, list[str]]:
    """Ours, with their columns. Another program's may share the database."""
    with connection.cursor() as cursor:
        described = {name: connection.introspection.get_table_description(cursor, name) for name in _ours()}
    return {name: [column.name for column in columns] for name, columns in described.items() if name not in _NOT_COPIED}


def copy_out(table: str, columns: list[str], file: IO[bytes]) -> None:
    with connection.cursor() as cursor, cursor.copy(_copy(table, columns, "TO STDOUT")) as copy:
        for row in copy:
            file.write(row)


def copy_in(table: str, columns: list[str], file: IO[bytes]) -> None:
    """Without its triggers: the changes that they would note are copied too."""
    name = sql.Identifier(table)
    with connection.cursor() as cursor:
        cursor.execute(
            sql.SQL("SET CONSTRAINTS ALL DEFERRED; ALTER TABLE {} DISABLE TRIGGER USER").format(name).as_string()
        )
        with cursor.copy(_copy(table, columns, "FROM STDIN")) as copy:
            while block := file.read(_BLOCK_BYTES):
                copy.write(block)


def finish_copying_in() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        for table in tables():
            name = sql.Identifier(table)
            cursor.execute(sql.SQL("ALTER TABLE {} ENABLE TRIGGER USER; ANALYZE {}").format(name, name).as_string())
            for sequence in connection.introspection.get_sequences(cursor, table):
                last = sql.SQL("SELECT setval({}, max({})) FROM {}")
                cursor.execute(last.format(sequence["name"], sql.Identifier(sequence["column"]), name).as_string())
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")


def drop_tables() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        for table in _ours():
            cursor.execute(sql.SQL("DROP TABLE {} CASCADE").format(sql.Identifier(table)).as_string())


def _ours() -> list[str]:
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), names, sql.SQL(direction))
