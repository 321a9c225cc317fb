"""The result of a query file, with its SPARQL text."""

from dataclasses import dataclass

from senticgraph import queries
from senticgraph.queries import Parameter

from ...store.database import Database
from ...vocab import Row


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: list[Row]
    sparql: str
    """The executable query that produced `rows`."""

    @classmethod
    def from_query(cls, database: Database, name: str, /, **parameters: Parameter) -> "Table":
        columns, rows = database.select_table(name, **parameters)
        return cls(columns, rows, queries.load(name, **parameters))
