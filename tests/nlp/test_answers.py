"""Survey answers, lists of pros and cons, and sub-ratings, read with the shipped models."""

import pytest

from senticgraph import OpinionGraph
from senticgraph.document import Document
from senticgraph.nlp.english.questions import classify_question
from senticgraph.nlp.reader import Reader
from senticgraph.opinions.core.lexicon import GraphLexicon

BOTH_MODES = pytest.mark.parametrize("mode", ["full", "graph"])
IMPROVEMENT_QUESTION = "What could we do better?"


@pytest.fixture(scope="module")
def shared_graph(tmp_path_factory):
    with OpinionGraph(tmp_path_factory.mktemp("answers") / "store") as graph:
        yield graph


@pytest.fixture
def analyze(shared_graph):
    return lambda text, mode="full", **row: next(
        shared_graph.analyze_many([Document(text, **row)], mode=mode)
    )


def get_topics(record, label):
    return [opinion["topic"] for opinion in record["opinions"] if opinion["label"] == label]


def has_request(record):
    return any("request" in sentence["intents"] for sentence in record["sentences"])


@BOTH_MODES
@pytest.mark.parametrize(
    ("text", "praised", "criticised"),
    [
        ("Pros: quiet fan. Cons: cord, handle, weight.", ["fan"], ["cord", "handle", "weight"]),
        ("Pros: price and battery life Cons: noise", ["price", "battery life"], ["noise"]),
        (
            "PROS\n- keyboard\nCONS\n- speakers\n- price\n\nI got it in May.",
            ["keyboard"],
            ["speaker", "price"],
        ),
        ("Liked: the pool\nDisliked: the lifts\nWe came on Monday.", ["pool"], ["lift"]),
        ("+ camera\n+ battery\n- price", ["camera", "battery"], ["price"]),
        ("+ camera - speakers - price", ["camera"], ["speaker", "price"]),
        ("The good: screen. The bad: battery.", ["screen"], ["battery"]),
        ("✅ Delivery\n❌ Packaging", ["delivery"], ["packaging"]),
        ("Pros: the view. Cons: none", ["view"], []),
        ("Cleanliness 5/5 Staff 1/5 Location 4/5", ["cleanliness", "location"], ["staff"]),
        ("Food: 5 Service: 1 Atmosphere: 3", ["food"], ["service"]),
        ("Food ⭐⭐⭐⭐⭐ | Service ⭐", ["food"], ["service"]),
        ("5 stars for the food, 1 star for service", ["food"], ["service"]),
    ],
)
def test_each_listed_item_gets_its_own_opinion(analyze, mode, text, praised, criticised):
    record = analyze(text, mode)
    assert (get_topics(record, "positive"), get_topics(record, "negative")) == (praised, criticised)


@pytest.mark.parametrize(
    ("kind", "questions"),
    [
        ("faults", ["Cons", "whatDidYouDislike", "What did you like least?", "What problems did you have?"]),
        ("merits", ["Pros", "What did we do well?", "Positive_Review"]),
        ("improvements", [IMPROVEMENT_QUESTION, "How can we imporve", "Sugestions", "advice_to_management",
                          "One thing you would change", "We'd love to hear how we can improve"]),
        ("mixed", ["Any comments or suggestions?", "What went well and what could be improved?"]),
        (None, ["Complaint", "Complaint narrative", "Problem description", "Pros and cons", "Why this score?",
                "How has the app improved your life?", "Would you recommend us?"]),
    ],
)  # fmt: skip
def test_questions_are_classified_by_what_they_ask_for(kind, questions):
    assert {question: classify_question(question) for question in questions} == dict.fromkeys(questions, kind)


@BOTH_MODES
@pytest.mark.parametrize(
    "answer",
    ["Faster service", "More staff", "Be kinder", "Free parking", "Answer the phone", "Parking",
     "It would be nice to have wifi", "Nothing, except the parking", "Nothing. Maybe softer pillows."],
)  # fmt: skip
def test_improvement_answer_is_request_and_not_praise(analyze, mode, answer):
    record = analyze(answer, mode, question=IMPROVEMENT_QUESTION)
    assert has_request(record)
    assert record["label"] != "positive"
    assert not get_topics(record, "positive")


def test_requested_span_omits_opening(shared_graph):
    text = "Maybe brighter lights, please."
    lexicon = GraphLexicon(shared_graph.knowledge())
    [reading] = Reader().read_documents([Document(text, question="Suggestions")], lexicon)
    assert [text[start:end] for start, end in reading.sentences[0].requested] == ["brighter lights"]


@pytest.mark.parametrize(
    "answer", ["The nurse was rude", "I waited four hours", "Nothing was explained to me"]
)
def test_stated_fault_under_improvement_question_is_complaint(analyze, answer):
    assert get_topics(analyze(answer, question=IMPROVEMENT_QUESTION), "negative")


@pytest.mark.parametrize("question", [IMPROVEMENT_QUESTION, "Cons"])
@pytest.mark.parametrize(
    "answer", ["Nothing, everyone was lovely", "All good", "Nothing everything was perfect"]
)
def test_sincere_praise_has_no_complaint_or_request(analyze, question, answer):
    record = analyze(answer, question=question)
    assert (record["label"], get_topics(record, "negative"), has_request(record)) == ("positive", [], False)


@pytest.mark.parametrize("question", [None, IMPROVEMENT_QUESTION, "Cons", "Pros"])
@pytest.mark.parametrize(
    "answer",
    ["Did not answer", "No response", "Skipped", "see above", "[blank]", "No. Nothing to add, thanks."],
)
def test_non_answer_says_nothing(analyze, question, answer):
    record = analyze(answer, question=question)
    assert (record["label"], record["opinions"], has_request(record)) == ("neutral", [], False)


def test_facts_under_narrative_header_are_not_complaints(analyze):
    record = analyze("I opened the account in May. The clerk was rude.", question="Complaint narrative")
    assert get_topics(record, "negative") == ["clerk"]


@pytest.mark.parametrize("text", ["Agent: How can I help?", "Sent from my iPhone", "☐ Good\n☐ Bad"])
def test_text_without_writers_words_is_neutral(analyze, text):
    record = analyze(text)
    assert (record["label"], record["opinions"]) == ("neutral", [])
