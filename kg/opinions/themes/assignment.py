"""Assignment of themes to opinions and sentences. The result depends only on the scheme and the document."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from ... import progress
from ...errors import InputError
from ...nquads import format_facts
from ...store.database import Database
from ...vocab import SG, Iri, Row, get_local_name
from .embedding import Vectors, limit_to_one_thread
from .scheme import SAMPLE_STATEMENTS, Scheme, Theme
from .serialisation import load_space, unpack_vectors
from .sources import list_discovery_sources
from .statements import Statement, StatementRows, iter_statements


class Assigner:
    def __init__(self, scheme: Scheme) -> None:
        self.space = load_space(scheme)
        self._scheme = scheme
        pairs = [
            (theme, packed)
            for _, theme in sorted(scheme.themes.items())
            for packed in sorted(theme.prototypes)
        ]
        self._prototype_themes = [theme for theme, _ in pairs]
        self._prototypes = np.vstack([unpack_vectors(packed) for _, packed in pairs])
        self._by_topic = {
            get_local_name(topic): theme for theme in scheme.themes.values() for topic in theme.topics
        }

    def assign_themes(self, statements: Sequence[Statement], points: Vectors) -> list[Theme | None]:
        similarities = points @ self._prototypes.T
        meets_threshold = similarities.max(1) >= self._scheme.least_similarity
        return [
            self._scheme.themes.get(statement.fixed_theme or Iri())
            or self._by_topic.get(statement.topic)
            or (self._prototype_themes[nearest] if is_similar else None)
            for statement, nearest, is_similar in zip(
                statements, similarities.argmax(1), meets_threshold, strict=True
            )
        ]

    def serialise_assignments(
        self, database: Database, documents: Sequence[Iri], cached_rows: StatementRows | None
    ) -> Iterator[bytes]:
        """Yield the theme assignments of `documents` as N-Quads, one chunk of documents at a time."""
        with progress.step("Assigning themes", len(documents)) as advance, limit_to_one_thread():
            for statements in iter_statements(database, documents, cached_rows):
                lines = []
                themes = self.assign_themes(statements, self.space.embed_statements(statements))
                for statement, theme in zip(statements, themes, strict=True):
                    if theme:
                        lines += format_facts(
                            statement.iri, [(SG.hasTheme, f"<{theme.iri}>")], statement.document
                        )
                yield "".join(lines).encode()
                advance(len({statement.document for statement in statements}))

    def explain_assignment(self, database: Database, item: Iri, document: Iri) -> Row:
        statements = next(iter_statements(database, [document]))
        index = next((index for index, statement in enumerate(statements) if statement.iri == item), None)
        if index is None:
            raise InputError(f"<{item}> is not an opinion, or a sentence that holds none")
        parts = {name: vectors[index] for name, vectors in self.space.embed_parts(statements).items()}
        combined = np.sum(list(parts.values()), axis=0)
        norm = float(np.linalg.norm(combined)) or 1.0
        similarities = self._prototypes @ combined / norm
        best, *others = np.argsort(-similarities)
        runner_up = next(
            (other for other in others if self._prototype_themes[other] is not self._prototype_themes[best]),
            best,
        )
        stored = self._scheme.themes.get(database.get_value(item, SG.hasTheme))
        words = statements[index]._asdict() | {"document": "its other sentences"}
        return {
            "theme": stored and self._scheme.get_path(stored),
            "moved": stored is not None and stored is not self._prototype_themes[best],
            "nearest": self._scheme.get_path(self._prototype_themes[best]),
            "similarity": float(similarities[best]),
            "least_similarity": self._scheme.least_similarity,
            "next": self._scheme.get_path(self._prototype_themes[runner_up]),
            "next_similarity": float(similarities[runner_up]),
            "parts": [
                {"part": name, "words": words[name], "adds": float(self._prototypes[best] @ vector) / norm}
                for name, vector in parts.items()
                if vector.any()
            ],
        }


def sample_statements(database: Database, *, unassigned: bool = False) -> list[Statement]:
    """Return a deterministic sample of the statements of whole documents.

    `unassigned` prefers those without a theme.
    """
    # Sort in Python: Oxigraph would look up both hashes for every comparison.
    rows = database.select_cells(
        "themes/sample", unassigned=unassigned, sources=list_discovery_sources(database)
    )
    ranked = heapq.nsmallest(SAMPLE_STATEMENTS, rows)
    return take_sample_statements(database, [Iri(document) for _, _, document in ranked], None)


def take_sample_statements(
    database: Database, documents: Sequence[Iri], cached_rows: StatementRows | None
) -> list[Statement]:
    """Return the statements of `documents`, stopping after the document that reaches SAMPLE_STATEMENTS."""
    sample: list[Statement] = []
    for statements in iter_statements(database, documents, cached_rows):
        for _, document_statements in groupby(statements, lambda statement: statement.document):
            sample += islice(document_statements, SAMPLE_STATEMENTS)
            if len(sample) >= SAMPLE_STATEMENTS:
                return sample
    return sample
