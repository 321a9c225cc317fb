"""Rescoring of stored documents after corrections change, with the same result as a new ingest."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from senticgraph.queries import escape_regex

from ...nlp.english.concepts import EXCESS_CONCEPT
from ...nlp.english.words import get_base_form
from ...store.database import Database
from ...store.writer import Writer
from ...vocab import CONCEPT, PRIMITIVE, SG, Iri, Minter, get_local_name
from ..core.lexicon import GraphLexicon, Rules
from ..core.quads import get_document_iri
from ..core.topics import resolve_merges
from ..history import EditState
from ..indexes.delta import DocumentDelta, apply_delta
from .edits import mint_correction_iri
from .flips import Flip
from .revision import Reviser, Revision
from .threads import map_chunks_in_threads


class RescoreResult(NamedTuple):
    documents: int
    reread: int
    """The number of documents that were re-analysed to add or remove a cue or its opinion."""
    flips: list[Flip]


def rescore_documents(writer: Writer, minter: Minter, earlier_edits: EditState) -> RescoreResult:
    """Rescore the documents that the edits since `earlier_edits` affect, and update the indexes."""
    earlier = earlier_edits.to_database()
    corrected = _diff_rows(earlier, writer, "corrections/list", "concept", "topic", "polarity")
    corrections = {(get_local_name(concept), topic) for concept, topic, _ in corrected}
    topics = {topic for topic, _ in _diff_rows(earlier, writer, "corrections/merges", "topic", "into")}
    fixed_documents = _find_fixed_documents(earlier, writer) | _find_renamed_holder_documents(earlier, writer)
    rules = Rules.from_database(writer)
    # A merge changes which opinions a correction for a topic covers.
    changed = {*corrections, *(rules.list_topic_corrections() if topics else ())}
    concepts = {name for name, _ in changed}
    match_counts, concept_iris = (
        _count_concept_matches(writer, concepts),
        [CONCEPT[name] for name in concepts],
    )
    concept_documents = {
        *match_counts,
        *writer.select_column("polarity/concept_documents", concepts=concept_iris),
    }
    # A word whose correction is removed may inherit its primitive's correction.
    primitive_documents = _find_documents_by_primitive(writer, filter(str.isupper, concepts)) | (
        concept_documents if rules.primitives else set()
    )
    documents = sorted(
        {
            *concept_documents,
            *primitive_documents,
            *fixed_documents,
            *writer.select_column("polarity/topic_documents", topics=topics),
        }
    )
    scopes = {resolve_merges(writer, topic) for _, topic in changed if topic}
    in_scope = concept_documents.intersection(writer.select_column("polarity/topic_documents", topics=scopes))
    topic_corrections = [
        mint_correction_iri(minter, name, topic)
        for name, topic in {*changed, *rules.list_topic_corrections()}
        if topic
    ]
    reviser = Reviser(GraphLexicon(writer, rules), minter)
    # A phrase may have prevented another corrected word from becoming a cue.
    corrected_words = {word for name in rules.corrections for word in name.split("_")}

    def revise_chunk(chunk: Sequence[Iri]) -> Revision:
        """Revise the documents in `chunk`, re-analysing each unless all its corrected words are cues of opinions."""
        stored = reviser.fetch_documents(chunk)
        # A dropped opinion is not stored, but corrections still apply to its words.
        to_reread = {
            document
            for document in chunk
            if document in in_scope or document in fixed_documents or document in rules.fixes
        }
        to_reread.update(primitive_documents.intersection(chunk))
        to_reread.update(
            stored.scratch.select_column("polarity/overlaid_documents", for_topics=topic_corrections)
        )
        missing_cues = {
            document: match_counts[document].copy() for document in chunk if document in match_counts
        }
        for cue in stored.scratch.select_rows("polarity/concept_cues", concepts=concept_iris):
            name, document = get_local_name(cue["concept"]), cue["document"]
            missing_cues.get(document, Counter())[name] -= 1
            if (
                not cue["held"]
                if name in rules.corrections
                else corrected_words.intersection(name.split("_"))
            ):
                to_reread.add(document)
        to_reread.update(
            document for document, counts in missing_cues.items() if rules.corrections.keys() & +counts
        )
        return reviser.revise_documents(stored, to_reread)

    with map_chunks_in_threads("Scoring again", revise_chunk, documents) as results:
        revisions = list(results)
    apply_delta(writer, minter, _build_delta(revisions, earlier_edits))
    flips = [flip for revision in revisions for flip in revision.flips]
    flips.sort(key=lambda flip: (-flip.size, flip.iri))
    return RescoreResult(len(documents), sum(revision.reread for revision in revisions), flips)


def _build_delta(revisions: Sequence[Revision], earlier_edits: EditState) -> DocumentDelta:
    shared = {line for revision in revisions for line in revision.shared}
    parses = {iri: lines for revision in revisions for iri, lines in revision.parses.items()}
    delta = DocumentDelta(
        replaced_parses=parses.keys(),
        deleted_quads=[b"".join(revision.removed) for revision in revisions],
        inserted_quads=[
            *(b"".join(revision.added) for revision in revisions),
            "".join([*shared, *parses.values()]).encode(),
        ],
        earlier_edits=earlier_edits,
    )
    for revision in revisions:
        delta.summaries.extend(revision.summaries)
    return delta


def _diff_rows(earlier: Database, later: Database, query: str, *columns: str) -> set[tuple[Any, ...]]:
    """Return the rows that `query` gives in one database and not in the other."""
    old, new = (
        {tuple(map(row.get, columns)) for row in database.select_rows(query)} for database in (earlier, later)
    )
    return old ^ new


def _find_fixed_documents(earlier: Database, later: Database) -> set[Iri]:
    """Return the stored documents whose fixes differ."""
    columns = (
        "document",
        "fix",
        "dropped",
        "label",
        "topic",
        "holder",
        "note",
        "author",
        "themeNode",
        "time",
    )
    documents = {row[0] for row in _diff_rows(earlier, later, "corrections/fixes", *columns)}
    return {document for document in documents if later.get_value(document, SG.source)}


def _find_renamed_holder_documents(earlier: Database, later: Database) -> set[Iri]:
    """Return the documents of the holders whose merges differ."""
    changed = _diff_rows(earlier, later, "corrections/aliases", "alias", "name")
    names = {spelling.lower() for alias, name in changed for spelling in (get_local_name(alias), name)}
    return set(later.select_column("corrections/holder_documents", names=names)) if names else set()


def _find_documents_by_primitive(database: Database, primitives: Iterable[str]) -> set[Iri]:
    """Return the documents that may contain a concept of `primitives`."""
    words = database.select_column(
        "corrections/primitive_concepts", primitives=[PRIMITIVE[name] for name in primitives]
    )
    return {
        *_count_concept_matches(database, set(map(get_local_name, words))),
        *database.select_column("polarity/concept_documents", concepts=words),
    }


def _count_concept_matches(database: Database, concepts: Collection[str]) -> dict[Iri, Counter[str]]:
    """Return an upper bound on the cue count of each of `concepts`, per document that contains their words."""
    if not concepts:
        return {}
    by_longest_word = defaultdict(list)
    for name in concepts:
        # The excess cue ("too" and its synonyms) requires no specific word; a lemma can contain underscores.
        for words in [[""]] if name == EXCESS_CONCEPT else [name.split("_"), [name]]:
            for form in _get_word_forms(max(words, key=len)):
                by_longest_word[form].append((name, words))
    pattern = "|".join(f" {escape_regex(word)} " if word else "^" for word in by_longest_word)
    documents = {}
    for row in database.select_rows("polarity/matching_lemmas", pattern=pattern):
        sentences = [line.split(" ") for line in row["lemmas"].split("\n")]
        max_counts: Counter[str] = Counter()
        for word in set().union(*sentences):
            for name, words in by_longest_word.get(word, ()):
                max_counts[name] = max(
                    max_counts[name],
                    sum(min(_count_matching_lemmas(word, lemmas) for word in words) for lemmas in sentences),
                )
        if +max_counts:
            documents[get_document_iri(row["parse"])] = max_counts
    return documents


@lru_cache(maxsize=50_000)
def _get_word_forms(word: str) -> frozenset[str]:
    return frozenset([word, get_base_form(word)])


def _count_matching_lemmas(word: str, lemmas: Sequence[str]) -> int:
    """Count the `lemmas` that match `word`, comparing both surface forms and base forms."""
    forms = _get_word_forms(word)
    return sum(not forms.isdisjoint(_get_word_forms(lemma)) for lemma in lemmas)
