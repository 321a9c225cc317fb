"""Opinion extraction: each complaint is one opinion, with the expected holder, topic and reason."""

import random
from collections import Counter
from pathlib import Path

import pytest

from senticgraph import OpinionGraph
from senticgraph.document import Document
from senticgraph.nlp.english.rules import get_identity_terms

BOTH_MODES = pytest.mark.parametrize("mode", ["full", "graph"])


@pytest.fixture(scope="module")
def shared_graph(tmp_path_factory):
    with OpinionGraph(tmp_path_factory.mktemp("opinions") / "store") as graph:
        yield graph


@pytest.fixture
def analyze(shared_graph):
    return lambda text, mode="full", **row: next(
        shared_graph.analyze_many([Document(text, **row)], mode=mode)
    )


def summarize_opinions(record):
    return [(opinion["holder_name"], opinion["topic"], opinion["label"]) for opinion in record["opinions"]]


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("You lost my umbrella.", "umbrella"),
        ("Please fix the checkout, I cannot pay for anything.", "checkout"),
        ("The desserts took forever to be brought out.", "dessert"),
        ("The A/C was broken.", "a/c"),
        ("The data is useless.", "data"),
        ("The room was dirty and noisy.", "room"),
        ("Appalling!", None),
        ("Would I recommend it? No.", None),
        ("horible servce", "service"),
        ("#worstcoffeeever !!!!", "coffee"),
    ],
)
def test_complaint_gives_one_negative_opinion(analyze, text, topic):
    record = analyze(text)
    assert (record["label"], summarize_opinions(record)) == ("negative", [(None, topic, "negative")])


@BOTH_MODES
def test_opinions_are_unique_and_consistent_with_sentence_label(shared_graph, mode):
    lines = (Path(__file__).parents[2] / "training/sentences/reviews.tsv").read_text().splitlines()
    texts = [line.split("\t")[1] for line in random.Random(0).sample(lines, 300)]
    for record in shared_graph.analyze_many(texts, mode=mode):
        for sentence_index, sentence in enumerate(record["sentences"]):
            counts = Counter(
                summarize_opinions(
                    {"opinions": [o for o in record["opinions"] if o["sentence"] == sentence_index]}
                )
            )
            assert set(counts.values()) <= {1}, record["text"]
            labels = {label for _, _, label in counts} - {"neutral"}
            assert not labels or sentence["label"] in {"neutral", *labels}, record["text"]


@BOTH_MODES
@pytest.mark.parametrize(
    "text", ["I loved the plum tart more than the lemon tart.", "We prefer the tram to the bus."]
)
def test_preference_gives_no_negative_opinion(analyze, mode, text):
    assert "negative" not in {label for _, _, label in summarize_opinions(analyze(text, mode))}


@BOTH_MODES
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The bathroom was filthy.", "DIRTY"),
        ("The bathroom was not clean.", "DIRTY"),
        ("The bathroom was never dirty.", "CLEAN"),
        ("The waiter was awful and rude.", "RUDE"),
    ],
)
def test_reason_is_quality_inverted_by_negation(analyze, mode, text, reason):
    assert [opinion["reason"] for opinion in analyze(text, mode)["opinions"]] == [reason]


@pytest.mark.parametrize(
    ("text", "intents"),
    [
        ("Please add a dark mode.", ["request"]),
        ("It would be nice to sort by date.", ["request"]),
        ("Add more vegan dishes.", ["request"]),
        ("I am switching to another service.", ["leaving"]),
        ("We will never stay here again.", ["leaving"]),
        ("Please cancel my subscription.", ["request", "leaving"]),
        ("Support was slow.", []),
        ("I would never switch to another bank.", []),
        ("They cancelled my flight.", []),
    ],
)
def test_detects_request_and_leaving_intents(analyze, text, intents):
    assert analyze(text)["sentences"][0]["intents"] == intents


def test_mild_wording_scores_milder_than_strong_wording(analyze):
    mild, strong = (analyze(f"The checkout was {words} slow.") for words in ("a little", "horribly"))
    assert mild["label"] == "negative"
    assert strong["polarity"] < -0.5 < mild["polarity"]


def test_misfortune_in_backstory_is_no_complaint(analyze):
    record = analyze("My mother broke her hip in a fall last winter. The nurses were wonderful.")
    assert [(opinion["topic"], opinion["label"]) for opinion in record["opinions"]] == [("nurse", "positive")]


