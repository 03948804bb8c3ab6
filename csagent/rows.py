"""Reading and writing rows by their keys, for the queries that every turn or import makes.

The ORM builds each statement anew, which was half of a turn's CPU. These build each shape once. They send no
signals and call no `save` method. Everywhere else, use the ORM.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)

COMPARISONS = {"": "=", "gt": ">", "gte": ">=", "lte": "<="}


def find(model: type[M], *, lock: bool = False, limit: int = 0, **where: Any) -> list[M]:
    """Like `filter`, in the model's order, on its own columns, with `__in`, `__gt`, `__gte` or `__lte`."""
    db = connections[DEFAULT_DB_ALIAS]
    select, ordering, names, converters = _reading(model)
    condition, values = _where(model, where, db)
    sql = f"{select} WHERE {condition}{ordering}" + (f" LIMIT {limit:d}" if limit else "")
    if lock and db.features.has_select_for_update:
        assert db.in_atomic_block, "a lock lasts only as long as a transaction"
        sql += " FOR NO KEY UPDATE"
    with db.cursor() as cursor:
        cursor.execute(sql, values)
        found = [list(row) for row in cursor.fetchall()]
    for row in found:
        for index, convert, column in converters:
            row[index] = convert(row[index], column, db)
    return [_instance(model, zip(names, row, strict=True)) for row in found]


def get(model: type[M], *, lock: bool = False, **where: Any) -> M:
    for found in find(model, lock=lock, **where):
        return found
    raise model.DoesNotExist  # type: ignore[attr-defined]


def reload(row: Model) -> None:
    """Like `refresh_from_db`."""
    fresh = get(type(row), pk=row.pk)
    row.__dict__.update(fresh.__dict__)


def insert(*rows: Model) -> None:
    """An automatic key is not read back."""
    db, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    places = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    values = [field.get_db_prep_save(getattr(row, field.attname), db) for row in rows for field in fields]
    with db.cursor() as cursor:
        cursor.execute(f'INSERT INTO "{meta.db_table}" ({columns}) VALUES {places}', values)
    for row in rows:
        row._state.adding = False


def insert_many(model: type[M], rows: Sequence[M]) -> None:
    """Like `bulk_create`, by COPY where there is one. An automatic key is not read back."""
    db: Any = connections[DEFAULT_DB_ALIAS]
    if db.vendor != "postgresql" or len(rows) < 50:
        model._default_manager.bulk_create(rows)
        return
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    sql = f'COPY "{model._meta.db_table}" ({columns}) FROM STDIN'
    with db.cursor() as cursor, db.wrap_database_errors, cursor.copy(sql) as copy:
        for row in rows:
            copy.write_row([field.get_db_prep_save(getattr(row, field.attname), db) for field in fields])


def save(row: Model, *names: str, **only_if: Any) -> bool:
    """Store these fields, or all. False if the stored row is gone, or does not meet `only_if`."""
    db, meta = connections[DEFAULT_DB_ALIAS], row._meta
    fields: Any = [meta.get_field(name) for name in names] or [
        f for f in meta.concrete_fields if not f.primary_key
    ]
    condition, keys = _where(type(row), {"pk": row.pk, **only_if}, db)
    columns = ", ".join(f'"{field.column}" = %s' for field in fields)
    values = [field.get_db_prep_save(getattr(row, field.attname), db) for field in fields]
    with db.cursor() as cursor:
        cursor.execute(f'UPDATE "{meta.db_table}" SET {columns} WHERE {condition}', values + keys)
        return bool(cursor.rowcount)


def release_connection() -> None:
    """Give this thread's connection back to the pool, before waiting on an outside service."""
    db = connections[DEFAULT_DB_ALIAS]
    if db.vendor == "postgresql" and not db.in_atomic_block:
        db.close()


def _instance(model: type[M], values: Iterable[tuple[str, Any]]) -> M:
    """As `from_db` gives it, without the constructor's work for each field."""
    row = model.__new__(model)
    row.__dict__.update(values, _state=ModelState())
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def _where(model: type[Model], where: dict[str, Any], db: Any) -> tuple[str, list[Any]]:
    parts, values = [], []
    for lookup, value in where.items():
        name, _, kind = lookup.partition("__")
        field: Any = model._meta.pk if name == "pk" else model._meta.get_field(name)
        if value is None:
            parts.append(f'"{field.column}" IS NULL')
            continue
        given = list(value) if kind == "in" else [value]
        test = (
            f"IN ({', '.join(['%s'] * len(given)) or 'NULL'})" if kind == "in" else f"{COMPARISONS[kind]} %s"
        )
        parts.append(f'"{field.column}" {test}')
        values += [field.get_db_prep_value(each, db) for each in given]
    return " AND ".join(parts), values


@cache
def _reading(model: type[Model]) -> tuple[str, str, list[str], Sequence[tuple[int, Callable[..., Any], Any]]]:
    db: Any = connections[DEFAULT_DB_ALIAS]
    meta: Any = model._meta
    columns = [field.get_col(meta.db_table) for field in meta.concrete_fields]
    converters = [
        (index, convert, column)
        for index, column in enumerate(columns)
        for convert in db.ops.get_db_converters(column) + column.get_db_converters(db)
    ]
    listed = ", ".join(f'"{field.column}"' for field in meta.concrete_fields)
    order = ", ".join(f'"{name.lstrip("-")}"{" DESC" if name[0] == "-" else ""}' for name in meta.ordering)
    names = [field.attname for field in meta.concrete_fields]
    return f'SELECT {listed} FROM "{meta.db_table}"', order and f" ORDER BY {order}", names, converters
