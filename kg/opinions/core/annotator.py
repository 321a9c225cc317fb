"""Annotation of documents as scored quads: every ingest step except the write. It needs no store."""

import re
import threading
import weakref
from collections.abc import Sequence
from typing import NamedTuple, get_args

from ...errors import InputError
from ...knowledge.build import get_knowledge_version
from ...nlp.reader import Reader
from ...nlp.types import Mode, Reading, Sense
from ...nquads import format_triples
from ...store.database import Database, WritableDatabase
from ...store.snapshots import Snapshot
from ...vocab import RDF, RDFS, SG, G, Iri, Minter, Triple, compute_digest
from .lexicon import GraphLexicon, PriorLookup, select_pattern_rows
from .overlay import apply_overlay
from .quads import DocumentRecord, QuadBuilder
from .scoring import derive_scores


class Model(NamedTuple):
    """The reader version and knowledge version that score a document."""

    iri: Iri
    mode: Mode
    label: str

    @classmethod
    def from_knowledge(cls, minter: Minter, mode: Mode, knowledge: Database) -> "Model":
        if mode not in get_args(Mode):
            raise InputError(f"The mode must be one of {', '.join(get_args(Mode))}, not {mode!r}")
        reader = Reader(mode)
        encoders = "+".join(reader.get_encoder_versions())
        # User-defined patterns do not change the version of the pattern graph.
        knowledge_digest = compute_digest(get_knowledge_version(knowledge), _get_pattern_digest(knowledge))
        label = f"reader {reader.get_version()}, encoder {encoders}, knowledge {knowledge_digest}"
        return cls(minter.mint_node("model", compute_digest(label)), mode, label)

    def can_reuse_parses(self, database: Database, stored_model: Iri) -> bool:
        """Return whether this model accepts the parses of the documents that `stored_model` scored."""
        stored = _parse_encoder_versions(database.get_value(stored_model, RDFS.label) or "")
        return bool(stored) and stored <= _parse_encoder_versions(self.label)

    def to_triples(self) -> list[Triple]:
        return [
            (self.iri, RDF.type, SG.Model),
            (self.iri, SG.mode, self.mode),
            (self.iri, RDFS.label, self.label),
        ]


def _parse_encoder_versions(label: str) -> set[str]:
    match = re.search(r"\bencoder ([^,]+)", label)
    return set(match[1].split("+")) if match else set()


_pattern_digests: weakref.WeakKeyDictionary[Database, str] = weakref.WeakKeyDictionary()


def _get_pattern_digest(database: Database) -> str:
    """Return a digest of the patterns in `database`. It is cached only for snapshots, which are immutable."""
    # `isinstance` would also accept a weak proxy, which cannot be a key.
    if not issubclass(type(database), Snapshot):
        return _hash_patterns(database)
    if database not in _pattern_digests:
        _pattern_digests[database] = _hash_patterns(database)
    return _pattern_digests[database]


def _hash_patterns(database: Database) -> str:
    return compute_digest(
        *(repr((*rule, phrase, language)) for rule, phrase, language in select_pattern_rows(database))
    )


def read_entries(
    entries: Sequence[DocumentRecord], lexicon: GraphLexicon, mode: Mode, threads: int = 1
) -> list[Reading]:
    """Return the reading of each of `entries` with corrections applied. A lock serialises access to the models."""
    documents, stored_parses = [entry.document for entry in entries], [entry.parse for entry in entries]
    with _READER_LOCK:
        readings = Reader(mode).read_documents(documents, lexicon, threads, stored_parses)
    return [apply_overlay(*pair, lexicon.rules) for pair in zip(entries, readings, strict=True)]


_READER_LOCK = threading.Lock()


class Annotation(NamedTuple):
    documents: bytes
    """The N-Quads of the document graphs."""
    shared: set[str]
    """N-Quads lines that describe shared nodes; other batches repeat most of them."""

    prior_lookups: dict[Sense, PriorLookup]
    scratch: Database
    """The in-memory database of score terms and derived scores."""
    reasons: dict[Iri, list[Iri]]
    """The reasons of each opinion, the strongest first."""


def annotate_entries(
    entries: Sequence[DocumentRecord],
    readings: Sequence[Reading],
    lexicon: GraphLexicon,
    minter: Minter,
    model: Model,
) -> Annotation:
    """Score `readings` in a scratch database that contains only their terms and corrections."""
    senses = {(c.concept, c.word_class) for reading in readings for s in reading.sentences for c in s.cues}
    names = {(name.name, name.tag) for reading in readings for s in reading.sentences for name in s.names}
    quads = QuadBuilder(
        minter,
        model.iri,
        prior_lookups := lexicon.look_up_priors(senses),
        lexicon.look_up_kinds(names),
        lexicon.look_up_qualities(senses),
        lexicon.reason_qualities,
    )
    for entry, reading in zip(entries, readings, strict=True):
        quads.add_document(entry, reading)

    scratch = WritableDatabase()
    scratch.load_nquads(terms := "".join(quads.terms).encode())
    scratch.load_nquads("".join(quads.shared_terms).encode())
    scores = derive_scores(scratch, lexicon, {name for name, _ in senses})
    documents = b"".join([terms, "".join(quads.details).encode(), scores])
    shared = quads.shared.union(quads.shared_terms, format_triples(G.catalog, model.to_triples()))
    return Annotation(documents, shared, prior_lookups, scratch, quads.reasons)
