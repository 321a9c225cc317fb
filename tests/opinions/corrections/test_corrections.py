import pytest
import rdflib

from senticgraph import OpinionGraph
from senticgraph.errors import InputError, StoreError
from senticgraph.opinions.reports import Filters
from senticgraph.vocab import KNOWLEDGE_GRAPHS, PROV, G

TEXTS = [
    "The plastic is cheap. The sound is great.",
    "The filters are cheap.",
    "The battery life is great, but the screen is not great.",
    "The update bricked my speaker.",
    "The lid is zorbish.",
    "The screen has burn in.",
    "The parcel was delayed.",
    "The display is excellent.",
]
BASE = "urn:test:"


def read_quads(graph):
    """Return the quads derived from the documents and corrections of `graph`, excluding timestamps."""
    graphs = ", ".join(f"<{name}>" for name in (*KNOWLEDGE_GRAPHS, G.history))
    rows = graph.query(
        f"SELECT * {{ {{ SELECT ?g {{ GRAPH ?g {{ }} FILTER(?g NOT IN ({graphs})) }} }} "
        "LATERAL { GRAPH ?g { ?s ?p ?o } } }"
    )
    return {
        (row["g"], row["s"], row["p"], round(row["o"], 9) if isinstance(row["o"], float) else row["o"])
        for row in rows
        if row["p"] != PROV.generatedAtTime
    }


def get_labels(graph, topic):
    return [row["label"] for row in graph.reports(Filters(topic=topic)).quotes().rows]


@pytest.fixture(scope="module", params=["graph", "full"])
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def original_graph(tmp_path_factory, mode):
    with OpinionGraph(tmp_path_factory.mktemp("corrections") / "store") as graph:
        graph.init(base_iri=BASE)
        graph.ingest_texts(TEXTS, source="texts", mode=mode)
        yield graph


@pytest.fixture
def stored_graph(original_graph, graph):
    original_graph.backup(graph.store.path)
    return graph


@pytest.fixture
def fresh_graph(tmp_path):
    with OpinionGraph(tmp_path / "fresh") as graph:
        graph.init(base_iri=BASE)
        yield graph


def test_changes_match_fresh_ingest_and_undo_restores_all_quads(stored_graph, fresh_graph, mode, tmp_path):
    states = []
    for change in (
        lambda: stored_graph.lexicon_set("great", -0.5),
        lambda: stored_graph.lexicon_set("cheap", -0.9, "plastic"),
        lambda: stored_graph.lexicon_set("cheap", 0.9),
        lambda: stored_graph.lexicon_set("zorbish", 1),
        lambda: stored_graph.lexicon_set("burn-in", -1, "screen"),
        lambda: stored_graph.lexicon_set("great", 0, note="Everyone says it"),
        lambda: stored_graph.topic_merge("display", "screen"),
        lambda: stored_graph.topic_rename("battery", "Power"),
        lambda: stored_graph.lexicon_unset("zorbish"),
        lambda: stored_graph.lexicon_set("bricked", -1),
        lambda: stored_graph.lexicon_set("delayed", 0.5),
    ):
        states.append(read_quads(stored_graph))
        change()
        assert read_quads(stored_graph) != states[-1]

    (tmp_path / "ours.ttl").write_text(stored_graph.lexicon_export(), "utf-8")
    fresh_graph.lexicon_import(tmp_path / "ours.ttl")
    fresh_graph.ingest_texts(TEXTS, source="texts", mode=mode)
    assert read_quads(fresh_graph) == read_quads(stored_graph)
    assert fresh_graph.lexicon_list().rows == stored_graph.lexicon_list().rows

    while states:
        stored_graph.lexicon_undo()
        assert read_quads(stored_graph) == states.pop()
    with pytest.raises(InputError, match="no change to undo"):
        stored_graph.lexicon_undo()


def test_topic_correction_overrides_global_correction_and_negation_applies(stored_graph):
    stored_graph.lexicon_set("cheap", 0.9)
    stored_graph.lexicon_set("Cheap", -0.9, "the plastic")
    stored_graph.lexicon_set("great", -0.9)
    assert (get_labels(stored_graph, "plastic"), get_labels(stored_graph, "filter")) == (
        ["negative"],
        ["positive"],
    )
    assert (get_labels(stored_graph, "sound"), get_labels(stored_graph, "battery")) == (
        ["negative"],
        ["negative"],
    )
    assert "positive" in get_labels(stored_graph, "screen")


