"""The versions of the English segmenter, encoder and rules.

Data is hashed, but code is versioned by explicit revisions, so that a refactoring invalidates nothing.
tests/nlp/test_versions.py fails when the behavior changes and its revision does not.
"""

from ...vocab import compute_digest
from ..paths import CHECKPOINT_FILE, hash_file
from . import rules
from .words import WORDS_FILE

SEGMENTER_REVISION = 2
"""Increment it when code changes tokens, sentence boundaries or detected languages."""
ENCODER_REVISION = 2
"""Increment it when code changes the encoder's input, its graph or the decoding of its output."""
RULES_REVISION = 3
"""Increment it when code changes the reading that the same analysis gives. Stored parses stay valid."""

SEGMENTER_WORD_LISTS = (
    *("abbreviations", "contractions", "slang", "shortWords", "oftenMisspelled", "yes", "noReply"),
    *("numberWords", "notBeforeRatings", "notAfterRatings", "englishMarkers", "foreignMarkers"),
    *("romanisedHindi", "scriptLanguages", "commonForeignWords"),
    *("masculine", "feminine", "masculineNames", "feminineNames"),
)
ENCODER_WORD_LISTS = (
    *("glosses", "emojiNameFiller", "fixedLemmas", "ambiguousGroups", "sexNouns", "personalSubjects"),
    *("personEndings", "describingWords", "identityLinks", "personNouns", "personPronouns", "titles"),
    *("masculine", "feminine", "masculineNames", "feminineNames"),
)
"""The lists that `normalize_tokens` reads. A change to a list in neither tuple keeps stored parses valid."""


def compute_segmenter_version() -> str:
    return compute_digest(
        str(SEGMENTER_REVISION),
        hash_file(WORDS_FILE),
        rules.hash_word_lists(SEGMENTER_WORD_LISTS),
        rules.hash_text_patterns(),
    )


def compute_encoder_version() -> str:
    files = map(hash_file, (CHECKPOINT_FILE, WORDS_FILE))
    return compute_digest(
        str(ENCODER_REVISION),
        *files,
        rules.hash_word_lists(ENCODER_WORD_LISTS),
        *sorted(rules.get_identity_terms()),
    )


def compute_rules_version() -> str:
    return compute_digest(str(RULES_REVISION), rules.hash_rule_files())
