"""Edits to the fixes of single opinions. `changes` detects them and re-analyses their documents."""

from typing import NamedTuple

from ...errors import InputError
from ...store.database import Database
from ...store.directory import Store
from ...vocab import (
    DCT,
    MARL,
    PROV,
    RDF,
    RDFS,
    SG,
    G,
    Iri,
    Row,
    Value,
    compute_digest,
    get_local_name,
    validate_iri,
)
from ..core.fixes import LABEL_TOTALS, WRITER, Anchor
from ..core.topics import find_topic
from ..history import get_current_time
from ..themes.scheme import Scheme
from . import changes
from .changes import Change
from .edits import Editor

MAX_NAME_CHARACTERS = 200

Facts = dict[Iri, Value | None]


class FixRequest(NamedTuple):
    """The requested values of a fix. A field that is None keeps its value, including one from an earlier fix."""

    label: str | None
    topic: str | None
    theme: str | None
    holder: str | None


def fix_opinion(
    store: Store, iri: str, request: FixRequest | None, *, note: str | None, author: str | None, dry_run: bool
) -> Change:
    """Apply `request` to the opinion `iri`, or drop the opinion if `request` is None."""

    def apply_fix(editor: Editor) -> None:
        opinion = _require_opinion(editor.database, iri)
        facts: Facts = {SG.dropped: True} if request is None else _build_fix_facts(editor, opinion, request)
        _write_fix(editor, opinion, facts | {RDFS.comment: note or None, DCT.creator: author or None})

    description = _describe_fix(_require_opinion(store.get_snapshot(), iri), request)
    return changes.apply_change(store, description, apply_fix, dry_run=dry_run)


def _require_opinion(database: Database, iri: str) -> Row:
    rows = database.select_rows("corrections/opinion", opinion=validate_iri(iri))
    if not rows:
        raise InputError(f"there is no opinion <{iri}>")
    return rows[0]


def _describe_fix(opinion: Row, request: FixRequest | None) -> str:
    words = f" {opinion['expression'][:60]!r}" if opinion["expression"] else ""
    opinion_description = f"the opinion{words}" + (
        f" on {get_local_name(opinion['topic'])!r}" if opinion["topic"] else ""
    )
    if request is None:
        return f"drop {opinion_description}"
    assignments = [f"{key} {value!r}" for key, value in request._asdict().items() if value is not None]
    if not assignments:
        raise InputError(f"give the opinion another {' or '.join(request._fields)}")
    return f"give {opinion_description} the {' and '.join(assignments)}"


def _build_fix_facts(editor: Editor, opinion: Row, request: FixRequest) -> Facts:
    facts: Facts = {}
    if request.label is not None:
        if request.label not in LABEL_TOTALS:
            raise InputError(f"a label is positive, neutral or negative, not {request.label!r}")
        facts[SG.fixedLabel] = MARL[request.label.capitalize()]
    if request.topic is not None:
        facts[SG.fixedTopic] = find_topic(
            editor.database, editor.minter, _validate_name(request.topic, "topic")
        )
    if request.theme is not None:
        facts[SG.fixedTheme] = (
            Scheme.from_database(editor.database, editor.minter).require_theme(request.theme).iri
        )
    if request.holder is not None:
        holder = _validate_name(request.holder, "holder")
        facts[SG.fixedHolder] = WRITER if holder.casefold() in ("writer", WRITER) else holder
    return facts


def _write_fix(editor: Editor, opinion: Row, facts: Facts) -> None:
    database, anchor = editor.database, _build_anchor(opinion).to_json()
    iri = opinion["fix"] or editor.minter.mint_node("fix", compute_digest(opinion["opinion"], anchor))
    if not opinion["fix"]:
        facts = facts | {RDF.type: SG.Fix, SG.inDocument: opinion["document"], SG.anchor: anchor}
    changed = {
        key: value
        for key, value in facts.items()
        if value is not None and value != database.get_value(iri, key)
    }
    if changed:
        changed[PROV.generatedAtTime] = get_current_time()
    for predicate, value in changed.items():
        database.remove_triples(G.corrections, iri, predicate)
        database.add_triples(G.corrections, [(iri, predicate, value)])


def _build_anchor(opinion: Row) -> Anchor:
    start, sentence = opinion["sentenceStart"], opinion["quote"]
    span = (opinion["start"] - start, opinion["end"] - start) if opinion["end"] else (0, len(sentence))
    topic = opinion["named"] and get_local_name(opinion["named"])
    label = get_local_name(opinion["label"]).lower()
    return Anchor(compute_digest(sentence), start, len(sentence), span, topic, label, not opinion["isShared"])


def _validate_name(text: str, kind: str) -> str:
    name = " ".join(text.encode(errors="replace").decode().split())
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"a {kind}'s name has 1 to {MAX_NAME_CHARACTERS} characters")
    return name