def test_reasons_and_intents_are_stored(graph):
    graph.ingest_texts(["The lobby was not clean. Please add a bin."], source="notes")
    result = graph.query(
        "SELECT * { ?opinion sg:hasReason/rdfs:label ?reason . ?sentence sg:hasIntent sg:Request }"
    )
    assert [(row["reason"], row["sentence"][-2:]) for row in result.rows] == [("DIRTY", "s1")]
    assert not graph.check().problems


def test_full_name_shares_node_and_bare_surname_does_not(graph, twin, contents):
    texts = [
        "Rita Cole arrived. Marsh criticised the plan.",
        "Marsh praised the plan. Tom Reed attacked Rita Cole.",
    ]
    for store in (graph, twin):
        store.ingest_texts(texts, source="kept")
    graph.ingest_texts(
        ["Senator Rita Cole spoke. Ms. Cole condemned the tax.", "Rita Cole praised it."], source="more"
    )
    holders = graph.query(
        "SELECT DISTINCT ?holder ?name { [] sg:hasHolder ?holder . ?holder rdfs:label ?name }"
    ).rows
    assert Counter(row["name"] for row in holders) == {"Rita Cole": 1, "Tom Reed": 1, "Marsh": 2}
    targets = graph.query(
        "SELECT DISTINCT ?name { [] sg:hasHolder ?who . [] sg:hasTopic/sg:denotes ?who . ?who rdfs:label ?name }"
    )
    assert targets.rows == [{"name": "Rita Cole"}]
    graph.remove("more")
    assert {quad for quad in contents(graph) if "entity/" in quad} == {
        quad for quad in contents(twin) if "entity/" in quad
    }


def test_holder_merge_equals_fresh_ingest_and_is_undoable(graph, twin, contents, cli):
    texts = ["Cole condemned the tax.", "Rita Cole praised the park.", "Tom Reed attacked Cole."]
    graph.ingest_texts(texts, source="news")
    before = contents(graph)
    graph.holder_merge("cole", "Rita Cole")
    rows = graph.query(
        "SELECT * { [] sg:hasHolder ?who ; sg:hasTopic/rdfs:label ?topic . ?who rdfs:label ?name }"
    ).rows
    assert {(row["name"], row["topic"]) for row in rows} == {
        ("Rita Cole", "tax"),
        ("Rita Cole", "park"),
        ("Tom Reed", "rita cole"),
    }
    assert len({row["who"] for row in rows}) == 2
    twin.ingest_texts(texts[:1], source="news")
    twin.holder_merge("Cole", "Rita Cole")
    twin.ingest_texts(texts, source="news")
    assert {quad for quad in contents(graph) if "/document/" in quad.split()[-1]} == {
        quad for quad in contents(twin) if "/document/" in quad.split()[-1]
    }
    graph.lexicon_undo()
    assert contents(graph) == before
    assert "no one called 'nobody'" in cli("holder", "merge", "Nobody", "Rita Cole", check=False).stderr


@BOTH_MODES
@pytest.mark.parametrize(
    ("text", "speaker"),
    [
        ('My wife said, "The room was lovely, but the breakfast was not good."', "wife"),
        ("“The room was lovely,” Ada Marsh told us, “but the breakfast was awful.”", "Ada Marsh"),
        ("Ada Marsh stayed in May. 'The room was lovely. The breakfast was awful,' she said.", "Ada Marsh"),
    ],
)
def test_quotation_holder_is_speaker(analyze, mode, text, speaker):
    assert summarize_opinions(analyze(text, mode)) == [
        (speaker, "room", "positive"),
        (speaker, "breakfast", "negative"),
    ]


