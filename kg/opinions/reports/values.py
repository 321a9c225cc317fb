"""The distinct values of a document property, such as the subject or a column."""

from typing import Any

from ...store.database import Database
from ...vocab import Iri


def select_distinct_values(database: Database, predicate: Iri) -> list[Any]:
    return [row["value"] for row in database.select_rows("reports/values", property=predicate)]
