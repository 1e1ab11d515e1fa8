"""An agent's share of the profile's database and keyring."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import JSON, Column, Connection, MetaData, Table, Text, select
from sqlalchemy.dialects.sqlite import insert

T = TypeVar("T")

settings = Table(
    "settings", MetaData(), Column("key", Text, primary_key=True), Column("value", JSON, nullable=False)
)


class Setting(Generic[T]):
    """One typed value kept with the profile. Start its key with the agent's name."""

    def __init__(self, key: str, kind: Any, default: T) -> None:
        self.key, self._kind, self._default = key, kind, default

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)

    def get(self, db: Connection) -> T:
        row = db.execute(select(settings.c.value).where(settings.c.key == self.key)).first()
        return self._default if row is None else self._adapter.validate_python(row.value)

    def set(self, db: Connection, value: T) -> None:
        stored = {"value": self._adapter.dump_python(value, mode="json")}
        db.execute(
            insert(settings).values(key=self.key, **stored).on_conflict_do_update(["key"], set_=stored)
        )


class Store(Protocol):
    """Runs a function in one transaction, off the event loop."""

    async def read(self, work: Callable[[Connection], T]) -> T: ...

    async def write(self, work: Callable[[Connection], T]) -> T: ...

    async def changed(self, within: float | None = None) -> bool:
        """Wait until this agent's data is written, by any process; False if the seconds pass first.

        A write since the last call counts, so none is missed.
        """


class Secrets(Protocol):
    async def get(self, name: str) -> str | None: ...

    async def set(self, name: str, secret: str) -> str:
        """Keep a secret. Returns "", or advice to show when there is no keyring and it lasts for this run."""

    async def delete(self, name: str) -> None: ...