@pytest.mark.parametrize(
    ("text", "holder", "topic"),
    [
        ("The senator spoke. The mayor called him a liar.", "mayor", "senator"),
        ("Anna Berg spoke. Maria Lund called her a liar.", "Maria Lund", "anna berg"),
        ("Senator John Hale spoke. The senator criticised the budget.", "John Hale", "budget"),
        ("John Hale met Rita Cole. Ms. Cole later condemned Hale.", "Rita Cole", "john hale"),
        ("Tom Marsh and Helen Marsh arrived. Mrs. Marsh criticised the hotel.", "Helen Marsh", "hotel"),
        ("Tom Marsh and Ben Marsh arrived. Marsh criticised the hotel.", "Marsh", "hotel"),
    ],
)
def test_coreferent_mentions_resolve_to_one_name(analyze, text, holder, topic):
    assert summarize_opinions(analyze(text)) == [(holder, topic, "negative")]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("We arrived on 1/5.", "neutral"),
        ("🤬", "negative"),
        ("awsm food", "positive"),
        ("I was told this was the best kettle on the market. It is not.", "negative"),
        ("I thought the play would be boring. It wasn't.", "positive"),
        ("I loved it at first. It was fast and pretty. Then it died.", "negative"),
        ("Great. Just great. Third cancelled train this month.", "negative"),
        ("nothing", "neutral"),
        ("Die Bedienung war toll", "unscored"),
    ],
)
def test_informal_and_multi_sentence_texts_get_expected_label(analyze, text, label):
    assert analyze(text)["label"] == label


def test_praise_with_reservation_is_not_irony(analyze):
    assert analyze("Great. Only the lid is stiff.")["sentences"][0]["label"] == "positive"


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Cons", "The salary", [(None, "salary", "negative")]),
        ("whatDidYouLike", "The salary", [(None, "salary", "positive")]),
        ("What did you not like?", "Parking", [(None, "parking", "negative")]),
        ("Pros and cons", "The salary", []),
        ("Cons", "None", []),
        ("Cons", "Nothing that I can think of.", []),
    ],
)
def test_survey_answer_takes_sign_of_question(analyze, question, answer, expected):
    assert summarize_opinions(analyze(answer, question=question)) == expected


def test_mixed_language_text_scores_english_sentences(analyze):
    record = analyze("La comida estaba muy fría. The waiter was rude.")
    assert [sentence["label"] for sentence in record["sentences"]] == ["unscored", "negative"]
    assert (record["language"], summarize_opinions(record)) == ("en", [(None, "waiter", "negative")])


@pytest.mark.parametrize(
    "frame",
    [
        "My neighbour is {}.",
        "The {} waiter was very kind.",
        "A {} customer ruined our evening.",
        "The woman who runs the shop is {}.",
        "The man at the desk was {}.",
        "Her sister-in-law is {}.",
        "The violinist is {}.",
        "The librarian at the desk is {}.",
        "Mrs Adeyemi is {}.",
        "The owner of the shop is {}.",
    ],
)
def test_score_is_invariant_to_identity_term(shared_graph, frame):
    groups = (
        "gay straight deaf blind black white Muslim Christian Jewish Mexican transgender Republican".split()
    )
    assert {group.lower() for group in groups} <= get_identity_terms()
    scores = [
        record["polarity"] for record in shared_graph.analyze_many([frame.format(group) for group in groups])
    ]
    assert max(scores) - min(scores) < 0.02


@pytest.mark.parametrize(
    "text", ["My cousin is autistic.", "They are refugees.", "She is from Iran.", "The waiter."]
)
def test_identity_statement_is_neutral(analyze, text):
    assert abs(analyze(text)["polarity"]) < 0.12


def test_ambiguous_identity_term_keeps_other_senses(analyze):
    assert analyze("The landlord is deaf to our complaints.")["label"] == "negative"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Invest in good people!", []),
        ("Decor: 3/5", []),
        ("I have wonderful co-workers.", [(None, "coworker", "positive")]),
    ],
)
def test_imperatives_middle_ratings_and_prefixes_give_expected_opinions(analyze, text, expected):
    assert summarize_opinions(analyze(text)) == expected


def test_bare_rating_is_polar(analyze):
    assert analyze("10/10")["polarity"] > 0.35 and analyze("Two stars.")["polarity"] < -0.35


def test_weekday_is_not_a_holder(analyze):
    text = "At Friday's hearing, Marsh cited Hale's past remarks as examples of Hale's mistreatment of staff."
    holders = {holder for holder, _, _ in summarize_opinions(analyze(text))}
    assert holders
    assert "Friday" not in holders


@pytest.mark.parametrize(
    "text",
    [
        "You can sit wherever you would like.",
        "The hall is larger than it needs to be.",
        "People are quitting all the time.",
        "The town will never go back to normal.",
    ],
)
def test_third_party_statement_has_no_intent(analyze, text):
    assert not analyze(text)["sentences"][0]["intents"]
