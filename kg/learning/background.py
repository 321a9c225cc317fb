"""Unlabelled English from nltk_data, for the teachers to label."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path


def _iter_lines(root: Path, pattern: str) -> Iterator[str]:
    for path in sorted(root.glob(pattern)):
        if path.is_file() and not path.name.startswith("README"):
            yield from path.read_text("latin-1").splitlines()


def iter_background_texts(nltk_data: Path) -> Iterator[tuple[str, str]]:
    """Yield (domain, text) pairs from `nltk_data`. A text has one or more sentences."""
    root = nltk_data / "corpora"
    for path in sorted(root.glob("reuters/*/*")):
        headline, _, body = re.sub(r"&lt;[^>]*>", "", path.read_text("latin-1")).partition("\n")
        yield "finance", headline.strip().capitalize()
        if " vs " not in body:  # those are tables of results
            yield "finance", " ".join(body.split())
    globs_by_domain = {
        "films": ["movie_reviews/*/*.txt", "subjectivity/*.5000"],
        "news": ["abc/*.txt"],
        "speeches": ["state_union/*.txt", "europarl_raw/english/*.en"],
        "web": ["webtext/firefox.txt", "webtext/wine.txt"],
    }
    for domain, patterns in globs_by_domain.items():
        for pattern in patterns:
            yield from ((domain, line) for line in _iter_lines(root, pattern))
    for line in _iter_lines(root, "pros_cons/Integrated*.txt"):
        yield "products", html.unescape(re.sub(r"</?(Pros|Cons)>", "", line)).strip()
    for line in _iter_lines(root, "brown/c[abcfg][0-9][0-9]"):
        yield "press", " ".join(word.rpartition("/")[0] for word in line.split())
    for line in _iter_lines(root, "twitter_samples/*.json"):
        yield "social", re.sub(r"^RT @\w+: ", "", json.loads(line)["text"])


def iter_evaluation_texts(nltk_data: Path) -> Iterator[str]:
    """Yield the evaluation sentences in `nltk_data`, which are read only to exclude them from training."""
    root = nltk_data / "corpora"
    yield from _iter_lines(root, "sentence_polarity/rt-polarity.*")
    yield from (line.rpartition("##")[2] for line in _iter_lines(root, "product_reviews_?/*.txt"))
