import random
from statistics import mode

import pytest

from senticgraph import Document, InputError, progress
from senticgraph.opinions.core import batches
from senticgraph.opinions.ingest import pipeline, segments, theme_discovery
from senticgraph.opinions.reports import Filters
from senticgraph.opinions.themes import assignment

CAR_REVIEWS = [
    f"The {part} {fault}."
    for part in ("engine", "gearbox", "clutch", "exhaust", "brake pedal", "steering wheel", "tyre", "bumper")
    for fault in (
        "rattles badly",
        "failed on the motorway",
        "is worn out",
        "needs an expensive repair",
        "is rusty",
    )
]


def get_themes_by_topic(graph):
    topic_themes = {}
    for row in graph.rows(per="opinion"):
        topic_themes.setdefault(row["topic"], set()).add(row["theme"])
    return topic_themes


def get_top_theme_counts(graph):
    return {row["theme"]: row["documents"] for row in graph.theme_list() if not row["parent"]}


def test_first_ingest_separates_unrelated_topics_into_themes(hotels):
    topic_themes = get_themes_by_topic(hotels)
    kinds = [
        topic_themes["staff"] | topic_themes["receptionist"],
        topic_themes["breakfast"] | topic_themes["food"],
        topic_themes["wifi"],
        topic_themes["toilet"],
    ]
    assert sum(len(kind - {None}) for kind in kinds) == len(set().union(*kinds) - {None}) >= 4
    assert hotels.theme_unassigned() < 0.1
    assert hotels.query(
        "ASK { ?o a sg:Opinion ; sg:hasTheme [ a sg:Theme ; skos:inScheme [] ; skos:prefLabel [] ] }"
    )
    assert hotels.check(sample=5).problems == []


def test_waiting_and_rudeness_share_service_theme(graph, hotels):
    waits = [
        f"{pronoun} {verb} {duration}."
        for pronoun in ("I", "We")
        for verb in ("waited on hold for", "waited in the queue for", "had to wait")
        for duration in ("ages", "an hour", "two hours", "half a day", "forty minutes", "far too long")
    ]
    graph.ingest_texts([*(row["text"] for row in hotels.rows()), *waits], source="s")
    rows = list(graph.rows(per="opinion"))
    waiting = [row["theme"] for row in rows if row["sentence"] in waits]
    rude = [row["theme"] for row in rows if row["reason"] == "RUDE"]
    assert mode(waiting) == mode(rude)


def test_theme_is_not_named_after_rare_word(graph, hotels):
    graph.ingest_texts(
        [*(row["text"] for row in hotels.rows()), *CAR_REVIEWS, "The zeppelin is rusty."], source="s"
    )
    assert not [row for row in graph.theme_list() if "zeppelin" in row["theme"].lower()]


def test_other_theme_is_listed_after_named_themes(hotels_copy):
    largest = hotels_copy.report().themes[0]["theme"]
    hotels_copy.theme_rename(largest, "Other")
    assert [theme["theme"] for theme in hotels_copy.report().themes if not theme["overall"]][-1] == "Other"


def test_themes_are_independent_of_document_order(hotels, graph):
    documents = [Document(row["text"], subject=row["Hotel"]) for row in hotels.rows()]
    random.Random(0).shuffle(documents)
    graph.ingest_texts(documents, source="other")
    assert get_top_theme_counts(graph) == get_top_theme_counts(hotels)


@pytest.mark.parametrize("segment_bytes", [300_000, 1 << 30])
def test_early_discovery_matches_discovery_after_ingest(
    graph, twin, write_reviews_file, tmp_path, contents, monkeypatch, segment_bytes
):
    file = write_reviews_file(tmp_path / "hotels.csv", 300)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 2000)
    monkeypatch.setattr(segments, "SEGMENT_BYTES", segment_bytes)
    monkeypatch.setattr(assignment, "SAMPLE_STATEMENTS", 200)
    with monkeypatch.context() as patch:
        patch.setattr(theme_discovery.EarlyDiscovery, "collect_batch", lambda *arguments, is_last: False)
        twin.ingest(file, workers=1)
    monkeypatch.setattr(theme_discovery, "SAMPLE_STATEMENTS", 200)
    monkeypatch.setattr(pipeline, "ensure_themes", lambda *arguments: None)
    graph.ingest(file, workers=1)
    assert len(get_top_theme_counts(graph)) > 3
    assert contents(graph, themes=True) == contents(twin, themes=True)


