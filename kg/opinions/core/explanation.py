"""The output records of `analyze`, for text that is scored but not stored (docs/commands.md)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import pyoxigraph as ox

from ...document import Document
from ...errors import LimitError
from ...nlp.types import Cue, Frame, Reading, Sentence
from ...store.conformance import add_implied_quads
from ...vocab import CONCEPT, PROV, Iri, Minter, get_local_name
from .annotator import Annotation, annotate_entries, read_entries
from .batches import find_exceeded_limit, split_into_batches, to_documents
from .lexicon import GraphLexicon, PriorLookup
from .quads import DocumentRecord, get_part_iri, iter_opinions, round_term
from .scoring import DERIVED_PROPERTIES
from .stored import attach_parses, read_stored_entries
from .workers import Job

Record = dict[str, Any]

UNSAVED_MINTER = Minter("urn:senticgraph:unsaved:")


def build_unsaved_batches(texts: Iterable[str | Document], minter: Minter) -> Iterator[list[DocumentRecord]]:
    """Return `texts` in batches. `minter` must be the store's: corrections and merges refer to topics by IRI."""
    source = minter.mint_node("source", "unsaved")

    def iter_entries() -> Iterator[DocumentRecord]:
        for number, document in enumerate(to_documents(texts)):
            if exceeded_limit := find_exceeded_limit(document.text):
                raise LimitError(f"A text has {exceeded_limit}, which is the limit")
            # The index gives identical texts distinct IRIs.
            yield DocumentRecord(minter.mint_document(document.text, str(number)), source, None, document)

    return split_into_batches(iter_entries())


def build_stored_record(job: Job, lexicon: GraphLexicon, document: Iri) -> Record:
    """Re-analyse the stored `document` with its fixes. `is_stored_reading` is true if the model is unchanged."""
    database = lexicon.database
    stored_model = database.get_value(document, PROV.wasGeneratedBy)
    is_current = stored_model == job.model.iri
    entries = attach_parses(
        database, list(read_stored_entries(database, [document])), stored_model, job.model
    )
    [record] = to_records(job, entries, read_entries(entries, lexicon, job.model.mode), lexicon)
    return record | {"is_stored_reading": is_current}


def to_nquads(
    job: Job, entries: Sequence[DocumentRecord], readings: Sequence[Reading], lexicon: GraphLexicon
) -> bytes:
    annotation = annotate_entries(entries, readings, lexicon, job.minter, job.model)
    return annotation.documents + "".join(annotation.shared).encode()


def to_records(
    job: Job, entries: Sequence[DocumentRecord], readings: Sequence[Reading], lexicon: GraphLexicon
) -> list[Record]:
    builder = _RecordBuilder(annotate_entries(entries, readings, lexicon, job.minter, job.model), lexicon)
    records = [builder.build_document_record(*pair) for pair in zip(entries, readings, strict=True)]
    # A target is scored as a document that contains only its re-weighted sentence.
    if target_indexes := [index for index, entry in enumerate(entries) if entry.document.target]:
        targets = [
            replace(r, sentences=(r.target_sentence,) if r.target_sentence else ())
            for r in (readings[index] for index in target_indexes)
        ]
        builder = _RecordBuilder(
            annotate_entries(
                [entries[index] for index in target_indexes], targets, lexicon, job.minter, job.model
            ),
            lexicon,
        )
        for index in target_indexes:
            score = builder.build_score_record(entries[index].iri)
            records[index] |= {"target_polarity": score["polarity"], "target_label": score["label"]}
    return records


