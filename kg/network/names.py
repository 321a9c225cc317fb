"""Name completion. Oxigraph has no text index, so the labels are loaded once and searched in memory."""

import heapq
import threading
from bisect import bisect_left
from itertools import chain, islice
from pathlib import Path

from ..cache import get_or_build_entry
from ..knowledge.build import get_knowledge_version
from ..store.snapshots import Snapshot
from ..vocab import Iri


class NameIndex:
    """The name index of one store. Its names are reloaded after a commit, the network's only on a version change."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._store_names: dict[Path, list[tuple[str, str, Iri]]] = {}
        self._network_names_by_version: dict[str, list[str]] = {}

    def complete_name(self, snapshot: Snapshot, text: str, kind: str | None, limit: int) -> list[Iri]:
        """Return up to `limit` nodes whose names complete `text`.

        Exact matches come first, then the store's names up to half of `limit`, then the network's. With `kind`,
        only the store's names are searched.
        """
        prefix = _normalise_label(text)
        word_prefix = f" {prefix}"
        matching = [
            name
            for name in self._get_store_names(snapshot)
            if word_prefix in name[0] and kind in (None, name[1])
        ]
        store_nodes = [node for _, _, node in matching[:limit]]
        lines = [] if kind or not prefix else self._get_network_names(snapshot)
        lines = lines[bisect_left(lines, prefix) : bisect_left(lines, prefix + "\U0010ffff")]
        shortest = heapq.nsmallest(limit, lines, key=lambda line: line.index("\t"))
        network_nodes = [Iri(line.partition("\t")[2]) for line in shortest]
        exact_nodes = [
            node for line, node in zip(shortest, network_nodes, strict=True) if line.startswith(f"{prefix}\t")
        ]
        exact_matches = [node for key, _, node in matching if key == word_prefix] + exact_nodes
        return list(
            islice(
                dict.fromkeys(chain(exact_matches, store_nodes[: limit // 2], network_nodes, store_nodes)),
                limit,
            )
        )

    def _get_store_names(self, snapshot: Snapshot) -> list[tuple[str, str, Iri]]:
        """Return the key, kind and IRI of each name in `snapshot`. Keys start with a space, so any word can match."""
        with self._lock:
            if snapshot.path not in self._store_names:
                rows = snapshot.select_rows("browse/own_names")
                self._store_names = {
                    snapshot.path: [
                        (f" {_normalise_label(row['label'])}", row["kind"], row["node"]) for row in rows
                    ]
                }
            return self._store_names[snapshot.path]

    def _get_network_names(self, snapshot: Snapshot) -> list[str]:
        """Return the network's names as sorted lines of key, tab and IRI.

        The query takes seconds, so they are cached.
        """

        def write_names(directory: Path) -> None:
            rows = snapshot.run_query("browse/network_names")
            lines = sorted({f"{_normalise_label(label.value)}\t{node.value}" for node, label in rows})
            (directory / "names").write_text("\n".join(lines), encoding="utf-8")

        version = get_knowledge_version(snapshot)
        if (lines := self._network_names_by_version.get(version)) is None:
            lines = (
                (get_or_build_entry(f"names-{version}", write_names) / "names")
                .read_text(encoding="utf-8")
                .splitlines()
            )
            self._network_names_by_version = {version: lines}
        return lines


def _normalise_label(label: str) -> str:
    return " ".join(label.casefold().replace("_", " ").split())
