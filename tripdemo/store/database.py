"""The connection, opened and migrated as a server starts, or else on first use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.exc import ArgumentError, IntegrityError, SQLAlchemyError

from tripdemo.errors import TripdemoError
from tripdemo.settings import Settings

metadata = sa.MetaData()

_MIGRATION_LOCK = 0x7472_6970
# Alembic keeps its running migration in module state, so a process migrates one database at a time.
_opening = threading.Lock()


class StoreUnavailable(TripdemoError):
    code, status = "store_unavailable", 503


class Database:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._engine: sa.Engine | None = None

    @contextmanager
    def begin(self) -> Iterator[sa.Connection]:
        """A transaction. A broken constraint raises IntegrityError, and any other fault StoreUnavailable."""
        try:
            with (self._engine or self._open()).begin() as connection:
                yield connection
        except IntegrityError:
            raise
        except (SQLAlchemyError, OSError) as error:
            raise StoreUnavailable("The database cannot be reached, or its disk is full.") from error

    def open(self) -> None:
        """Connect and migrate now, which takes longer than a run waits for its first save."""
        with self.begin():
            pass

    def close(self) -> None:
        if self._engine:
            self._engine.dispose()

    def _url(self) -> sa.URL:
        if self._settings.database_url is None:
            home = self._settings.home.expanduser()
            home.mkdir(parents=True, exist_ok=True)
            return sa.URL.create("sqlite", database=str(home / "tripdemo.db"))
        try:
            url = sa.make_url(self._settings.database_url.get_secret_value())
        except (ArgumentError, ValueError):
            raise StoreUnavailable("TRIPDEMO_DATABASE_URL is not a database URL.") from None
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() != "sqlite" or not url.database:
            raise StoreUnavailable("TRIPDEMO_DATABASE_URL must name a PostgreSQL database or an SQLite file.")
        return url

    def _open(self) -> sa.Engine:
        with _opening:
            if self._engine is None:
                url = self._url()
                self._engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgres(url)
            return self._engine


def _sqlite(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, hide_parameters=True, connect_args={"timeout": 10})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    with FileLock(f"{url.database}.lock"), engine.begin() as connection:
        # The driver opens no transaction for DDL, and a migration cut short must leave nothing behind.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        _migrate(connection)
    return engine


def _postgres(url: sa.URL) -> sa.Engine:
    options = {"connect_timeout": 3, "tcp_user_timeout": 5000, "client_encoding": "utf8"}
    try:
        engine = sa.create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=options)
    except ImportError:  # it has no wheel for Windows on ARM
        raise StoreUnavailable("PostgreSQL needs the package psycopg, which is not installed.") from None
    with engine.begin() as connection:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        _migrate(connection)
    return engine


def _migrate(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise StoreUnavailable("The database was written by a newer tripdemo. Upgrade this one.") from error


def upsert(connection: sa.Connection, table: sa.Table) -> Any:
    """An INSERT that offers `on_conflict_do_update` and `on_conflict_do_nothing` on either database."""
    from sqlalchemy.dialects import postgresql, sqlite

    return (sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert)(table)
