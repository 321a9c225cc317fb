"""Topics stay whole and are normalised, and reported opinions have the expected holder."""

import pytest

pytestmark = pytest.mark.parametrize("mode", ["full", "graph"])


@pytest.mark.parametrize(
    ("text", "topic", "label"),
    [
        ("The mobile banking app is slow.", "mobile banking app", "negative"),
        ("The front desk staff were rude.", "front desk staff", "negative"),
        ("The hot tub was dirty.", "hot tub", "negative"),
        ("The parking lot is expensive.", "parking lot", "negative"),
        ("The quality of life is great.", "quality of life", "positive"),
        ("Apps are slow.", "app", "negative"),
        ("Lovely Staff as always.", "staff", "positive"),
        ("Excellent Sound Quality for the price.", "sound quality", "positive"),
        ("Amazing Tacos!", "taco", "positive"),
        ("Bread not fresh.", "bread", "negative"),
    ],
)
def test_opinion_has_expected_topic(read_opinions, mode, text, topic, label):
    assert [(opinion["topic"], opinion["label"]) for opinion in read_opinions(text, mode)] == [(topic, label)]


def test_negation_inside_phrase_inverts_it(read_opinions, mode):
    assert {opinion["label"] for opinion in read_opinions("Taste not good.", mode)} == {"negative"}


def test_capitalised_adjective_follows_its_correction(graph, mode):
    graph.lexicon_set("great", 0.9)
    [record] = graph.analyze_many(["Great Coffee as always."], mode=mode)
    assert (record["label"], record["opinions"][0]["topic"]) == ("positive", "coffee")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Maria said the soup was awful, but the bread was great.", {("Maria", "soup"), ("Maria", "bread")}),
        (
            "My wife thought the pool was lovely, but the bar was overpriced.",
            {("wife", "pool"), ("wife", "bar")},
        ),
        ("Tom said the film was boring, but I loved it.", {("Tom", "film"), (None, "film")}),
        ("The waiter said the fish was fresh, but it was rotten.", {("waiter", "fish"), (None, "fish")}),
        ("Dana Whitfield hopes that the minister will resign.", {("Dana Whitfield", "minister")}),
        ("Nurses fear the plan is dangerous.", {("nurses", "plan")}),
    ],
)
def test_reported_opinions_have_expected_holders(read_opinions, mode, text, expected):
    assert {(opinion["holder_name"], opinion["topic"]) for opinion in read_opinions(text, mode)} == expected


def test_cited_insult_belongs_to_its_author(read_opinions, mode):
    opinions = read_opinions("Lena Ortiz repeated Mark Dunn's insults about Ada Marsh.", mode)
    assert {opinion["holder_name"] for opinion in opinions if opinion["topic"] == "ada marsh"} == {
        "Mark Dunn"
    }
