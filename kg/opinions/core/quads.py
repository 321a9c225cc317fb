"""Serialisation of a reading as N-Quads, in the schema of docs/rdf.md. The scoring queries add the scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ...document import Document, Span
from ...nlp.analysis import pack_analyses
from ...nlp.types import Cue, Frame, Name, Reading, Sense, Sentence, Topic
from ...nquads import TRUE, Facts, format_double, format_facts, format_integer, format_string
from ...vocab import (
    CONCEPT,
    DCT,
    MARL,
    NIF,
    PRIMITIVE,
    PROV,
    RDF,
    RDFS,
    SG,
    SKOS,
    XSD,
    G,
    Iri,
    Minter,
    compute_digest,
    get_local_name,
)
from .lexicon import PriorLookup
from .reasons import Quality, find_reasons

_KINDS_BY_TAG = {
    "PERSON": "person",
    "ORG": "organization",
    "GPE": "place",
    "LOC": "place",
    "FAC": "place",
    "PRODUCT": "product",
    "WORK_OF_ART": "work_of_art",
    "EVENT": "event",
    "NORP": "group",
}
_get_concept_iri = lru_cache(maxsize=50_000)(CONCEPT.__getitem__)


@dataclass(frozen=True, slots=True)
class DocumentRecord:
    """A document with its IRI, source and author in a store."""

    iri: Iri
    source: Iri
    author: Iri | None
    document: Document
    fingerprint: str | None = None
    """Set for a row that is to be stored; its cells and author name are then also written."""
    parse: str | None = None
    """The stored encoder output for the document."""


def get_part_iri(parent: str, kind: str, index: int) -> Iri:
    """Return the IRI of part `index` of `parent`. `kind` is "s" for a sentence, "c" for a cue, and so on."""
    return Iri(f"{parent}/{kind}{index}")


def iter_opinions(iri: Iri, sentence: Sentence) -> Iterator[tuple[Iri, Frame]]:
    """Yield each frame of `sentence` with an IRI built from its offsets, which other frames cannot change."""
    name_counts: Counter[str] = Counter()
    for frame in sentence.frames:
        name = f"o{frame.get_extent(sentence.span)[0]}" + (f"-{min(frame.target)[0]}" if frame.target else "")
        name_counts[name] += 1
        yield Iri(f"{iri}/{name}" + (f"_{name_counts[name]}" if name_counts[name] > 1 else "")), frame


def get_parse_iri(document: Iri) -> Iri:
    return Iri(f"{document}/parse")


def get_document_iri(parse: Iri) -> Iri:
    return Iri(parse.removesuffix("/parse"))


def serialise_parses(entries: Sequence[DocumentRecord], readings: Sequence[Reading]) -> dict[Iri, str]:
    """Return N-Quads of the lemmas and parses of `entries`, so that corrections can search and skip the encoder."""
    parses = {}
    for entry, reading in zip(entries, readings, strict=True):
        lemmas = "\n".join(f" {' '.join(sentence.lemmas)} " for sentence in reading.sentences)
        facts = [
            (SG.lemmas, format_string(lemmas)),
            (SG.parse, format_string(pack_analyses(reading.analyses))),
        ]
        parses[get_parse_iri(entry.iri)] = "".join(format_facts(get_parse_iri(entry.iri), facts, G.parses))
    return parses


@dataclass
class QuadBuilder:
    """An accumulator of N-Quads lines for a batch of documents."""

    minter: Minter
    model: Iri
    prior_lookups: Mapping[Sense, PriorLookup]
    kinds: Mapping[tuple[str, str], Sequence[Iri]]
    """The kinds of each (name, tag) pair in the network."""
    quality_primitives: Mapping[Sense, Iri] = field(default_factory=dict)
    reason_qualities: Mapping[Iri, Quality] = field(default_factory=dict)
    reasons: dict[Iri, list[Iri]] = field(default_factory=dict)
    """The reasons of each added opinion, the strongest first."""
    terms: list[str] = field(default_factory=list)
    """The lines that the scoring, counting and theme queries read."""
    details: list[str] = field(default_factory=list)
    """The remaining lines of the document graphs."""
    shared: set[str] = field(default_factory=set)
    """Descriptions of the nodes that documents share."""
    shared_terms: set[str] = field(default_factory=set)
    """The lines about shared nodes that the scoring queries read."""
    _priors: dict[Sense, Iri] = field(default_factory=dict)
    _columns: dict[str, Iri] = field(default_factory=dict)
    _topics: dict[Topic, Iri] = field(default_factory=dict)

    def add_document(self, entry: DocumentRecord, reading: Reading) -> None:
        iri, document = entry.iri, entry.document
        terms = [(SG.source, f"<{entry.source}>")]
        facts = [
            (RDF.type, f"<{SG.Document}>"),
            (RDF.type, f"<{NIF.Context}>"),
            (NIF.isString, format_string(document.text)),
            (PROV.wasGeneratedBy, f"<{self.model}>"),
            (DCT.language, format_string(reading.language)),
        ]
        if document.question:
            facts.append((SG.question, format_string(document.question)))
        if not reading.is_scored:
            terms.append((MARL.hasPolarity, f"<{SG.Unscored}>"))
        if document.date:
            day = document.date.isoformat()
            terms += [(DCT.date, f'"{day}"^^<{XSD.date}>'), (SG.month, format_string(day[:7]))]
        if document.subject:
            terms.append((SG.subject, format_string(document.subject)))
            subject = self.minter.mint_node("subject", document.subject)
            facts.append(
                (DCT.subject, f"<{self._add_shared_node(G.catalog, subject, SG.Subject, document.subject)}>")
            )
        if entry.author:
            facts.append((PROV.wasAttributedTo, f"<{entry.author}>"))
            self._add_shared_node(G.catalog, entry.author, SG.Holder)
        self._add_facts(entry, iri, terms, facts)
        self._add_shared_node(G.catalog, entry.source, SG.Source, get_local_name(entry.source))
        if entry.fingerprint:
            self.add_row(entry)
        # A text with no words still gets a score.
        for index, sentence in enumerate(reading.sentences or [Sentence((0, len(document.text)))]):
            self._add_sentence(entry, get_part_iri(iri, "s", index), sentence)

    def add_row(self, entry: DocumentRecord) -> None:
        """Add the private data of `entry`: its cells, id, row number and author name."""
        document = entry.document
        facts = [(self._add_column(header), format_string(cell)) for header, cell in document.columns.items()]
        facts.append((SG.fingerprint, format_string(entry.fingerprint or "")))
        if document.key:
            facts.append((DCT.identifier, format_string(document.key)))
        if document.date_cell:
            facts.append((SG.dateCell, format_string(document.date_cell)))
        if document.row is not None:
            facts.append((SG.row, format_integer(document.row)))
        self.details += format_facts(entry.iri, facts, G.columns)
        if entry.author and entry.document.author:
            self.shared.update(
                format_facts(entry.author, [(RDFS.label, format_string(entry.document.author))], G.authors)
            )

    def _add_column(self, header: str) -> Iri:
        if header not in self._columns:
            self._columns[header] = self._add_shared_node(
                G.columns, self.minter.mint_column(header), SG.Column, header
            )
        return self._columns[header]

    def _add_sentence(self, entry: DocumentRecord, iri: Iri, sentence: Sentence) -> None:
        cues = [get_part_iri(iri, "c", index) for index in range(len(sentence.cues))]
        terms = [
            (NIF.referenceContext, f"<{entry.iri}>"),
            (NIF.anchorOf, _format_span_text(entry, [sentence.span])),
        ]
        # Without a remainder, the queries derive no total.
        terms.append(
            (SG.remainder, _format_term(sentence.remainder))
            if sentence.is_scored
            else (MARL.hasPolarity, f"<{SG.Unscored}>")
        )
        terms += [(SG.hasCue, f"<{cue}>") for cue in cues]
        terms += [(SG.hasIntent, f"<{SG[intent.capitalize()]}>") for intent in sentence.intents]
        facts = [
            (RDF.type, f"<{SG.Sentence}>"),
            *_format_offsets(sentence.span),
            *((SG.mentions, f"<{self._add_entity(name)}>") for name in sentence.names),
            *((SG.requested, _format_span_text(entry, [span])) for span in sentence.requested),
            *((SG.destination, _format_span_text(entry, [span])) for span in sentence.destination),
        ]
        self._add_facts(entry, iri, terms, facts)
        for cue_iri, cue in zip(cues, sentence.cues, strict=True):
            self._add_cue(entry, cue_iri, cue)
        for opinion, frame in iter_opinions(iri, sentence):
            self._add_opinion(entry, iri, opinion, frame, [cues[cue] for cue in frame.cues])
            reasons = find_reasons(frame, sentence.cues, self.quality_primitives, self.reason_qualities)
            self.reasons[opinion] = reasons
            reason_terms = [(SG.hasReason, f"<{reason}>") for reason in reasons]
            reason_terms += [(SG.hasFurtherReason, f"<{reason}>") for reason in reasons[1:]]
            self._add_facts(entry, opinion, reason_terms, [])

    def _add_cue(self, entry: DocumentRecord, iri: Iri, cue: Cue) -> None:
        terms = [
            (SG.concept, f"<{_get_concept_iri(cue.concept)}>"),
            (SG.patternGain, _format_term(cue.pattern_gain)),
            (SG.relevance, _format_term(cue.relevance)),
            (SG.context, _format_term(cue.context)),
        ]
        if (sense := (cue.concept, cue.word_class)) in self.prior_lookups:
            terms.append((SG.hasPrior, f"<{self._add_prior(sense)}>"))
        if cue.clause:
            terms.append((SG.clause, format_integer(cue.clause)))
        if cue.corrected_for:
            terms.append((SG.correctedFor, f"<{cue.corrected_for}>"))
        if cue.corrected_as:
            terms.append((SG.correctedAs, f"<{PRIMITIVE[cue.corrected_as]}>"))
        if cue.spares_clause:
            terms.append((SG.sparesClause, TRUE))
        facts = [(RDF.type, f"<{SG.Cue}>"), *_format_offsets(cue.span)]
        facts += [(SG.hasPattern, f"<{SG[pattern.name]}>") for pattern in cue.patterns]
        if cue.forced:
            facts.append((SG.forced, TRUE))
        self._add_facts(entry, iri, terms, facts)

    def _add_opinion(
        self, entry: DocumentRecord, sentence: Iri, iri: Iri, frame: Frame, cues: Sequence[Iri]
    ) -> None:
        terms = [(SG.inSentence, f"<{sentence}>"), (SG.remainder, _format_term(frame.remainder))]
        terms += [(SG.hasCue, f"<{cue}>") for cue in cues]
        if frame.orientation != 1:
            terms.append((SG.orientation, _format_term(frame.orientation)))
        if frame.topic:
            terms += self._build_topic_facts(entry, frame.topic)
        facts = [
            (RDF.type, f"<{SG.Opinion}>"),
            (RDF.type, f"<{MARL.Opinion}>"),
            (MARL.extractedFrom, f"<{entry.iri}>"),
            (SG.hasHolder, f"<{self._add_holder(entry, frame)}>"),
        ]
        self._add_facts(entry, entry.iri, [], [(MARL.hasOpinion, f"<{iri}>")])
        if frame.fix:
            terms.append((SG.fixedBy, f"<{frame.fix}>"))
        if frame.expression:
            terms.append((SG.expression, _format_span_text(entry, frame.expression)))
            facts += _format_offsets(*frame.expression)
        if frame.target:
            facts.append((SG.target, _format_span_text(entry, frame.target)))
        if frame.trigger:
            trigger = get_part_iri(iri, "t", 0)
            facts.append((SG.hasTrigger, f"<{trigger}>"))
            anchor = [
                (NIF.anchorOf, _format_span_text(entry, [_get_extent(frame.trigger)])),
                *_format_offsets(*frame.trigger),
            ]
            self._add_facts(entry, trigger, [], [(RDF.type, f"<{SG.Trigger}>"), *anchor])
        for index, subtopic in enumerate(frame.subtopics):
            role = get_part_iri(iri, "r", index)
            terms.append((SG.hasRole, f"<{role}>"))
            role_terms = self._build_topic_facts(entry, subtopic.topic)
            if subtopic.impact:
                role_terms.append((SG.impact, format_integer(subtopic.impact)))
            self._add_facts(entry, role, role_terms, [(RDF.type, f"<{SG.Role}>")])
        for index, rival in enumerate(frame.rivals):
            rival_iri = get_part_iri(iri, "v", index)
            terms.append((SG.hasRival, f"<{rival_iri}>"))
            rival_terms = self._build_topic_facts(entry, rival.topic)
            self._add_facts(entry, rival_iri, rival_terms, [(RDF.type, f"<{SG.Rival}>")])
        self._add_facts(entry, iri, terms, facts)

    def _add_holder(self, entry: DocumentRecord, frame: Frame) -> Iri:
        name = frame.holder_name
        if name is None:
            return entry.author or self._add_shared_node(
                G.catalog, self.minter.mint_author(None), SG.Holder, "the writer"
            )
        if frame.holder_is_entity:
            entity = self._add_shared_node(G.entities, self.minter.mint_node("entity", name), SG.Entity, name)
            return self._add_shared_node(G.entities, entity, SG.Holder)
        iri = Minter(f"{entry.iri}/").mint_node("holder", name)
        self._add_facts(entry, iri, [], [(RDF.type, f"<{SG.Holder}>"), (RDFS.label, format_string(name))])
        return iri

    def _add_prior(self, sense: Sense) -> Iri:
        if sense not in self._priors:
            value, via, path, inherited, primitive = lookup = self.prior_lookups[sense]
            iri = self._priors[sense] = self.minter.mint_node("prior", compute_digest(*map(str, lookup)))
            facts = [
                (SG.via, format_string(via)),
                (SG.path, format_string(path)),
                (SG.inherited, format_double(inherited)),
            ]
            if primitive:
                facts.append((SG.inheritedFrom, f"<{primitive}>"))
            self._add_shared_node(G.priors, iri, SG.Prior, facts=facts)
            self.shared_terms.update(format_facts(iri, [(SG.value, format_double(value))], G.priors))
        return self._priors[sense]

    def _build_topic_facts(self, entry: DocumentRecord, topic: Topic) -> list[tuple[Iri, str]]:
        subject = entry.document.subject
        if subject and topic.name.lower() == subject.lower():
            topic = Topic(subject, kind="subject")
        kind_facts = [] if topic.kind == "thing" else [(SG.namedAs, format_string(topic.kind))]
        return [(SG.namedTopic, f"<{self._add_topic(topic)}>"), *kind_facts]

    def _add_topic(self, topic: Topic) -> Iri:
        if topic not in self._topics:
            # "Echo", "echo" and "ECHO" are one topic. A subject is a user-defined label and keeps its case: the variant
            # "Black" is not the colour.
            name = topic.name if topic.kind in ("subject", "chosen") else topic.name.lower()
            iri = self._topics[topic] = self.minter.mint_node("topic", name)
            facts = [] if topic.kind == "chosen" else [(SG.kind, format_string(topic.kind))]
            if topic.kind == "name":
                entity = self._add_shared_node(
                    G.entities, self.minter.mint_node("entity", topic.name), SG.Entity, topic.name
                )
                facts.append((SG.denotes, f"<{entity}>"))
            elif topic.concept:
                facts.append((SG.denotes, f"<{_get_concept_iri(topic.concept)}>"))
            self._add_shared_node(G.topics, iri, SG.Topic, name, facts)
            if topic.broader:
                broader = self._add_shared_node(
                    G.topics, self.minter.mint_node("topic", topic.broader), SG.Topic, topic.broader
                )
                self.shared_terms.update(format_facts(iri, [(SKOS.broader, f"<{broader}>")], G.topics))
        return self._topics[topic]

    def _add_entity(self, name: Name) -> Iri:
        facts = [(SG.tag, format_string(name.tag))]
        facts += [
            (SG.isA, f"<{_get_concept_iri(kind)}>")
            for kind in (_KINDS_BY_TAG.get(name.tag), name.is_a)
            if kind
        ]
        facts += [(SG.isA, f"<{kind}>") for kind in self.kinds[name.name, name.tag]]
        return self._add_shared_node(
            G.entities, self.minter.mint_node("entity", name.name), SG.Entity, name.name, facts
        )

    def _add_facts(self, entry: DocumentRecord, iri: Iri, terms: Facts, facts: Facts) -> None:
        self.terms += format_facts(iri, terms, entry.iri)
        self.details += format_facts(iri, facts, entry.iri)

    def _add_shared_node(
        self, graph: Iri, iri: Iri, kind: Iri, label: str | None = None, facts: Facts = ()
    ) -> Iri:
        label_facts = [] if label is None else [(RDFS.label, format_string(label))]
        self.shared.update(format_facts(iri, [(RDF.type, f"<{kind}>"), *label_facts, *facts], graph))
        return iri


def _format_term(value: float) -> str:
    return format_double(round_term(value))


def round_term(term: float) -> float:
    """Round `term` to the stored precision. Further digits are noise."""
    return round(float(term), 6) + 0.0


def _get_extent(spans: Sequence[Span]) -> Span:
    return min(spans)[0], max(end for _, end in spans)


def _format_offsets(*spans: Span) -> Facts:
    start, end = spans[0] if len(spans) == 1 else _get_extent(spans)
    return (NIF.beginIndex, format_integer(start)), (NIF.endIndex, format_integer(end))


def _format_span_text(entry: DocumentRecord, spans: Sequence[Span]) -> str:
    return format_string(" ".join(entry.document.text[start:end] for start, end in spans))
