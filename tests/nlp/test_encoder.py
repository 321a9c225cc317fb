"""The encoder's base model files and its memory use."""

import shutil
import subprocess
import sys

import pytest

from senticgraph.errors import ModelError
from senticgraph.nlp.checkpoint import fetch_base_file
from senticgraph.nlp.pretrained import BASE_MODEL, TOKENIZER, WEIGHTS
from senticgraph.nlp.reader import Reader


@pytest.mark.parametrize(("weights", "message"), [(None, "has no model"), (b"other", "not the file that")])
def test_missing_or_modified_base_weights_raise_model_error(tmp_path, monkeypatch, weights, message):
    shutil.copyfile(fetch_base_file(TOKENIZER), tmp_path / TOKENIZER)
    if weights:
        (tmp_path / WEIGHTS).write_bytes(weights)
    monkeypatch.setenv("SENTICGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv(BASE_MODEL.environment_variable, str(tmp_path))
    with pytest.raises(ModelError, match=message):
        Reader().fetch_models()
    assert not [path for path in (tmp_path / "cache").glob("*") if path.is_dir()]


def test_long_document_has_bounded_peak_memory():
    script = """
import resource
from senticgraph import OpinionGraph
from senticgraph.document import Document
from senticgraph.opinions.core.lexicon import GraphLexicon
from senticgraph.nlp.reader import Reader

def measure_peak_memory(text):
    reader.read_documents([Document(text)], lexicon)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

reader, lexicon = Reader(), GraphLexicon(OpinionGraph().knowledge())
print(measure_peak_memory("Good."), measure_peak_memory("a." * 150_000))
"""
    before, after = map(int, subprocess.check_output([sys.executable, "-c", script], timeout=120).split())
    assert after < 1.7 * before