def test_later_ingest_preserves_existing_assignments(hotels_copy, write_reviews_file, tmp_path, contents):
    before = {quad for quad in contents(hotels_copy, themes=True) if "heme" in quad}
    counts = get_top_theme_counts(hotels_copy)
    hotels_copy.ingest(write_reviews_file(tmp_path / "later.csv", 40, seed=1), allow_repeats=True)
    assert before < contents(hotels_copy, themes=True)
    assert get_top_theme_counts(hotels_copy).keys() == counts.keys()
    assert sum(get_top_theme_counts(hotels_copy).values()) > sum(counts.values()) + 40


def test_discover_more_adds_themes_for_unassigned_documents(hotels_copy):
    notes, listener = [], progress.Listener()
    listener.note = notes.append
    with progress.listening(listener):
        hotels_copy.ingest_texts(CAR_REVIEWS * 3, source="cars")
    assert any("theme discover --more" in note for note in notes)
    before, unassigned_fraction = get_top_theme_counts(hotels_copy), hotels_copy.theme_unassigned()
    hotels_copy.theme_discover(more=True)
    assert before.keys() < get_top_theme_counts(hotels_copy).keys()
    assert hotels_copy.theme_unassigned() < unassigned_fraction / 2


def test_codebook_names_match_related_topics(coded_hotels):
    topic_themes = get_themes_by_topic(coded_hotels)
    assert [topic_themes[topic] for topic in ("receptionist", "coffee", "internet", "shower", "hotel")] == [
        {name} for name in ("staff", "breakfast", "wifi", "bathroom", "overall")
    ]


def test_two_level_codebook_can_be_imported_before_ingest(graph, tmp_path):
    (tmp_path / "codes.csv").write_text(
        "Theme;Parent;Examples\nDelivery;;\nSound;Product;The bass is weak\nBattery;Product;\n", "utf-8-sig"
    )
    graph.theme_import(tmp_path / "codes.csv")
    graph.ingest_texts(["The parcel arrived late.", "The battery is terrible."], source="s")
    rows = list(graph.rows(per="opinion"))
    assert {(row["theme"], row["narrower_theme"]) for row in rows} == {
        ("Delivery", None),
        ("Product", "Battery"),
    }
    (tmp_path / "codes.csv").write_text("theme,parent\nA,\nB,A\nC,B\n")
    with pytest.raises(InputError, match="two levels"):
        graph.theme_import(tmp_path / "codes.csv")


def test_loaded_skos_scheme_is_imported_as_themes(hotels_copy, tmp_path):
    (tmp_path / "codes.ttl").write_text(
        """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
        :people skos:topConceptOf :codes ; skos:prefLabel "Staff"@en, "Personal"@de .
        :room skos:topConceptOf :codes ; skos:prefLabel "Room" ; skos:narrower :bath .
        :bath skos:prefLabel "Bathroom" ."""
    )
    hotels_copy.load(tmp_path / "codes.ttl")
    hotels_copy.theme_import("http://example.org/codes")
    assert {row["path"] for row in hotels_copy.theme_list()} == {"Staff", "Room", "Room/Bathroom"}
    assert hotels_copy.query("ASK { [] sg:hasTheme/skos:exactMatch <http://example.org/bath> }")


def test_theme_edits_reassign_opinions_and_undo_restores_all_quads(hotels_copy, codebook, contents):
    graph, states = hotels_copy, []

    def apply_edit(change, *arguments):
        states.append(contents(graph, themes=True))
        change(*arguments)
        return get_themes_by_topic(graph)

    apply_edit(graph.theme_import, codebook)
    assert apply_edit(graph.theme_rename, "WIFI", "Internet")["wifi"] == {"Internet"}
    assert apply_edit(graph.theme_move, "coffee", "staff")["coffee"] == {"staff"}
    assert apply_edit(graph.theme_merge, "breakfast", "staff")["food"] == {"staff"}
    assert apply_edit(graph.theme_move, "Internet", "bathroom")["wifi"] == {"bathroom"}
    assert apply_edit(graph.theme_hide, "bathroom")["wifi"] == {None}
    assert [row["theme"] for row in graph.report().themes] == ["staff", "overall"]
    apply_edit(graph.theme_discover)
    apply_edit(graph.lexicon_set, "receptionist", -0.9)
    while states:
        graph.lexicon_undo()
        assert contents(graph, themes=True) == states.pop()


