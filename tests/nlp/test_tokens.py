import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senticgraph.nlp.english.concepts import to_concept_name
from senticgraph.nlp.english.detection import detect_languages
from senticgraph.nlp.english.tokenizer import split_sentences
from senticgraph.nlp.tokens import MAX_SENTENCE_TOKENS


def tokenize_to_strings(text):
    return [" ".join(token.word for token in sentence) for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    "text",
    ["I don't like it.", "I don’t like it.", "i dont like it.", "I don&rsquo;t like it.", "I do n't like it .",
     "I DON'T&nbsp;LIKE <b>it</b>.", "I don't liiiike it."],
)  # fmt: skip
def test_spelling_variants_give_same_tokens(text):
    assert tokenize_to_strings(text) == ["i do n't like it ."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Hale paid $3.39. He left.", ["mr. hale paid $ 3.39 .", "he left ."]),
        ('"Great!" she said.', ['" great ! " she said .']),
        ("<p>Fast</p><p>Cheap</p>", ["fast", "cheap"]),
        ("Loved it!!! 😍 Thanks", ["loved it ! 😍", "thanks"]),
        ("Pros: light\nCons: loud", ["pros : light", "cons : loud"]),
        ("see https://example.com/best-ever, @shop #NeverAgain", ["see url , @user # never again"]),
        ("Open (daily): 8:30 :-)))", ["open ( daily ) : 8:30 :)"]),
    ],
)
def test_splits_sentences_and_tokens(text, expected):
    assert tokenize_to_strings(text) == expected


def test_offsets_refer_to_original_text():
    text = "<p>Caf&eacute; was goooood 👍🏽</p>"
    actual = [(text[token.start : token.end], token.word) for token in split_sentences(text)[0]]
    assert actual == [("Caf&eacute;", "café"), ("was", "was"), ("goooood", "good"), ("👍🏽", "👍")]


def test_unpunctuated_text_is_split_without_losing_tokens():
    text = "good food and slow service " * 400
    sentences = split_sentences(text)
    assert max(map(len, sentences)) <= MAX_SENTENCE_TOKENS
    assert sum(map(len, sentences)) == 2000


PIECES = st.sampled_from(
    ["&amp;", "&#0;", "&nvlt;", "<br>", "n't", "#A", ". ", "\n", "😀", "'", ":(", "ooo", "\ud83d"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PIECES | st.text(max_size=6), max_size=12).map("".join))
def test_tokens_are_ordered_in_bounds_and_nonempty(text):
    tokens = [token for sentence in split_sentences(text) for token in sentence]
    assert all(0 <= token.start < token.end <= len(text) and token.word.encode() for token in tokens)
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)


@pytest.mark.parametrize(
    ("text", "language"),
    [("Me encanta, el sonido es muy bueno.", "es"), ("Das Gerät ist leider sehr schlecht", "de"),
     ("这个产品非常好用，我很喜欢", "zh"),
     ("MUY MALA CALIDAD", "es"), ("Die Pizza war kalt.", "de"), ("很难吃", "zh"), ("좋아요", "ko"),
     ("yeh bilkul kaam nahi karta", "hi"), ("Slow app hai, payment nahi hota", "en"), ("WIFI SLOW", "en"),
     ("Paneer tikka", "en"), ("War game", "en"), ("very good عالیه", "en"),
     ("gr8 thx luv it", "en"), ("The Zentro beats the Quillon", "en"), ("👍", "en"), ("Exellent", "en")],
)  # fmt: skip
def test_detects_language(text, language):
    assert detect_languages(split_sentences(text)) == [language]


def test_user_input_converts_to_concept_name():
    assert to_concept_name("Batteries died") == "battery_die"
    assert to_concept_name("well-made") == "well_made"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Plz fix, wrst experiance", ["please fix , worst experience"]),
        ("Paneer dosa from Zentro", ["paneer dosa from zentro"]),
        ("#neveragain #Zentro", ["# never again # zentro"]),
        ("Food 3.5/5, bar 2 out of 10, bed ★★☆☆☆", ["food 4/5 , bar 1/5 , bed 2/5"]),
        ("Due 3/10/24, a five star hotel", ["due 3 / 10 / 24 , a five star hotel"]),
        ("Is it good? No. Is it cheap? No idea.", ["is it good ? no .", "is it cheap ?", "no idea ."]),
    ],
)
def test_normalizes_typos_hashtags_ratings_and_replies(text, expected):
    assert tokenize_to_strings(text) == expected
