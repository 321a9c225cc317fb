import pytest

from senticgraph.errors import InputError
from senticgraph.opinions.core.annotator import Reader
from senticgraph.vocab import get_local_name

TEXTS = ["The soup was cold. The music and the dessert were lovely.", "My wife said the bread is awful."]


def get_opinions(graph):
    rows = graph.query(
        "SELECT * { ?iri sg:hasTopic ?topic ; marl:hasPolarity ?label ; sg:hasHolder/rdfs:label ?holder } ORDER BY ?iri"
    )
    return {
        get_local_name(row["topic"]): (get_local_name(row["label"]).lower(), row["holder"], row["iri"])
        for row in rows
    }


def get_labels_and_holders(graph):
    return {topic: opinion[:2] for topic, opinion in get_opinions(graph).items()}


def write_export(path, texts, votes):
    path.write_text(
        "id,text,votes\n" + "".join(f"{index},{text},{votes}\n" for index, text in enumerate(texts))
    )
    return path


EXPECTED_OPINIONS = {
    "gazpacho": ("positive", "the writer"),
    "dessert": ("positive", "Aunt Zygma"),
    "bread": ("negative", "the writer"),
}


@pytest.fixture
def fixed_graph(graph, tmp_path):
    graph.ingest(write_export(tmp_path / "a.csv", TEXTS, 1), id_column="id")
    iris = {topic: opinion[2] for topic, opinion in get_opinions(graph).items()}
    graph.opinion_set(iris["soup"], label="positive", note="It is meant to be cold", author="Bo")
    graph.opinion_set(iris["soup"], topic="gazpacho")
    graph.opinion_drop(iris["music"])
    graph.opinion_set(iris["dessert"], holder="Aunt Zygma")
    graph.opinion_set(iris["bread"], holder="writer")
    assert get_opinions(graph)["dessert"][2] == iris["dessert"]
    return graph


def test_fixes_appear_in_reports_with_provenance_and_are_undoable(fixed_graph):
    assert get_labels_and_holders(fixed_graph) == EXPECTED_OPINIONS
    assert {row["name"] for row in fixed_graph.reports().topics("positive").rows} == {"gazpacho", "dessert"}
    [row] = fixed_graph.query(
        "SELECT * { ?opinion sg:fixedBy [ rdfs:comment ?note ; dct:creator ?by ; prov:generatedAtTime [] ] }"
    )
    assert (row["opinion"], row["by"]) == (get_opinions(fixed_graph)["gazpacho"][2], "Bo")
    assert {row["words"] for row in fixed_graph.opinion_list().rows} == {"cold", "lovely", "awful"}
    assert "Fix" not in fixed_graph.lexicon_export()
    assert fixed_graph.check().problems == []
    for _ in range(5):
        fixed_graph.lexicon_undo()
    assert sorted(get_labels_and_holders(fixed_graph)) == ["bread", "dessert", "music", "soup"]
    assert get_labels_and_holders(fixed_graph)["soup"] == ("negative", "the writer")


def test_fixes_persist_after_reingest_and_edit_of_other_sentence(fixed_graph, tmp_path):
    fixed_graph.ingest(write_export(tmp_path / "a.csv", TEXTS, 2), id_column="id")
    assert get_labels_and_holders(fixed_graph) == EXPECTED_OPINIONS
    fixed_graph.ingest(
        write_export(tmp_path / "a.csv", [f"We came at noon. {TEXTS[0]}", TEXTS[1]], 3), id_column="id"
    )
    assert get_labels_and_holders(fixed_graph) == EXPECTED_OPINIONS
    fixed_graph.ingest(
        write_export(tmp_path / "a.csv", ["The soup was bad. The music was lovely.", TEXTS[1]], 3),
        id_column="id",
    )
    assert (
        get_labels_and_holders(fixed_graph)["soup"][0],
        get_labels_and_holders(fixed_graph)["music"][0],
    ) == ("negative", "positive")