def test_invalid_theme_edits_are_rejected(coded_hotels):
    for change, arguments, message in [
        (coded_hotels.theme_rename, ("wifi", "Staff"), "already a theme"),
        (coded_hotels.theme_rename, ("wifi", " "), "1 to 100"),
        (coded_hotels.theme_merge, ("wifi", "wifi"), "into itself"),
        (coded_hotels.theme_hide, ("parking",), "no theme 'parking'"),
    ]:
        with pytest.raises(InputError, match=message):
            change(*arguments)


def test_assignment_explanation_sums_to_similarity(coded_hotels, cli):
    row = next(row for row in coded_hotels.rows(Filters(topic="shower"), per="opinion"))
    explanation = coded_hotels.theme_why(row["iri"])
    assert (explanation["theme"], explanation["moved"]) == ("bathroom", False)
    assert sum(part["adds"] for part in explanation["parts"]) == pytest.approx(
        explanation["similarity"], abs=1e-4
    )
    assert "shower" in cli("theme", "why", row["iri"], "--store", coded_hotels.folder).stdout


def test_discovered_themes_are_removed_with_their_documents(hotels_copy, contents):
    hotels_copy.remove("hotels")
    assert contents(hotels_copy, themes=True) == set()


@pytest.mark.parametrize(
    "content",
    ["Code,Label\n101,Staff\n102,Wifi\n", "code,description\n101,Staff\n102,Wifi\n", "101,Staff\n102,Wifi\n"],
)
def test_codebook_uses_labels_as_theme_names(hotels_copy, tmp_path, content):
    (tmp_path / "frame.csv").write_text(content)
    hotels_copy.theme_import(tmp_path / "frame.csv")
    rows = hotels_copy.query(
        "SELECT ?code ?name { ?theme skos:notation ?code ; skos:prefLabel ?name } ORDER BY ?code"
    )
    assert rows.rows == [{"code": "101", "name": "Staff"}, {"code": "102", "name": "Wifi"}]
    assert get_themes_by_topic(hotels_copy)["receptionist"] == {"Staff"}


def test_codes_without_names_are_rejected(hotels_copy, tmp_path):
    (tmp_path / "frame.csv").write_text("code\n101\n102\n")
    with pytest.raises(InputError, match="codes alone"):
        hotels_copy.theme_import(tmp_path / "frame.csv")


def get_opinion_themes(graph):
    return {row["iri"]: row["theme"] for row in graph.rows(per="opinion")}


def test_theme_fix_reassigns_one_opinion_and_is_retargeted_to_new_codebook(hotels_copy, codebook, tmp_path):
    graph = hotels_copy
    graph.theme_import(codebook)
    before = get_opinion_themes(graph)
    opinion = next(iri for iri, theme in before.items() if theme == "staff")
    assert graph.opinion_set(opinion, theme="wifi").can_undo
    assert get_opinion_themes(graph) == before | {opinion: "wifi"}
    assert not graph.opinion_set(opinion, theme="wifi").can_undo

    (tmp_path / "second.csv").write_text("theme\nStaff\nWiFi\n")
    assert graph.theme_import(tmp_path / "second.csv").lapsed_fixes == 0
    assert get_opinion_themes(graph)[opinion] == graph.opinion_list().rows[0]["theme"] == "WiFi"
    (tmp_path / "third.csv").write_text("theme\nStaff\nFood\n")
    assert graph.theme_import(tmp_path / "third.csv").lapsed_fixes == 1
    assert graph.opinion_list().rows == []
    graph.lexicon_undo()
    assert get_opinion_themes(graph)[opinion] == "WiFi"


def test_undo_hint_is_printed_only_after_change(hotels_copy, cli):
    name = hotels_copy.theme_list()[0]["theme"]
    assert "takes it back" in cli("theme", "hide", name).stdout
    assert "takes it back" not in cli("theme", "hide", name).stdout
    assert "takes it back" not in cli("theme", "undo").stdout


@pytest.mark.parametrize("is_edited", [False, True])
def test_user_file_replaces_sample_themes(sample_copy, hotels, is_edited):
    if is_edited:
        sample_copy.theme_rename(sample_copy.theme_list()[0]["theme"], "Gadgets")
    sample_copy.ingest(hotels.folder.parent / "hotels.csv")
    assert get_top_theme_counts(sample_copy).keys() == get_top_theme_counts(hotels).keys()
    assert sample_copy.lexicon_history().rows == []
    sample_copy.remove("sample")
    assert get_top_theme_counts(sample_copy) == get_top_theme_counts(hotels)
