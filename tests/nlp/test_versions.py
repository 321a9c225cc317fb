"""Pins each stage's output on a fixed corpus, so that a change in behavior requires a new revision.

The corpus holds the project's own texts with recorded tokens, encoder output and priors, so the digests depend on
neither the CPU nor the calibration. To record it again, run `python tests/nlp/test_versions.py`.
"""

import csv
import dataclasses
import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from senticgraph import Document, OpinionGraph
from senticgraph.nlp import registry
from senticgraph.nlp.analysis import PACK_FORMAT, pack_analyses, unpack_analyses
from senticgraph.nlp.checkpoint import EncoderConfig
from senticgraph.nlp.english import rules, versions
from senticgraph.nlp.english.encoder_input import normalize_tokens
from senticgraph.nlp.english.language import English
from senticgraph.nlp.heads import Heads, build_distance_biases
from senticgraph.nlp.layout import MAX_DISTANCE, PAIRS, WIDTH, build_inputs
from senticgraph.nlp.reader import Reader
from senticgraph.nlp.tokens import Shape, Token
from senticgraph.nlp.types import LEARNED_TIERS, Prior
from senticgraph.opinions.core.lexicon import GraphLexicon
from senticgraph.vocab import compute_digest

# For each revision constant: its value, and the digest of the output at that value.
PINNED_DIGESTS = {
    "SEGMENTER_REVISION": (2, "cd829f3cd1b59f5bc1a1"),
    "ENCODER_REVISION": (2, "853f5772f261302af8a2"),
    "RULES_REVISION": (3, "edd0fcd14fc0eda292eb"),
}
ROOT = Path(__file__).parents[2]
CORPUS_FILE = Path(__file__).with_name("reference_corpus.json.gz")
MODES = ("full", "graph")
CORRECTED = frozenset({"slow", "battery_life", "not_work", "DIRTY"})
EDGE_CASES = [
    "I was told it was the best. It is not.",
    "I loved it at first. It was fast. Then it died.",
    "Great. Just great. Third cancelled train this month.",
    "Would I go back? No. Food 3.5/5, bed ★★☆☆☆, two stars on 1/5.",
    "<p>Plz fix, wrst experiance &amp; goooood 😍 :-( #worstserviceever @shop www.example.com</p>",
    "La comida estaba muy fría. The waiter was rude and I dont like my co-workers.",
    "The woman who runs the shop is blind. Two Muslim men met a blind violinist.",
    "Senator John Hale met Rita Cole. Ms. Cole later condemned Hale. The senator called her a liar.",
    '"The pitch is terrible. The fans are wonderful," said Ada Marsh. She hates the stands.',
    "I am glad the minister was dismissed. Cars like Honda are better than the bus.",
    "None",
    "很难吃",
    "Slow app hai, nahi hota",
    "Die Pizza war kalt.",
    "Pros: quiet motor. Cons: cable, filter.\nStaff 1/5 Location 4/5",
    "It leaks.\n\nKind regards,\nAda\n\nOn Monday, Support wrote:\n> We hope you love it!",
]


class RecordedCorpus:
    """A `Segmenter` and a `Lexicon` that replay the recorded tokens and priors."""

    segmenter_version = "recorded"
    corrected = CORRECTED

    def __init__(self):
        data = json.loads(gzip.decompress(CORPUS_FILE.read_bytes()))
        self.rows = data["rows"]
        self.calibrated_phrases, self.published_phrases = map(frozenset, data["phrases"])
        self.priors = {(name, word_class): Prior(*prior) for name, word_class, *prior in data["priors"]}
        self.sentences = {
            row["text"]: [
                [Token(*token[:4], Shape(token[4])) for token in tokens] for tokens in row["tokens"]
            ]
            for row in self.rows
        }
        self.languages = {
            tuple(map(tuple, self.sentences[row["text"]])): row["languages"] for row in self.rows
        }

    def split_sentences(self, text):
        return iter(self.sentences[text])

    def detect_languages(self, sentences):
        return self.languages[tuple(map(tuple, sentences))]

    def get_priors(self, senses):
        return self.priors

    def get_patterns(self, language):
        return rules.load_shipped_patterns()


