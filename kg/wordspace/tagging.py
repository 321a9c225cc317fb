"""`learn`: train on a user's labels, and tag the stored documents."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from .. import progress
from ..errors import InputError
from ..sources import Source
from ..sources.columns import format_headers
from ..store.database import Database
from ..store.directory import Store
from ..vocab import SG, G, Iri, Value
from .classifier import Classifier, Score, check_labels
from .features import extract_features
from .scope import TaggingScope, select_stored_texts, tag_new_documents
from .tagger import Tagger

_MAX_BACKGROUND_TEXTS = 30_000


@dataclass(frozen=True)
class TaggingResult:
    score: Score
    """Cross-validated on the labelled rows."""
    examples: Counter[str]
    """The labelled rows, by label."""
    column: str
    """The column that holds the stored documents' tags."""
    tagged: Counter[str] = field(default_factory=Counter)


def train_tagger(
    source: Source,
    label_column: str,
    background: Iterable[str],
    knowledge: Database,
    store: Store,
    scope: TaggingScope | None,
) -> TaggingResult:
    """Train on `label_column` of `source`, and tag the stored documents in `scope`.

    Those documents and the unlabelled rows are added to `background`.
    """
    if label_column not in source.headers or label_column in source.columns.texts:
        choices = format_headers([header for header in source.headers if header not in source.columns.texts])
        raise InputError(f"{label_column!r} is not a column of labels in {source.name}: it has {choices}")
    rows = [(document.text, document.columns.get(label_column)) for document in source.iter_documents()]
    examples = [text for text, label in rows if label]
    labels = [label for _, label in rows if label]
    check_labels(labels)
    stored = select_stored_texts(store, scope) if scope else []
    unlabelled = [text for text, label in rows if not label]
    background_texts = [*islice(background, _MAX_BACKGROUND_TEXTS), *unlabelled[:_MAX_BACKGROUND_TEXTS]]
    with progress.step("Building the word space"):
        texts = list(dict.fromkeys([*examples, *background_texts, *(row["text"] for row in stored)]))
        features = dict(zip(texts, extract_features(texts, knowledge), strict=True))
        background_features = [features[text] for text in texts[len(set(examples)) :]]
        classifier = Classifier([features[text] for text in examples], labels, background_features)
    with progress.step("Cross-validating"):
        result = TaggingResult(classifier.cross_validate(), Counter(labels), f"learned {label_column}")
    if scope and store.exists():
        _store_tagger(store, result, classifier.build_tagger(), scope)
        result.tagged.update(tag_new_documents(store)[result.column])
    return result


def _store_tagger(store: Store, result: TaggingResult, tagger: Tagger, scope: TaggingScope) -> None:
    """Store `tagger`, replacing any earlier tagger for the column and deleting its tags."""
    column, node = store.minter.mint_column(result.column), store.minter.mint_node("tagger", result.column)
    facts: dict[Iri, Value | None] = {
        SG.tagColumn: result.column,
        SG.tagScore: result.score.macro_f1,
        SG.tagModel: tagger.to_base64(),
        SG.tagSource: scope.source,
        SG.tagLabel: scope.label,
    }
    with store.open_writer() as writer:
        writer.remove_triples(G.columns, None, column)
        writer.remove_triples(G.columns, column)
        writer.remove_triples(G.taggers, node)
        writer.add_triples(
            G.taggers, [(node, name, value) for name, value in facts.items() if value is not None]
        )
        writer.commit()