@dataclass
class _RecordBuilder:
    annotation: Annotation
    lexicon: GraphLexicon

    @cached_property
    def _derived_values(self) -> dict[str, Record]:
        """The derived values of each node, keyed by the local name of the property."""
        nodes: dict[str, Record] = defaultdict(dict)
        for row in self.annotation.scratch.select_rows(
            "polarity/derived_values", properties=DERIVED_PROPERTIES
        ):
            nodes[row["node"]][row["property"].rpartition("#")[2]] = row["value"]
        return nodes

    def build_score_record(self, iri: Iri) -> Record:
        node = self._derived_values[iri]
        return {
            "polarity": node.get("polarityValue", 0.0),
            "label": get_local_name(node["hasPolarity"]).lower(),
        }

    def build_document_record(self, entry: DocumentRecord, reading: Reading) -> Record:
        text = entry.document.text
        sentences = [
            (get_part_iri(entry.iri, "s", index), sentence)
            for index, sentence in enumerate(reading.sentences)
        ]
        return {
            "text": text,
            "language": reading.language,
            **self.build_score_record(entry.iri),
            "sentences": [self._build_sentence_record(iri, sentence, text) for iri, sentence in sentences],
            "opinions": [
                {
                    **self._build_opinion_record(opinion, frame),
                    "sentence": number,
                    "id": opinion.removeprefix(f"{entry.iri}/"),
                }
                for number, (iri, sentence) in enumerate(sentences)
                for opinion, frame in iter_opinions(iri, sentence)
            ],
        }

    def _build_total_record(self, iri: Iri, remainder: float) -> Record:
        return {
            **self.build_score_record(iri),
            "total": self._derived_values[iri].get("total", 0.0),
            "remainder": self._get_context_term(iri, remainder),
        }

    def _get_context_term(self, iri: Iri, term: float) -> float:
        return 0.0 if "contextOff" in self._derived_values[iri] else round_term(term)

    def _build_sentence_record(self, iri: Iri, sentence: Sentence, text: str) -> Record:
        return {
            "start": sentence.span[0],
            "end": sentence.span[1],
            **self._build_total_record(iri, sentence.remainder),
            "intents": list(sentence.intents),
            "requested": [list(span) for span in sentence.requested],
            "destination": [list(span) for span in sentence.destination],
            "cues": [
                self._build_cue_record(get_part_iri(iri, "c", index), cue, text)
                for index, cue in enumerate(sentence.cues)
            ],
        }

    def _build_cue_record(self, iri: Iri, cue: Cue, text: str) -> Record:
        prior = self.annotation.prior_lookups.get((cue.concept, cue.word_class), PriorLookup(0.0, "none", ""))
        pattern_gain, relevance = round_term(cue.pattern_gain), round_term(cue.relevance)
        if correction := self._derived_values[iri].get("correctedBy"):
            value, relevance = self.lexicon.rules.get_polarity(cue.corrected_name, correction), 1.0
            if cue.corrected_as:
                prior = PriorLookup(value, "correction", f"{CONCEPT[cue.concept]} {prior.primitive}", value)
            else:
                prior = PriorLookup(value, "correction", correction)
        return {
            "start": cue.span[0],
            "end": cue.span[1],
            "concept": cue.concept,
            "via": prior.via,
            "prior": prior.value,
            "inherited": prior.inherited,
            "gain": round(pattern_gain * relevance, 12),
            "context": self._get_context_term(iri, cue.context),
            "contribution": self._derived_values[iri]["contribution"],
            "patterns": [f"{p.kind.lower()}: {text[slice(*p.span)] or p.name}" for p in cue.patterns],
            "pattern_details": [
                {"kind": p.kind, "name": p.name, "start": p.span[0], "end": p.span[1], "gain": p.gain}
                for p in cue.patterns
            ],
            "pattern_gain": pattern_gain,
            "relevance": relevance,
            "path": prior.path.split(),
        }

    def _build_opinion_record(self, iri: Iri, frame: Frame) -> Record:
        topic = self._derived_values[iri].get("hasTopic")
        reasons = list(map(get_local_name, self.annotation.reasons[iri]))
        rivals = [self._derived_values[get_part_iri(iri, "v", index)] for index in range(len(frame.rivals))]
        roles = [self._derived_values[get_part_iri(iri, "r", index)] for index in range(len(frame.subtopics))]
        return {
            "holder": [list(span) for span in frame.holder],
            "trigger": [list(span) for span in frame.trigger],
            "expression": [list(span) for span in frame.expression],
            "target": [list(span) for span in frame.target],
            "subtopics": [list(subtopic.span) for subtopic in frame.subtopics],
            "topic": topic and get_local_name(topic),
            "reason": reasons[0] if reasons else None,
            "reasons": reasons,
            "compared_with": list(dict.fromkeys(get_local_name(rival["rivalTopic"]) for rival in rivals)),
            **self._build_total_record(iri, frame.remainder),
            "orientation": round_term(frame.orientation),
            "cues": list(frame.cues),
            "holder_name": frame.holder_name,
            **({"fix": frame.fix} if frame.fix else {}),
            "roles": [
                {"topic": get_local_name(r["participant"]), "polarity": r.get("polarityValue", 0.0)}
                for r in roles
            ],
        }


def to_nif(nquads: Iterable[bytes]) -> Iterator[ox.Triple]:
    """Convert the batches in `nquads` to NIF and Marl triples, grouped by subject."""
    for batch in nquads:
        quads = sorted(ox.parse(batch, ox.RdfFormat.N_QUADS), key=attrgetter("graph_name.value"))
        yield from sorted({quad.triple for quad in add_implied_quads(quads)}, key=str)
