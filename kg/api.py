"""The public API: `OpinionGraph`, whose methods delegate to the lower layers.

Those layers are imported lazily, so that a command loads only the modules that it needs.
"""

import dataclasses
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self, TypeVar, get_args

from pyoxigraph import Quad, Triple

from .document import Document, Span
from .errors import InputError
from .nlp.types import Mode, WordClass
from .opinions.core.topics import find_topic, resolve_merges
from .opinions.corrections import Change, Correction, changes, files, fix_edits
from .opinions.reports import Comparison, Filters, Report, Reports, Table
from .opinions.reports.linked import LinkedProperties
from .opinions.reports.options import ReportOptions
from .opinions.reports.report import build_report
from .opinions.reports.rows import Rows, RowUnit
from .opinions.reports.tables import KEYS
from .opinions.reports.themes import list_themes
from .opinions.reports.values import select_distinct_values
from .opinions.themes import codebook_file
from .opinions.themes.edits import ThemeEditor
from .opinions.themes.lookup import compute_unassigned_share, explain_assignment
from .opinions.themes.scheme import Scheme
from .outputs import write_atomically
from .query_limits import OWN_QUERIES, Limits
from .store import export, languages
from .store.directory import Store
from .store.export import Scope, Selection
from .store.results import Result, to_rdflib_graph
from .store.snapshots import Snapshot
from .store.workers import QueryPool, QueryResponse, Request
from .store.writer import Writer
from .substitution import Index, Model, Ranker, Slot, open_ranker, rank_candidates
from .vocab import CONCEPT, SG, G, Iri, Minter, Row, get_local_name, validate_iri

if TYPE_CHECKING:
    import networkx
    import rdflib

    from .linking.review import Kind
    from .linking.tables import LinkImportResult
    from .network.names import NameIndex
    from .network.nodes import Node as Node
    from .opinions.core.lexicon import GraphLexicon
    from .opinions.core.workers import BatchFunction, Job
    from .opinions.ingest.files import IngestedFile
    from .opinions.ingest.plan import Ingested
    from .sources.dates import Order
    from .store.remote import Endpoint
    from .validation import Findings
    from .wordspace.tagging import TaggingResult

__all__ = ["DEFAULT_STORE", "WIKIDATA", "OpinionGraph", "Request", "Scope"]

DEFAULT_STORE = "senticgraph-store"
WIKIDATA = "https://query.wikidata.org/sparql"

StrPath = str | os.PathLike[str]
T = TypeVar("T")