def test_only_documents_without_the_cue_are_reanalysed(stored_graph):
    known, unknown = stored_graph.lexicon_set("excellent", -1), stored_graph.lexicon_set("zorbish", -1)
    assert (known.documents, known.reread, unknown.documents) == (1, 0, 1)
    assert (TEXTS[4], "negative") in [
        (row["quote"], row["label"]) for row in stored_graph.reports().documents().rows
    ]


def test_corrected_word_creates_opinion(stored_graph):
    stored_graph.lexicon_set("zorbish", -1, "lid")
    assert get_labels(stored_graph, "lid") == ["negative"]


def test_dry_run_reports_flips_without_writing(stored_graph):
    before = read_quads(stored_graph)
    preview = stored_graph.lexicon_set("excellent", -1, dry_run=True)
    assert {
        (flip.kind, flip.topic, flip.quote, flip.before_label, flip.after_label) for flip in preview.flips
    } == {
        ("document", None, TEXTS[-1], "positive", "negative"),
        ("opinion", "display", TEXTS[-1], "positive", "negative"),
    }
    assert (read_quads(stored_graph), stored_graph.lexicon_history().rows) == (before, [])
    assert stored_graph.lexicon_set("excellent", -1).flips == preview.flips


def test_topic_merge_applies_to_later_ingests(stored_graph, mode):
    unmerged_count = len(get_labels(stored_graph, "screen")) + len(get_labels(stored_graph, "display"))
    stored_graph.topic_merge("displays", "screen")
    stored_graph.topic_rename("screen", "Panel")
    stored_graph.ingest_texts(["The display is awful."], source="more", mode=mode)
    counts = {row["name"]: row["count"] for row in stored_graph.reports().topics(limit=None).rows}
    assert counts["Panel"] == len(get_labels(stored_graph, "display")) == unmerged_count + 1
    assert not {"screen", "display"} & counts.keys()
    stored_graph.topic_split("display")
    stored_graph.topic_rename("Panel", "screen")
    assert sorted(get_labels(stored_graph, "display")) == ["negative", "positive"]
    assert stored_graph.topic_merges() == {"Panel": "screen"}


def test_provenance_is_listed_and_exported(graph):
    note = 'Slang: "broken"\nand\u2028dead'
    graph.lexicon_set("crashes", -1, "Echo", note=note, author="support desk")
    assert (
        "was so already"
        in graph.lexicon_set("crash", -1, "Echo", note=note, author="support desk").description
    )
    graph.lexicon_unset("crash", "Echo")
    graph.lexicon_undo()
    [row] = graph.lexicon_list().rows
    assert row.pop("time").endswith("Z")
    assert row == {
        "concept": "crash",
        "topic": "echo",
        "polarity": -1,
        "note": note,
        "author": "support desk",
    }
    assert [row["description"] for row in graph.lexicon_history().rows] == ["set 'crashes' to -1 for 'Echo'"]
    assert rdflib.Literal(note) in rdflib.Graph().parse(data=graph.lexicon_export()).objects()


@pytest.mark.parametrize(
    "table",
    ["Word;Polarity;Topic\r\nburn in;-0,8;screen\r\nsick;1;\r\n", "burn-in,-0.8,screens\nsick,1,\n"],
)
def test_table_import_is_one_change(graph, tmp_path, table):
    (tmp_path / "words.csv").write_text(table)
    graph.lexicon_import(tmp_path / "words.csv")
    rows = [(row["concept"], row["polarity"], row["topic"]) for row in graph.lexicon_list().rows]
    assert rows == [("burn_in", -0.8, "screen"), ("sick", 1, None)]
    graph.lexicon_undo()
    assert graph.lexicon_list().rows == []


def test_lexicon_list_csv_round_trips(graph, cli, fresh_graph, tmp_path):
    for words in ("=(", "Burn-in", "findings"):
        graph.lexicon_set(words, -1)
    (tmp_path / "list.csv").write_text(cli("lexicon", "list", "--format", "csv").stdout)
    fresh_graph.lexicon_import(tmp_path / "list.csv")
    concepts = [row["concept"] for row in graph.lexicon_list().rows]
    assert [row["concept"] for row in fresh_graph.lexicon_list().rows] == concepts
    for concept in concepts:
        graph.lexicon_unset(concept)
    assert graph.lexicon_list().rows == []


def test_exported_correction_preserves_renamed_topic(stored_graph, fresh_graph, tmp_path):
    stored_graph.topic_rename("screen", "Panels")
    stored_graph.lexicon_set("great", -1, "Panels")
    (tmp_path / "exported.ttl").write_text(stored_graph.lexicon_export())
    fresh_graph.lexicon_import(tmp_path / "exported.ttl")
    assert [row["topic"] for row in fresh_graph.lexicon_list().rows] == ["Panels"]


