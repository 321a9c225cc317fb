"""A comparison is an opinion on what is reviewed, with the other side as its rival."""

import pytest

pytestmark = pytest.mark.parametrize("mode", ["full", "graph"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Far better than Zappo.", ("Kettle", "positive", ["zappo"])),
        ("Way better than my old toaster.", ("Kettle", "positive", ["old toaster"])),
        ("This app is much faster than Viber and Skype.", ("app", "positive", ["viber", "skype"])),
        ("The cottage is nicer than the photos.", ("cottage", "positive", ["photo"])),
        ("Their coffee is not as good as Starbucks.", ("coffee", "negative", ["starbucks"])),
        ("Compared to Uber, the drivers are rude.", ("driver", "negative", ["uber"])),
        ("Zappo is way better than this.", ("Kettle", "negative", ["zappo"])),
        ("Zappo is better than the Kettle.", ("Kettle", "negative", ["zappo"])),
        ("Delta has better legroom than you.", ("legroom", "negative", ["delta"])),
        ("The old version was much better.", ("Kettle", "negative", ["old version"])),
        ("Nothing is better than this app.", ("app", "positive", [])),
        ("It was cheaper than I expected.", ("Kettle", "positive", [])),
        ("I expected better than this.", ("Kettle", "negative", [])),
    ],
)
def test_comparison_gives_one_opinion(read_opinions, mode, text, expected):
    opinions = read_opinions(text, mode, subject="Kettle")
    topics = [(opinion["topic"] or "").replace("kettle", "Kettle") for opinion in opinions]
    assert [
        (topic, opinion["label"], opinion["compared_with"])
        for topic, opinion in zip(topics, opinions, strict=True)
    ] == [expected]


def test_lost_comparison_has_opposite_reason(read_opinions, mode):
    [opinion] = read_opinions("Uber is faster than this.", mode)
    assert (opinion["label"], opinion["reasons"]) == ("negative", ["SLOW"])