class OpinionGraph:
    """An opinion graph on disk. Its methods are named after the CLI commands.

    >>> graph = OpinionGraph("my-store")
    >>> graph.ingest_texts(["The battery is terrible.", "I love the screen."], source="notes").added
    2
    >>> [topic["name"] for topic in graph.reports().topics("negative").rows]
    ['battery']
    """

    def __init__(self, store: StrPath | None = None) -> None:
        """Use the store in the directory `store`, else $SENTICGRAPH_STORE, else ./senticgraph-store.

        The store is opened lazily; the first write creates a missing store.
        """
        directory = store or os.environ.get("SENTICGRAPH_STORE") or DEFAULT_STORE
        self.store = Store(Path(directory).expanduser().absolute(), _get_knowledge_directory, _migrate_store)
        self._default_knowledge: Snapshot | None = None
        self._lexicons: weakref.WeakKeyDictionary[Snapshot, GraphLexicon] = weakref.WeakKeyDictionary()
        self._rankers: dict[tuple[Model, Index], Ranker] = {}
        self._pools: dict[Limits, QueryPool] = {}
        self._pools_lock = threading.Lock()

    def close(self) -> None:
        """Release the open snapshot and stop the query workers. Later calls reopen them."""
        while self._pools:
            self._pools.popitem()[1].close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    # Store management

    def init(self, *, senticnet: StrPath | None = None, base_iri: str | None = None) -> None:
        """Create the store, optionally from the release file `senticnet` and with a custom `base_iri`."""
        self.store.create(senticnet=Path(senticnet) if senticnet else None, base_iri=base_iri)

    def backup(self, folder: StrPath) -> None:
        """Copy the store's last commit to the new directory `folder`. A writer may run concurrently."""
        self.store.copy_to(Path(folder).expanduser().absolute())

    def public(self) -> "OpinionGraph":
        """Return a read-only view that tracks this store's commits and excludes its personal data."""
        from .store.public import PublicStore

        _ = self.store.minter  # Migrate an old store now, because the read-only view cannot.
        view = OpinionGraph(self.folder)
        view.store = PublicStore(self.folder)
        return view

    @property
    def folder(self) -> Path:
        return self.store.path

    @property
    def base_iri(self) -> str:
        """The prefix of the IRIs that the store mints."""
        return self.store.minter.base

    def exists(self) -> bool:
        return self.store.exists()

    def revision(self) -> str:
        """Return an identifier that changes with the store's content, and release any outdated snapshot."""
        return self.store.get_revision()

    def writing(self, path: StrPath) -> AbstractContextManager[IO[bytes]]:
        """Open `path` for an atomic write. Raise an error if `path` is an ingested file."""
        self.store.inputs.check_output_path(Path(path))
        return write_atomically(Path(path))

    def knowledge(self) -> Snapshot:
        """Return the store's latest snapshot, or the default knowledge snapshot if the store does not exist."""
        if self.store.exists():
            return self.store.get_snapshot()
        if self._default_knowledge is None:
            self._default_knowledge = Snapshot(_get_knowledge_directory(None))
        return self._default_knowledge

    # Analysis without storage

    def analyze(self, text: str, *, mode: Mode = "full", target: Span | None = None) -> dict[str, Any]:
        """Return the polarity, sentences, cues and opinions of `text`, as a record of `analyze --format jsonl`.

        The store's corrections apply. If the store does not exist, the default knowledge is used and no store is
        created.

        >>> record = OpinionGraph().analyze("Residents said the bridge is ugly.")
        >>> [(row["holder_name"], row["topic"], row["label"]) for row in record["opinions"]]
        [('residents', 'bridge', 'negative')]
        """
        return next(self.analyze_many([Document(text, target=target)], mode=mode))

    def analyze_many(
        self, texts: Iterable[str | Document], *, mode: Mode = "full", workers: int | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yield one record for each of `texts`, in order.

        Thousands of texts are distributed over `workers` processes, by default one per core.
        """
        from .opinions.core.explanation import to_records

        return chain.from_iterable(self._run_analysis(to_records, texts, mode, workers))

    def analyze_stored(self, document: str, *, mode: Mode | None = None) -> dict[str, Any]:
        """Return the record of the stored `document`, with opinion fixes applied. An opinion's IRI is `document/id`."""
        from .opinions.core.explanation import build_stored_record

        return build_stored_record(*self._create_job(mode or self.document(document)["mode"]), Iri(document))

    def analyze_rdf(
        self, texts: Iterable[str | Document], *, mode: Mode = "full", workers: int | None = None
    ) -> Iterator[bytes]:
        """Yield the opinions that an ingest of `texts` would store, as one N-Quads chunk per batch."""
        from .opinions.core.explanation import to_nquads

        return self._run_analysis(to_nquads, texts, mode, workers)

    def analyze_nif(
        self, texts: Iterable[str | Document], *, mode: Mode = "full", workers: int | None = None
    ) -> list[Triple]:
        """Return the opinions in `texts` as NIF triples with Marl annotations."""
        from .opinions.core.explanation import to_nif

        return list(dict.fromkeys(to_nif(self.analyze_rdf(texts, mode=mode, workers=workers))))

    # Document ingestion and removal

    def ingest(
        self,
        *paths: StrPath,
        source: str | None = None,
        text_column: str | Sequence[str] | None = None,
        id_column: str | None = None,
        author_column: str | None = None,
        date_column: str | None = None,
        subject_column: str | None = None,
        question_column: str | None = None,
        speaker_column: str | None = None,
        staff_values: str | Sequence[str] = (),
        keep_placeholders: bool = False,
        date_order: "Order | None" = None,
        header: bool | None = None,
        encoding: str | None = None,
        mode: Mode = "full",
        workers: int | None = None,
        scheduler: str | None = None,
        allow_repeats: bool = False,
        replace: bool = False,
    ) -> list["IngestedFile"]:
        """Analyse and store the files or directories in `paths`.

        Rows that are already stored are skipped, so a repeated call resumes an ingest. Every file is validated
        before the first write. Unspecified columns are detected. Each cell of a text column becomes a document,
        except a placeholder and a row whose `speaker_column` says staff or has one of `staff_values`.
        """
        from .opinions.core.workers import Workers
        from .opinions.ingest.files import ingest_files
        from .opinions.ingest.plan import IngestPermissions
        from .sources import Columns

        columns = Columns(
            text=text_column,
            id=id_column,
            author=author_column,
            date=date_column,
            subject=subject_column,
            date_order=date_order,
            header=header,
            question=question_column,
            speaker=speaker_column,
            staff_values=(staff_values,) if isinstance(staff_values, str) else tuple(staff_values),
            keep_placeholders=keep_placeholders,
        )
        with self.store.inputs.record_paths(map(Path, paths)), self._tag_new_documents_on_exit():
            return ingest_files(
                self.store,
                [os.fspath(path) for path in paths],
                columns,
                mode,
                Workers(workers, scheduler),
                source=source,
                encoding=encoding,
                allowed=IngestPermissions(allow_repeats, replace),
            )

    def ingest_texts(
        self,
        texts: Iterable[str | Document],
        *,
        source: str,
        mode: Mode = "full",
        workers: int | None = None,
        allow_repeats: bool = False,
    ) -> "Ingested":
        """Analyse and store the in-memory `texts` under `source`. A Document's `key`, if set, is its id."""
        from .opinions.core.batches import to_documents
        from .opinions.core.workers import Workers
        from .opinions.ingest import pipeline
        from .opinions.ingest.plan import Ingested, IngestInput, IngestPermissions

        result = Ingested(source)
        with self._tag_new_documents_on_exit():
            pipeline.ingest_inputs(
                self.store,
                [IngestInput(to_documents(texts), result)],
                mode,
                Workers(workers),
                IngestPermissions(allow_repeats, replacing=True),
            )
        return result

    def ingest_sample(self, *, mode: Mode = "full") -> "Ingested":
        """Ingest the packaged sample of synthetic reviews and news sentences in `mode`."""
        from .sample import SAMPLE

        return self.ingest(SAMPLE, mode=mode)[0]

    def sources(self) -> list[str]:
        """Return the names of the stored sources."""
        if not self.store.exists():
            return []
        return [row["name"] for row in self.store.get_snapshot().select_rows("store/sources")]

    def unfinished_sources(self) -> list[str]:
        """Return the names of the sources whose last ingest was interrupted."""
        return [source for source in self.sources() if source in self.store.unfinished]

    def remove(self, source: str | None = None, *, ids: Iterable[str] = (), iris: Iterable[str] = ()) -> int:
        """Delete all of `source`, only its documents with `ids`, or the documents `iris`. Return the document count."""
        from .opinions.corrections.erasure import erase_documents

        return erase_documents(self.store, source, list(ids), list(iris))

    def reanalyze(self, *, mode: Mode | None = None, workers: int | None = None) -> int:
        """Reanalyse the documents scored by older models or in a mode other than `mode`. Return their count."""
        from .opinions.core.workers import Workers
        from .opinions.ingest import pipeline

        return pipeline.reanalyze_documents(self.store, mode, Workers(workers))

    # Reports

    def report(
        self,
        by: str | Sequence[str] | None = None,
        filters: Filters | None = None,
        *,
        limit: int = 10,
        groups: int | None = None,
        drivers: str | None = None,
        changes: Comparison | None = None,
        topics: bool = True,
    ) -> Report:
        """Build a report of complaints and praise by theme and topic, with quotes, overall or per group of `by`.

        `by` names subject, a period, source, question, theme, holder or a column. `groups` limits the report to
        that many largest groups. `drivers` names a numeric column, by default the rating. `changes` specifies the
        comparison, by default earlier against later documents. If `topics` is false, the `limit` most praised and
        criticised topics are omitted.
        """
        keys = [by] if isinstance(by, str) else list(dict.fromkeys(by or ()))
        return build_report(
            self.reports(filters),
            ReportOptions(keys, limit, groups, drivers, changes or Comparison(), topics),
        )

    def rows(self, filters: Filters | None = None, *, per: RowUnit = "document") -> Rows:
        """Return one flat row `per` document or opinion matching `filters`, in file order, with the input columns.

        >>> graph = OpinionGraph("my-store")
        >>> ingested = graph.ingest_texts(["The soup was awful."], source="notes")
        >>> [(row["label"], row["criticised"]) for row in graph.rows()]
        [('negative', ['soup'])]
        """
        return Rows(self.reports(filters), per)

    def reports(self, filters: Filters | None = None) -> Reports:
        """Return the individual report tables, each with its SPARQL, over the documents that match `filters`."""
        return Reports(self.store.get_snapshot(), self.store.minter, filters or Filters())

    def columns(self) -> list[str]:
        """Return the headers of the ingested files' metadata columns."""
        return self.store.get_snapshot().select_column("reports/columns")

    def linked_properties(self) -> list[str]:
        """Return the names of the subjects' properties in loaded graphs. Reports accept them as column names."""
        return LinkedProperties(self.store.get_snapshot()).list_names(taken=[*KEYS, *self.columns()])

    def choices(self) -> dict[str, list[str]]:
        """Return the valid values of the `theme` and `question` filters."""
        snapshot = self.store.get_snapshot()
        scheme = Scheme.from_database(snapshot, self.store.minter)
        themes = [theme.name for theme in scheme.themes.values() if not theme.parent and not theme.is_hidden]
        return {
            "theme": sorted(themes),
            "question": sorted(select_distinct_values(snapshot, SG.question)),
        }

    def topic_reported_as(self, name: str) -> str:
        """Resolve the topic `name`, which is user input or a name from before a merge, to its name in reports."""
        database = self.store.get_snapshot()
        return get_local_name(resolve_merges(database, find_topic(database, self.store.minter, name)))

    # Themes. `lexicon_undo` reverts any theme change.

    def has_themes(self) -> bool:
        return bool(Scheme.from_database(self.store.get_snapshot(), self.store.minter).themes)

    def theme_list(self, filters: Filters | None = None) -> list[Row]:
        """Return each `theme` with its `parent`, `documents`, `complaints` and `praise`, counted under `filters`."""
        return list_themes(self.reports(filters))

    def theme_unassigned(self) -> float:
        """Return the fraction of English documents that have no theme."""
        return compute_unassigned_share(self.store.get_snapshot())

    def theme_why(self, opinion: str) -> Row:
        """Return the two nearest themes of `opinion`, and the contributions of its sentence, topic and reason."""
        return explain_assignment(self.store.get_snapshot(), self.store.minter, validate_iri(opinion))

    def theme_discover(self, *, more: bool = False) -> Change:
        """Rediscover the themes. If `more` is true, keep the existing ones and add themes for unassigned opinions."""
        return self._edit_themes(
            "find more themes" if more else "find the themes",
            lambda editor: editor.discover_themes(more=more),
        )

    def theme_import(self, codebook: StrPath) -> Change:
        """Replace the themes with those of `codebook`: a file path, or the IRI of a loaded SKOS scheme or graph."""
        if Path(codebook).exists() or ":" not in os.fspath(codebook):
            name, entries = Path(codebook).name, codebook_file.read_codebook(Path(codebook))
        else:
            name = os.fspath(codebook)
            entries = codebook_file.read_loaded_scheme(self.store.get_snapshot(), name)
        return self._edit_themes(
            f"import the themes of {name!r}", lambda editor: editor.replace_with(entries), may_create=True
        )

    def theme_rename(self, name: str, new_name: str) -> Change:
        return self._edit_themes(
            f"rename the theme {name!r} to {new_name!r}", lambda editor: editor.rename_theme(name, new_name)
        )

    def theme_merge(self, names: str | Sequence[str], into: str) -> Change:
        source_names = [names] if isinstance(names, str) else names
        description = f"merge the theme {', '.join(map(repr, source_names))} into {into!r}"
        return self._edit_themes(description, lambda editor: editor.merge_themes(source_names, into))

    def theme_move(self, name: str, into: str | None = None) -> Change:
        """Move the theme `name` under `into`, or to the top level if `into` is None.

        If `name` is a topic, assign its opinions to the theme `into`.
        """
        description = f"move {name!r} to {repr(into) if into else 'the top'}"
        return self._edit_themes(description, lambda editor: editor.move_theme_or_topic(name, into))

    def theme_hide(self, name: str, *, hidden: bool = True) -> Change:
        description = f"{'hide' if hidden else 'show'} the theme {name!r}"
        return self._edit_themes(description, lambda editor: editor.set_hidden(name, hidden=hidden))

    # Corrections. Each rescores the stored documents; `dry_run` reports the change without committing it.

    def lexicon_set(
        self,
        concept: str,
        polarity: float,
        topic: str | None = None,
        *,
        note: str | None = None,
        author: str | None = None,
        exact: bool = False,
        replaces: tuple[str, str | None] | None = None,
        dry_run: bool = False,
    ) -> Change:
        """Set the `polarity` (-1 to 1) of the word or phrase `concept`, for `topic` or for all topics.

        If `exact` is true, `concept` is used verbatim as a cue's concept. `replaces` is the concept and topic of a
        correction to delete in the same change.

        >>> graph = OpinionGraph("my-store")
        >>> change = graph.lexicon_set("crunchy", -0.8)
        >>> graph.analyze("The hinge is crunchy.")["label"]
        'negative'
        """
        correction = Correction(concept, polarity, topic, note or None, author or None, is_exact=exact)
        description = f"set {concept!r} to {polarity:g}{_format_topic_scope(topic)}"
        if replaces and replaces != (concept, topic):
            description += f", in place of {replaces[0]!r}{_format_topic_scope(replaces[1])}"
        return changes.apply_change(
            self.store,
            description,
            lambda editor: editor.replace_correction(replaces, correction),
            dry_run=dry_run,
            may_create=True,
        )

    def lexicon_unset(self, concept: str, topic: str | None = None, *, dry_run: bool = False) -> Change:
        description = f"unset {concept!r}{_format_topic_scope(topic)}"
        return changes.apply_change(
            self.store, description, lambda editor: editor.unset_correction(concept, topic), dry_run=dry_run
        )

    def lexicon_import(self, path: StrPath, *, dry_run: bool = False) -> Change:
        """Import corrections from `path`: an exported .ttl file, or a table of concept, polarity and optional topic."""
        file = Path(path)
        return changes.apply_change(
            self.store,
            f"import {file.name!r}",
            lambda editor: files.import_corrections(editor, file),
            dry_run=dry_run,
            may_create=True,
        )

    def lexicon_undo(self, *, dry_run: bool = False) -> Change:
        """Revert the latest change that has not been undone."""
        minter = self.store.minter
        with self.store.open_writer() as writer:
            return changes.undo_change(writer, minter, dry_run=dry_run)

    def lexicon_list(self) -> Table:
        database = self.store.get_snapshot()
        return dataclasses.replace(
            Table.from_query(database, "corrections/list"), rows=files.list_corrections(database)
        )

    def lexicon_history(self) -> Table:
        """Return the changes that can be undone, latest first."""
        return Table.from_query(self.store.get_snapshot(), "corrections/history", limit=None)

    def lexicon_export(self) -> str:
        """Serialise the active corrections and merges as Turtle."""
        return files.export_turtle(self.store.get_snapshot())

    def opinion_set(
        self,
        iri: str,
        *,
        label: str | None = None,
        topic: str | None = None,
        theme: str | None = None,
        holder: str | None = None,
        note: str | None = None,
        author: str | None = None,
        dry_run: bool = False,
    ) -> Change:
        """Override the `label`, `topic`, `theme` or `holder` of the opinion `iri`. The fix survives reanalysis."""
        fix_request = fix_edits.FixRequest(label, topic, theme, holder)
        return fix_edits.fix_opinion(self.store, iri, fix_request, note=note, author=author, dry_run=dry_run)

    def opinion_drop(
        self, iri: str, *, note: str | None = None, author: str | None = None, dry_run: bool = False
    ) -> Change:
        return fix_edits.fix_opinion(self.store, iri, None, note=note, author=author, dry_run=dry_run)

    def opinion_list(self) -> Table:
        """Return the active opinion fixes."""
        return files.list_fixes(self.store.get_snapshot())

    def topic_merge(self, names: str | Sequence[str], into: str, *, dry_run: bool = False) -> Change:
        """Merge the topics `names` into the topic `into`, for stored documents and later ingests."""
        source_names = [names] if isinstance(names, str) else names
        description = f"merge {', '.join(map(repr, source_names))} into {into!r}"
        return changes.apply_change(
            self.store, description, lambda editor: editor.merge_topics(source_names, into), dry_run=dry_run
        )

    def holder_merge(self, names: str | Sequence[str], into: str, *, dry_run: bool = False) -> Change:
        """Make `names` aliases of `into`, as holders and as topics, for stored documents and later ingests."""
        source_names = [names] if isinstance(names, str) else names
        description = f"merge the holder {', '.join(map(repr, source_names))} into {into!r}"
        return changes.apply_change(
            self.store, description, lambda editor: editor.merge_holders(source_names, into), dry_run=dry_run
        )

    def topic_rename(self, name: str, new_name: str, *, dry_run: bool = False) -> Change:
        description = f"rename {name!r} to {new_name!r}"
        return changes.apply_change(
            self.store, description, lambda editor: editor.rename_topic(name, new_name), dry_run=dry_run
        )

    def topic_split(self, name: str, *, dry_run: bool = False) -> Change:
        """Revert the merge or renaming of the topic `name`."""
        return changes.apply_change(
            self.store, f"split {name!r} off", lambda editor: editor.split_topic(name), dry_run=dry_run
        )

    def topic_merges(self) -> dict[str, str]:
        """Return the current name of each merged or renamed topic, keyed by its original name."""
        return files.list_merges(self.store.get_snapshot())

    # SPARQL

    def query(
        self, sparql: str, *, endpoint: "str | Endpoint | None" = None, limits: Limits = OWN_QUERIES
    ) -> Result:
        """Run `sparql` over the union of all graphs, or on `endpoint`. The standard prefixes are predeclared.

        >>> graph = OpinionGraph("my-store")
        >>> ingested = graph.ingest_texts(["The soup was awful."], source="notes")
        >>> graph.query("SELECT ?name { ?opinion sg:hasTopic/rdfs:label ?name }").rows
        [{'name': 'soup'}]
        """
        if endpoint is not None:
            from .store.remote import as_endpoint

            return as_endpoint(endpoint).query(sparql)
        response = self.answer(Request(sparql, base_iri=self.base_iri), limits)
        with response.body:
            return Result(response.body.read(), response.syntax)

    def answer(self, request: Request, limits: Limits) -> QueryResponse:
        """Run the SPARQL protocol `request` under `limits` in a worker process. Workers persist until `close`."""
        _ = self.store.minter
        with self._pools_lock:
            if limits not in self._pools:
                self._pools[limits] = QueryPool(self.store, limits)
            pool = self._pools[limits]
        return pool.run_request(request)

    # RDF export and import

    def export(
        self,
        output: StrPath | IO[bytes],
        *,
        format: str | None = None,
        scope: Scope = "opinions",
        source: str | None = None,
        personal: bool = False,
        emotions: bool = False,
    ) -> None:
        """Write RDF to `output`. `format` is an extension such as "ttl" or "nq.gz", by default that of `output`.

        `scope` is "opinions" (with the concepts that they mention), "network" or "everything". `source` restricts
        the export to one source's opinions. `personal` adds author names, metadata columns and the authors and
        notes of corrections, which "everything" always includes. `emotions` adds Hourglass emotions.
        """
        if isinstance(output, str | os.PathLike):
            self.store.inputs.check_output_path(Path(output))
        quads = self._iter_export_quads(scope, source, personal, emotions)
        export.write_file(quads, Path(output) if isinstance(output, str | os.PathLike) else output, format)

    def import_(self, path: StrPath) -> None:
        """Create this store, which must not exist yet, from the export at `path` with scope "everything"."""
        from .store.importing import load_export

        self.store.create_from(partial(load_export, Path(path)), may_be_old=True)

    def to_rdflib(
        self,
        *,
        scope: Scope = "opinions",
        source: str | None = None,
        personal: bool = False,
        emotions: bool = False,
    ) -> "rdflib.Graph":
        """Return the `export` of `scope` as an in-memory rdflib graph. Modifying it does not affect the store."""
        return to_rdflib_graph(self._iter_export_quads(scope, source, personal, emotions))

    def publish(
        self,
        endpoint: "str | Endpoint",
        *,
        scope: Scope = "opinions",
        source: str | None = None,
        personal: bool = False,
    ) -> int:
        """Synchronise the SPARQL Update `endpoint` with the `export` of `scope`. Return the number of quads sent."""
        from .store.remote import as_endpoint
        from .store.remote_publishing import publish_selection

        return publish_selection(self._create_selection(scope, source, personal), as_endpoint(endpoint))

    def describe(self, iri: str) -> list[Triple]:
        """Return the triples of the node `iri` and some incoming links; for a document, return its entire graph."""
        from .network.linked_data import describe_node

        return describe_node(self.store.get_snapshot(), validate_iri(iri))

    def describe_service(self, formats: Sequence[Iri], links: dict[str, Iri]) -> list[Triple]:
        """Return the SPARQL service description of a server with the result `formats` and the URLs in `links`."""
        return list(self.store.get_snapshot().run_query("exchange/service", formats=formats, **links))

    def describe_dataset(self, links: dict[str, Iri]) -> list[Triple]:
        """Return the store's VoID description, using the URLs in `links`."""
        return list(self.store.get_snapshot().run_query("exchange/void", base=self.base_iri, **links))

    # Concept network

    def concept(self, name: str, *, word_class: WordClass | None = None, similar: int = 0) -> Row:
        """Return the polarity, lookup tier and network relations of the word or phrase `name`.

        An unknown `name` has polarity 0 and `via` "none". `similar` is the number of nearest AffectiveSpace
        concepts to add.
        """
        return self.concepts([name], word_class=word_class, similar=similar)[0]

    def concepts(
        self, names: Sequence[str], *, word_class: WordClass | None = None, similar: int = 0
    ) -> list[Row]:
        from .network.concepts import describe_concepts

        return describe_concepts(self.knowledge(), names, word_class, similar)

    def priors(self, names: Sequence[str]) -> Table:
        """Return the prior that graph traversal gives each concept in `names`, per word class."""
        senses = [(CONCEPT[name], word_class) for name in names for word_class in get_args(WordClass)]
        return Table.from_query(
            self.store.get_snapshot(),
            "polarity/priors",
            senses=senses,
            corrections=G.corrections,
            walking=True,
        )

    def emotions(self, text: str, *, mode: Mode = "full") -> list[Row]:
        """Return the `text`, `polarity` and `emotions` (`mood`, `dimension`, `value`) of each sentence in `text`."""
        from .network.emotions import compute_unsaved_emotions

        return compute_unsaved_emotions(self.analyze_rdf([text], mode=mode), self.knowledge())

    def emotions_of(self, nodes: Sequence[str]) -> dict[Iri, list[Row]]:
        """Return the emotions of `nodes` (stored sentences, opinions and topics), keyed by IRI, strongest first."""
        from .network.emotions import compute_emotions

        return compute_emotions(self.store.get_snapshot(), list(dict.fromkeys(map(Iri, nodes))))

    def path(self, start: str, end: str) -> list[Row]:
        """Return a shortest path from `start` to `end` (names or IRIs): rows of `from`, `relation`, `forward`, `to`."""
        from .network import graphs

        knowledge = self.knowledge()
        return graphs.find_shortest_path(
            knowledge, graphs.find_node(knowledge, start), graphs.find_node(knowledge, end)
        )

    def to_networkx(self, around: Sequence[str] = (), *, depth: int = 2) -> "networkx.Graph":
        """Return the network within `depth` links of the nodes `around`, or the topic graph if there are none.

        The topic graph contains the store's topics and their communities.
        """
        from .network import graphs

        if not around:
            return graphs.build_topic_graph(self.store.get_snapshot())
        knowledge = self.knowledge()
        return graphs.build_neighbourhood(
            knowledge, [graphs.find_node(knowledge, name) for name in around], depth
        )

    def graphml(self, output: StrPath, around: Sequence[str] = (), *, depth: int = 2) -> "networkx.Graph":
        """Write the result of `to_networkx` to `output` as GraphML, and return it."""
        import networkx

        graph = self.to_networkx(around, depth=depth)
        with self.writing(output) as file:
            networkx.write_graphml(graph, file)
        return graph

    def senticnet_entry(self, name: str, language: str = "en") -> list[Triple] | None:
        """Return the published SenticNet triples of the concept `name` in `language`.

        The list is empty if `name` has no entry. The result is None if the store lacks `language`.
        """
        from .network.linked_data import read_senticnet_entry

        return read_senticnet_entry(self.store.get_snapshot(), language, name)

    def language_add(self, language: str, senticnet: StrPath | None = None) -> None:
        """Add the BabelSenticNet `language`, from the release file `senticnet` or else from the senticnet package."""
        from .knowledge.languages import add_language

        with self.store.open_writer() as writer:
            add_language(writer, language, Path(senticnet) if senticnet else None)
            writer.commit()

    def language_remove(self, language: str) -> None:
        languages.remove_language(self.store, language)

    def language_list(self) -> list[Row]:
        """Return the `language`, `graph` and `release` of each added language."""
        return self.store.get_snapshot().select_rows("exchange/languages")

    # Browsing

    def search(self, text: str, *, kind: str | None = None, limit: int = 10) -> list["Node"]:
        """Return up to `limit` completions of `text`: the store's topics, entities and holders, then network nodes.

        `kind` restricts the results to "topic", "entity" or "holder".
        """
        return list(
            self.nodes(self._name_index.complete_name(self.store.get_snapshot(), text, kind, limit)).values()
        )

    def nodes(self, iris: Iterable[str]) -> dict[Iri, "Node"]:
        """Return the `Node` of each of `iris`, in order. An unknown node's label is derived from its IRI."""
        from .network.nodes import describe_nodes

        return describe_nodes(self.store.get_snapshot(), iris)

    def facts(self, iri: str) -> Table:
        """Return each `property` of the node `iri`, with its object as `node` or `value`."""
        return Table.from_query(self.store.get_snapshot(), "browse/facts", node=validate_iri(iri))

    def referrers(self, iri: str, limit: int | None = None, offset: int = 0) -> Table:
        """Return each `node` that links to `iri`, with the linking `property`."""
        return Table.from_query(
            self.store.get_snapshot(), "browse/referrers", node=validate_iri(iri), limit=limit, offset=offset
        )

    def links(self, iri: str, limit: int | None = None, offset: int = 0) -> Table:
        """Return the `source`, `relation` and `target` of each link of `iri`, paginated per relation and direction."""
        return Table.from_query(
            self.store.get_snapshot(), "browse/links", node=validate_iri(iri), limit=limit, offset=offset
        )

    def path_table(self, start: str, end: str) -> Table:
        """Return the `path` from `start` to `end` as a table, with a query that yields its rows."""
        steps = [(number, *step.values()) for number, step in enumerate(self.path(start, end), 1)]
        return Table.from_query(self.knowledge(), "browse/path", steps=steps)

    def links_among(self, iris: Sequence[str]) -> list[Row]:
        return self.store.get_snapshot().select_rows("browse/links_among", nodes=set(map(validate_iri, iris)))

    def document(self, iri: str) -> Row:
        """Return the `text`, `polarity`, `source`, `subject`, `date`, `author` and `mode` of the document `iri`."""
        rows = self.store.get_snapshot().select_rows("browse/document", document=validate_iri(iri))
        if not rows:
            raise InputError(f"There is no document <{iri}>")
        return rows[0] | {"iri": iri}

    # Links to other graphs, and validation

    def load(self, path: StrPath, graph: str | None = None, *, public: bool = False) -> Row:
        """Load the RDF file `path` into the named graph `graph`, replacing its content.

        `graph` defaults to an IRI derived from the file name. A public server exposes the graph only if `public` is
        true.
        """
        from .store.loaded import load_graph

        return load_graph(self.store, Path(path), graph, public=public)

    def unload(self, graph: StrPath | None = None) -> str:
        """Delete the loaded `graph`, given by IRI or file name. It may be omitted if only one graph is loaded."""
        from .store.loaded import unload_graph

        return unload_graph(self.store, None if graph is None else os.fspath(graph))

    def loaded(self) -> list[Row]:
        """Return the `graph`, `file`, `triples` and `public` fields of each loaded graph."""
        from .store.loaded import list_loaded_graphs

        return list_loaded_graphs(self.store.get_snapshot())

    def link(
        self,
        endpoint: "str | Endpoint" = WIKIDATA,
        *,
        names: Sequence[str] | None = None,
        limit: int = 200,
        again: bool = False,
        contact: str | None = None,
    ) -> list[Row]:
        """Look up the `limit` most mentioned names at `endpoint`, and store the matches as link proposals.

        Wikidata requires `contact`, an email address, which defaults to $SENTICGRAPH_CONTACT.
        """
        from .linking.proposals import propose_links
        from .store.remote import as_endpoint

        return propose_links(self.store, as_endpoint(endpoint, contact), names or None, limit, again=again)

    def link_list(self, name: str | None = None) -> list[Row]:
        return self.store.get_snapshot().select_rows("links/list", name=name)

    def link_accept(self, name: str, match: str | None = None, *, kind: "Kind | None" = None) -> list[str]:
        """Link the subject, entity or topic `name` by `owl:sameAs` to `match`, by default its first proposal."""
        from .linking.review import accept_link

        return accept_link(self.store, name, match, kind)

    def link_reject(self, name: str, match: str | None = None, *, kind: "Kind | None" = None) -> list[str]:
        """Reject the link from `name` to `match`, or all links of `name` if `match` is None."""
        from .linking.review import reject_link

        return reject_link(self.store, name, match, kind)

    def link_import(self, path: StrPath, *, kind: "Kind | None" = None) -> "LinkImportResult":
        """Accept the links in the table at `path`, which has the columns name and iri."""
        from .linking.tables import import_links

        return import_links(self.store, Path(path), kind)

    def check(self, path: StrPath | None = None, *, sample: int | None = None) -> "Findings":
        """Validate the RDF file `path`, else the store or `sample` of its documents. The result is truthy if valid."""
        from .validation import check_batches, iter_store_batches, read_file_triples

        if path is None:
            return check_batches(iter_store_batches(self.store.get_snapshot(), self.base_iri, sample))
        return check_batches([read_file_triples(Path(path))])

    # Learning from text

    def substitute(
        self,
        text: str,
        target: Span | str,
        candidates: Sequence[str] | None = None,
        *,
        model: Model = "bert",
        index: Index = "sum",
        limit: int = 10,
    ) -> list[str]:
        """Rank substitutes for `target` (a span or a word) in `text`, best first. All given `candidates` are ranked."""
        slot = Slot.from_target(text, target)
        return rank_candidates(self._get_ranker(model, index), slot, candidates, limit)

    def substitute_file(
        self, path: StrPath, *, model: Model = "bert", index: Index = "sum", limit: int = 10
    ) -> Iterator[Row]:
        """Yield `text`, `target` and `substitutes` for each row of the file `path`.

        Input rows have `text`, `target` and optionally `candidates`.
        """
        from .substitution.files import substitute_rows

        return substitute_rows(self._get_ranker(model, index), os.fspath(path), limit)

    def discover(
        self, *paths: StrPath, text_column: str | None = None, min_count: int = 5, train_seconds: float = 0
    ) -> str:
        """Return the primitives of the corpus in `paths` as Turtle. Nonzero `train_seconds` needs the `train` extra."""
        from .learning.discovery.turtle import discover_primitives
        from .sources import iter_texts

        texts = iter_texts(paths, text_column)
        return discover_primitives(texts, self.knowledge(), min_count, train_seconds)

    def learn(
        self,
        path: StrPath,
        label_column: str,
        *,
        text_column: str | None = None,
        background: Sequence[StrPath] = (),
        source: str | None = None,
        only: Literal["positive", "negative", "neutral"] | None = None,
        tag: bool = True,
    ) -> "TaggingResult":
        """Train a classifier on `label_column` of the file `path`, and tag stored and later documents.

        `source` and `only` restrict which documents are tagged.
        """
        from .sources import Columns, iter_texts, open_source
        from .wordspace.scope import TaggingScope
        from .wordspace.tagging import train_tagger

        unlabelled_texts = iter_texts(background)
        with open_source(os.fspath(path), Columns(text=text_column), text_only=True) as file:
            return train_tagger(
                file,
                label_column,
                unlabelled_texts,
                self.knowledge(),
                self.store,
                TaggingScope(source, only) if tag else None,
            )

    # Private helpers

    def _run_analysis(
        self, work: "BatchFunction[T]", texts: Iterable[str | Document], mode: Mode, workers: int | None
    ) -> Iterator[T]:
        from .opinions.core.explanation import build_unsaved_batches
        from .opinions.core.workers import Workers, run_batches

        job, lexicon = self._create_job(mode)
        yield from run_batches(work, job, build_unsaved_batches(texts, job.minter), Workers(workers), lexicon)

    def _create_job(self, mode: Mode) -> tuple["Job", "GraphLexicon"]:
        from .opinions.core.explanation import UNSAVED_MINTER
        from .opinions.core.lexicon import GraphLexicon
        from .opinions.core.workers import Job

        knowledge = self.knowledge()
        minter = self.store.minter if self.store.exists() else UNSAVED_MINTER
        if (lexicon := self._lexicons.get(knowledge)) is None:
            # A strong reference would keep an outdated snapshot on disk.
            lexicon = self._lexicons[knowledge] = GraphLexicon(weakref.proxy(knowledge))
        return Job.from_snapshot(knowledge, lexicon.rules, minter, mode), lexicon

    def _iter_export_quads(
        self, scope: Scope, source: str | None, personal: bool, emotions: bool
    ) -> Iterator[Quad]:
        from .network.emotions import iter_quads_with_emotions

        selection = self._create_selection(scope, source, personal)
        return iter_quads_with_emotions(selection) if emotions else selection.iter_quads()

    def _create_selection(self, scope: Scope, source: str | None, personal: bool) -> Selection:
        return Selection(self.store.get_snapshot(), self.store.minter, scope, source, personal)

    def _edit_themes(
        self, description: str, edit: Callable[[ThemeEditor], None], *, may_create: bool = False
    ) -> Change:
        return changes.apply_change(
            self.store,
            description,
            lambda editor: edit(ThemeEditor(editor.database, editor.minter)),
            dry_run=False,
            may_create=may_create,
        )

    @contextmanager
    def _tag_new_documents_on_exit(self) -> Iterator[None]:
        """Tag new documents with the classifiers trained by `learn` when the block exits."""
        from .wordspace.scope import tag_new_documents

        yield
        tag_new_documents(self.store)

    def _get_ranker(self, model: Model, index: Index) -> Ranker:
        if (model, index) not in self._rankers:
            self._rankers[model, index] = open_ranker(model, index)
        return self._rankers[model, index]

    @cached_property
    def _name_index(self) -> "NameIndex":
        from .network.names import NameIndex

        return NameIndex()


def _get_knowledge_directory(senticnet: Path | None) -> Path:
    from .knowledge.build import get_knowledge_directory

    return get_knowledge_directory(senticnet)


def _migrate_store(writer: Writer, minter: Minter) -> None:
    from .migration import migrate_store

    migrate_store(writer, minter)


def _format_topic_scope(topic: str | None) -> str:
    return f" for {topic!r}" if topic else ""
