"""Property tests over random corrections, merges and fixes of the sample."""

import random

import pytest

from senticgraph.errors import InputError
from senticgraph.vocab import G, get_local_name

OPINIONS_QUERY = """
SELECT ?node ?polarity ?label ?named ?topic ?expression ?holder ?quote WHERE {
  GRAPH ?document { ?node sg:inSentence ?sentence ; marl:polarityValue ?polarity ; marl:hasPolarity ?label ;
    sg:hasHolder ?holder . ?sentence nif:anchorOf ?quote
    OPTIONAL { ?node sg:namedTopic ?named ; sg:hasTopic ?topic } OPTIONAL { ?node sg:expression ?expression } }
} ORDER BY ?quote ?node"""
DOCUMENTS_QUERY = "SELECT * { ?node a sg:Document ; marl:polarityValue ?polarity ; marl:hasPolarity ?label }"
SHARED_WORDS = [
    "Good music, dj and food.",
    "The music and the food were really good, but the service was slow.",
    "Great sound and battery life for the price.",
    "The bread and the soup were not very good and the talk is cheap.",
]


def get_opinions(graph):
    return {row["node"]: row for row in graph.query(OPINIONS_QUERY)}


def get_labels(graph):
    rows = [*graph.query(OPINIONS_QUERY), *graph.query(DOCUMENTS_QUERY)]
    return {row["node"]: (get_local_name(row["label"]).lower(), row["polarity"]) for row in rows}


def find_narrower_topics(graph, topic):
    rows = graph.query(f"SELECT ?named {{ ?named skos:broader?/sg:mergedInto* <{topic}> }}")
    return {topic, *(row["named"] for row in rows)}


def generate_change(generator, graph):
    """Return a random change to `graph`: (method, arguments, options, the topic that it is limited to or None)."""
    rows = [row for row in get_opinions(graph).values() if row["named"] and row["expression"]]
    shared = [row for row in rows if row["quote"] in SHARED_WORDS]
    opinion, other = generator.choice(generator.choice([rows, shared or rows])), generator.choice(rows)
    words = (
        generator.choice([opinion["expression"], opinion["expression"], opinion["quote"]]).strip(".!").split()
    )
    start = generator.randrange(len(words))
    phrase, polarity = (
        " ".join(words[start : start + generator.choice([1, 1, 2, 3])]),
        generator.choice([-0.9, -0.5, 0, 0.7]),
    )
    topic = get_local_name(opinion["named"])
    active_corrections = [(row["concept"], row["topic"]) for row in graph.lexicon_list().rows]
    return generator.choice(
        [
            *[("lexicon_set", (phrase, polarity, topic), {}, opinion["topic"])] * 4,
            *[("lexicon_set", (phrase, polarity), {}, None)] * 3,
            *(
                [("lexicon_unset", generator.choice(active_corrections), {}, None)]
                if active_corrections
                else []
            ),
            ("topic_merge", (topic, get_local_name(other["topic"])), {}, None),
            ("opinion_set", (opinion["node"],), {"label": "neutral", "holder": "Ann"}, None),
            ("opinion_set", (opinion["node"],), {"topic": get_local_name(other["topic"])}, None),
            ("opinion_drop", (opinion["node"],), {}, None),
        ]
    )


def check_changes(graph, twin, contents, ingest, seed, count):
    generator, states = random.Random(seed), []
    ingest(graph)
    while len(states) < count:
        method, arguments, options, topic = generate_change(generator, graph)
        call, state, before, old = (
            (method, arguments, options),
            contents(graph),
            get_opinions(graph),
            get_labels(graph),
        )
        try:
            preview = getattr(graph, method)(*arguments, **options, dry_run=True)
        except InputError:
            continue
        assert contents(graph) == state
        narrower = find_narrower_topics(graph, topic) if topic else set()
        getattr(graph, method)(*arguments, **options)
        if len(graph.lexicon_history().rows) > len(states):
            states.append(state)
        after, new = get_opinions(graph), get_labels(graph)
        pairs = {
            node: (old.get(node, (None, None)), new.get(node, (None, None))) for node in old.keys() | new
        }
        assert {
            flip.iri: ((flip.before_label, flip.before), (flip.after_label, flip.after))
            for flip in preview.flips
        } == {node: pair for node, pair in pairs.items() if pair[0][0] != pair[1][0]}, call
        changed = [
            after.get(node) or before[node]
            for node in before.keys() | after
            if before.get(node) != after.get(node)
        ]
        if topic:
            narrower |= find_narrower_topics(graph, topic)
            assert all(row["named"] in narrower for row in changed), call
        if method.startswith("opinion"):
            assert {row["node"] for row in changed} <= set(arguments), call

    with twin.store.open_writer() as writer:
        writer.load_nquads(
            b"".join(
                f"{triple} <{G.corrections}> .\n".encode()
                for triple in graph.store.get_snapshot().run_query("store/graphs", graphs=[G.corrections])
            )
        )
        writer.commit()
    ingest(twin)
    assert exclude_referenced_topics(contents(graph), graph) == exclude_referenced_topics(
        contents(twin), graph
    )
    while states:
        graph.lexicon_undo()
        assert contents(graph) == states.pop()


def exclude_referenced_topics(quads, graph):
    """Return `quads` without the topics that edits in `graph` refer to, whose labels persist without opinions."""
    rows = graph.query("SELECT ?topic { { ?topic sg:mergedInto|^sg:mergedInto|^sg:forTopic [] } }")
    prefixes = tuple(f"<{row['topic']}>" for row in rows)
    return {quad for quad in quads if not (quad.startswith(prefixes) and G.topics in quad)}


@pytest.mark.parametrize(("seed", "mode"), [(0, "full"), (1, "graph")])
def test_random_changes_match_dry_run_topic_scope_and_fresh_ingest_and_are_undoable(
    graph, twin, contents, seed, mode
):
    def ingest(target_graph):
        target_graph.ingest_sample(mode=mode)
        target_graph.ingest_texts(SHARED_WORDS, source="shared", mode=mode)

    check_changes(graph, twin, contents, ingest, seed, count=12)