def test_invalid_input_leaves_lexicon_unchanged(graph, tmp_path):
    with pytest.raises(StoreError, match="no store"):
        graph.lexicon_unset("sick")
    (tmp_path / "words.csv").write_text("concept,polarity\nsick,1\nslow,bad\n")
    (tmp_path / "words.ttl").write_text("not Turtle")
    for operation, message in (
        (lambda: graph.lexicon_import(tmp_path / "words.csv"), "row 3: the polarity 'bad' is not a number"),
        (lambda: graph.lexicon_import(tmp_path / "words.ttl"), "cannot read corrections"),
        (lambda: graph.lexicon_set("sick", 5), "between -1 and 1"),
        (lambda: graph.lexicon_set("sick", float("nan")), "between -1 and 1"),
        (lambda: graph.lexicon_set(" ", 1), "1 to 6 words"),
        (lambda: graph.lexicon_unset("sick"), "has no correction"),
        (lambda: graph.topic_merge("lid", "cover"), "no topic 'lid'"),
        (lambda: graph.topic_split("lid"), "was not merged"),
    ):
        with pytest.raises(InputError, match=message):
            operation()
    assert graph.lexicon_list().rows == graph.lexicon_history().rows == []


def analyze_opinions(graph, text):
    return [(opinion["topic"], opinion["label"]) for opinion in graph.analyze(text)["opinions"]]


def test_topic_correction_of_shared_cue_affects_only_that_topic(graph):
    text = "The music and the food were good."
    graph.ingest_texts([text, "We had a good laugh about it."], source="s")
    food = graph.analyze(text)["opinions"][1]
    change = graph.lexicon_set("good", -0.8, "music")
    assert [flip.topic for flip in change.flips if flip.kind == "opinion"] == ["music"]
    assert analyze_opinions(graph, text) == [("music", "negative"), ("food", "positive")]
    assert graph.analyze(text)["opinions"][1]["polarity"] == food["polarity"]
    with pytest.raises(InputError, match="no topic 'muzak'"):
        graph.lexicon_set("good", -0.8, "muzak")


def test_only_nonzero_correction_adds_opinion(graph):
    graph.ingest_texts(["We ordered the zorbish duck."], source="s")
    assert graph.lexicon_set("zorbish", 0).flips == []
    flips = graph.lexicon_set("zorbish", -1, dry_run=True).flips
    assert [(flip.before, flip.after_label) for flip in flips if flip.kind == "opinion"] == [
        (None, "negative")
    ]


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("4/5", "The lid gets 4/5 from me."),
        (":D", "The lid came :D"),
        ("bland, oily", "The soup was bland, oily stuff."),
        ("no taste", "The soup had no taste."),
        ("talk is cheap", "Their talk is cheap."),
        ("parking", "There is parking at the back."),
    ],
)
def test_correction_matches_exact_phrase(graph, phrase, text):
    graph.ingest_texts([text, "We park here, and it does not connect."], source="s")
    before = analyze_opinions(graph, text)
    for polarity, label in ((0.9, "positive"), (-0.9, "negative")):
        assert graph.lexicon_set(phrase, polarity).documents
        assert graph.analyze(text)["label"] == label
    assert len(analyze_opinions(graph, text)) <= len(before) + (phrase != "talk is cheap" or not before)
    assert len(graph.query("SELECT * { ?cue sg:correctedBy ?correction }")) == 1


def test_correction_applies_to_all_merged_topics(stored_graph):
    stored_graph.topic_merge("display", "sound")
    stored_graph.lexicon_set("great", -0.9, "display")
    stored_graph.lexicon_set("excellent", -0.9, "display")
    assert get_labels(stored_graph, "sound") == ["negative", "negative"]
    stored_graph.topic_split("display")
    assert (get_labels(stored_graph, "sound"), get_labels(stored_graph, "display")) == (
        ["positive"],
        ["negative"],
    )


@pytest.mark.parametrize("phrase", ["seating", "outdoor seating"])
def test_gerund_is_corrected_without_its_verb(graph, phrase):
    graph.ingest_texts(["There is outdoor seating.", "The outdoor seat is here."], source="s")
    graph.lexicon_set(phrase, -0.9)
    assert {row["text"]: row["label"] == "negative" for row in graph.rows()} == {
        "There is outdoor seating.": True,
        "The outdoor seat is here.": False,
    }