def test_fixes_persist_after_model_change(fixed_graph, monkeypatch):
    assert fixed_graph.reanalyze(mode="graph") == 2
    assert get_labels_and_holders(fixed_graph) == EXPECTED_OPINIONS
    # Simulate a model that finds no opinions.
    monkeypatch.setattr(Reader, "get_version", lambda mode: "newer")
    monkeypatch.setattr("senticgraph.nlp.english.passages.build_frames", lambda *arguments: ())
    assert fixed_graph.reanalyze(workers=1) == 2
    assert get_labels_and_holders(fixed_graph) == EXPECTED_OPINIONS


def test_remove_deletes_document_fixes_and_their_history(fixed_graph):
    fixed_graph.remove("a", ids=["0"])
    assert [row["words"] for row in fixed_graph.opinion_list().rows] == ["awful"]
    [change] = fixed_graph.lexicon_history().rows
    assert "bread" in change["description"]
    fixed_graph.close()
    files = [path.read_bytes() for path in fixed_graph.folder.rglob("*") if path.is_file()]
    assert not any(b"Zygma" in content or b"meant to be" in content for content in files)
    fixed_graph.lexicon_undo()
    assert "wife" in get_labels_and_holders(fixed_graph)["bread"][1]


def test_opinion_set_list_and_drop_commands(graph, cli):
    graph.ingest_texts(TEXTS[:1], source="a")
    soup = get_opinions(graph)["soup"][2]
    assert "1 of opinions" in cli("opinion", "set", soup, "--label", "neutral", "--note", "As ordered").stdout
    assert "As ordered" in cli("opinion", "list").stdout
    assert "Opinions removed: 1" in cli("opinion", "drop", soup).stdout
    assert "no opinion" in cli("opinion", "drop", soup, check=False).stderr


def test_empty_or_invalid_fix_is_rejected(graph):
    graph.ingest_texts(TEXTS[:1], source="a")
    soup = get_opinions(graph)["soup"][2]
    for options in ({}, {"label": "great"}, {"topic": " "}, {"holder": "x" * 999}):
        with pytest.raises(InputError):
            graph.opinion_set(soup, **options)
    assert graph.lexicon_history().rows == []


def test_theme_fix_follows_merges_and_is_removed_with_document(sample_copy, contents):
    graph = sample_copy
    original = contents(graph, themes=True)
    row = graph.query(
        "SELECT * { ?iri a sg:Opinion ; marl:extractedFrom ?document ; sg:hasTheme ?theme } ORDER BY ?iri"
    )[0]

    def get_theme_name():
        return graph.query(f"SELECT ?name {{ <{row['iri']}> sg:hasTheme/skos:prefLabel ?name }}")[0]["name"]

    first, second = [
        entry["theme"]
        for entry in graph.theme_list()
        if not entry["parent"] and entry["theme"] != get_theme_name()
    ][:2]
    for name in (second, first):
        graph.opinion_set(row["iri"], theme=name)
        assert get_theme_name() == graph.opinion_list().rows[0]["theme"] == name
    graph.theme_merge(first, second)
    assert get_theme_name() == second
    for _ in range(3):
        graph.lexicon_undo()
    assert contents(graph, themes=True) == original

    graph.opinion_set(row["iri"], theme=first)
    graph.reanalyze(mode="graph")
    assert [entry["theme"] for entry in graph.opinion_list().rows] == [first]
    graph.remove(iris=[row["document"]])
    assert graph.opinion_list().rows == graph.lexicon_history().rows == []


def test_fix_targets_opinion_enclosed_by_discontinuous_expression(graph):
    graph.ingest_texts(["The lid is awful, the lid clicks, and the lid is ugly."], source="s", mode="graph")
    graph.lexicon_set("click", 0.9)
    query = "SELECT * { ?iri sg:expression ?words ; sg:hasTopic/rdfs:label ?topic } ORDER BY ?words"
    enclosing, enclosed = graph.query(query)
    assert (enclosing["words"], enclosed["words"]) == ("awful ugly", "clicks")
    graph.opinion_set(enclosed["iri"], topic="shape")
    assert [row["topic"] for row in graph.query(query)] == ["lid", "shape"]