@pytest.fixture(scope="module")
def corpus():
    return RecordedCorpus()


def to_values(value):
    """Return `value` as nested lists, without class or field names, and with floats rounded."""
    if dataclasses.is_dataclass(value):
        return [to_values(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        return to_values(list(value.items()))
    if isinstance(value, list | tuple):
        return [to_values(item) for item in value]
    # The offset keeps recorded decimals away from rounding boundaries.
    return round(value + 1.23e-6, 2) + 0.0 if isinstance(value, float) else value


def assert_output_is_pinned(constant, output):
    revision, actual = getattr(versions, constant), compute_digest(json.dumps(to_values(output)))
    pinned_revision, expected = PINNED_DIGESTS[constant]
    assert revision != pinned_revision or actual == expected, (
        f"The output has changed. If that is intended, increment {constant} in kg/nlp/english/versions.py."
    )
    assert revision == pinned_revision, f"Set PINNED_DIGESTS[{constant!r}] to {(revision, actual)}."


def create_documents(rows):
    return [
        Document(
            row["text"],
            question=row.get("question"),
            subject=row.get("subject"),
            target=tuple(row["target"]) if "target" in row else None,
        )
        for row in rows
    ]


def test_segmenter_output_matches_its_revision(corpus):
    texts = [list(registry.SEGMENTER.split_sentences(row["text"])) for row in corpus.rows]
    output = [(sentences, registry.SEGMENTER.detect_languages(sentences)) for sentences in texts]
    assert_output_is_pinned("SEGMENTER_REVISION", output)


def test_encoder_input_and_decoding_match_their_revision(corpus):
    sentences = [tokens for text in corpus.sentences.values() for tokens in text]
    inputs = [build_inputs(normalize_tokens(tokens), str.encode, 0, 1) for tokens in sentences]
    # Sums of products of these values are exact in float32, on any CPU.
    rng = np.random.RandomState(0)
    biases = build_distance_biases(
        rng.randint(-8, 9, (len(PAIRS), 2 * MAX_DISTANCE + 1)).astype(np.float32) / 8
    )
    analyses = []
    for tokens in sentences[:60]:
        output = rng.randint(-64, 65, (len(tokens) + 1, WIDTH)).astype(np.float32) / 32
        heads = Heads(output, biases, EncoderConfig(2, 1, 32, 1.5, 1.1), [token.shape for token in tokens])
        analyses.append(heads.decode_analysis()._replace(fallback_roles=heads.decode_fallback_roles()))
    assert_output_is_pinned("ENCODER_REVISION", [inputs, analyses])


def test_packed_layout_matches_its_format_number(corpus):
    packed = [row["parses"][mode] for row in corpus.rows for mode in MODES]
    assert PACK_FORMAT == 2, "Record the corpus again, and update this number."
    assert [pack_analyses(unpack_analyses(parse)) for parse in packed] == packed, "Increment PACK_FORMAT."


def test_readings_match_rules_revision(corpus):
    output = []
    for mode in MODES:
        # In full mode a target needs an encoder pass, which is not recorded.
        rows = [row for row in corpus.rows if mode == "graph" or "target" not in row]
        reader = Reader(mode, languages=[English()], segmenter=corpus)
        readings = reader.read_documents(
            create_documents(rows), corpus, stored_parses=[row["parses"][mode] for row in rows]
        )
        output += [dataclasses.replace(reading, analyses=()) for reading in readings]
    assert_output_is_pinned("RULES_REVISION", output)


def get_versions():
    reader = Reader(languages=[english := English()], segmenter=english)
    return reader.get_version(), reader.get_encoder_versions()


@pytest.mark.parametrize(
    ("constant", "keeps_parses"),
    [("RULES_REVISION", True), ("ENCODER_REVISION", False), ("SEGMENTER_REVISION", False)],
)
def test_revision_changes_expected_versions(monkeypatch, constant, keeps_parses):
    version, encoder_versions = get_versions()
    monkeypatch.setattr(versions, constant, getattr(versions, constant) + 1)
    assert get_versions()[0] != version
    assert (get_versions()[1] == encoder_versions) == keeps_parses


@pytest.mark.parametrize(
    ("name", "keeps_parses"), [("vagueNouns", True), ("slang", False), ("titles", False)]
)
def test_word_list_edit_changes_expected_versions(monkeypatch, name, keeps_parses):
    version, encoder_versions = get_versions()
    facts = rules._get_list_facts(name)
    monkeypatch.setitem(facts, "comment", ["A new comment."])
    assert get_versions() == (version, encoder_versions)
    monkeypatch.setitem(facts, "word", [*facts["word"], "zorb blick"])
    assert get_versions()[0] != version
    assert (get_versions()[1] == encoder_versions) == keeps_parses


def test_word_lists_load_lazily_and_those_before_the_encoder_are_versioned(corpus):
    script = """
import json, sys
from senticgraph.nlp.english import rules
from senticgraph.nlp.english.encoder_input import normalize_tokens
from senticgraph.nlp.reader import registry

assert rules._load_rule_file.cache_info().currsize == 0
names, get_facts = set(), rules._get_list_facts
rules._get_list_facts = lambda name: names.add(name) or get_facts(name)
for text in json.load(sys.stdin):
    sentences = list(registry.SEGMENTER.split_sentences(text))
    registry.SEGMENTER.detect_languages(sentences)
    list(map(normalize_tokens, sentences))
print(*names)
"""
    texts = json.dumps(list(corpus.sentences))
    names = subprocess.check_output(
        [sys.executable, "-c", script], input=texts, text=True, timeout=120
    ).split()
    assert set(names) == {*versions.SEGMENTER_WORD_LISTS, *versions.ENCODER_WORD_LISTS}


def select_corpus_rows():
    rng, rows = random.Random(0), [{"text": text} for text in EDGE_CASES]
    with (ROOT / "kg/sample/sample.csv").open(encoding="utf-8", newline="") as file:
        rows += [{"text": row["text"], "subject": row["product"]} for row in csv.DictReader(file)]
    for path in sorted(ROOT.glob("training/sentences/*.tsv")):
        lines = path.read_text("utf-8").splitlines()
        for index, line in enumerate(rng.sample(lines, min(len(lines), 120))):
            row = {"text": line.split("\t")[1]}
            if path.stem == "answers":
                row["question"] = ("Pros", "Cons")[index % 2]
            elif index % 10 == 0:
                row["target"] = (0, len(row["text"]) // 3 + 1)
            rows.append(row)
    return rows


def record_corpus():
    rows, priors = select_corpus_rows(), {}

    class RecordingLexicon(GraphLexicon):
        corrected = CORRECTED

        def get_priors(self, senses):
            priors.update(result := super().get_priors(senses))
            return result

    lexicon = RecordingLexicon(OpinionGraph().knowledge())
    for mode in MODES:
        for row, reading in zip(
            rows, Reader(mode).read_documents(create_documents(rows), lexicon), strict=True
        ):
            row.setdefault("parses", {})[mode] = pack_analyses(reading.analyses)
            row["tokens"] = list(registry.SEGMENTER.split_sentences(row["text"]))
            row["languages"] = registry.SEGMENTER.detect_languages(row["tokens"])
    # The repository holds none of SenticNet's data, so only learned priors are kept.
    priors = {sense: prior for sense, prior in priors.items() if prior.via in LEARNED_TIERS}
    data = {
        "rows": rows,
        "priors": sorted((*sense, *prior) for sense, prior in priors.items()),
        "phrases": [
            sorted({name for name, _ in priors} & lexicon.calibrated_phrases),
            ["front_desk", "last_week"],
        ],
    }
    CORPUS_FILE.write_bytes(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    record_corpus()
