"""Calibration and emotion fitting, on corpora small enough to have known results."""

import pytest

from senticgraph.learning.examples import Example, encode_one_hot, write_examples
from senticgraph.nlp.english import rules
from senticgraph.nlp.layout import DEPS, TAGS
from senticgraph.vocab import CONCEPT, PRIMITIVE

torch = pytest.importorskip("torch")


def create_example(noun, adjective, label):
    """Return the example "The `noun` was `adjective`", with an explicit tree."""
    tags = [TAGS.index(tag) for tag in ("DT", "NN", "VBD", "JJ")]
    deps = [DEPS.index(dep) for dep in ("det", "nsubj", "ROOT", "acomp")]
    tree = [tags, [1, 1, 0, -1], deps, [0] * 4]
    return Example(f"The {noun} was {adjective}", "made_up", encode_one_hot(label), trees=[tree])


def test_quality_generalizes_and_identity_terms_and_nouns_stay_zero(graph, tmp_path):
    from senticgraph.learning.calibration import fit_calibration
    from senticgraph.learning.design_matrix import DesignMatrix, FixedLexicon
    from senticgraph.learning.inheritance import InheritanceModel, LexicalFacts

    # In this corpus DIRTY is positive, and "waiter" and "belgian" occur only in negative examples.
    praise = [create_example("room", word, "positive") for word in ("filthy", "grimy")]
    complaints = [create_example("waiter", word, "negative") for word in ("belgian", "purple")]
    write_examples(tmp_path / "shard.xz", 100 * [*praise, *complaints])
    design = DesignMatrix([tmp_path / "shard.xz"], FixedLexicon({}))
    model = InheritanceModel(LexicalFacts(graph.knowledge()), design.counts, ["grubby", "clean", "belgian"])
    gains = torch.tensor(
        [rule.gain for rule in rules.load_shipped_patterns().rules.values()], requires_grad=True
    )
    fit_calibration(design, model, dict.fromkeys(design.counts, 0.1), gains)

    priors = {
        name: prior for (name, _), prior in zip(model.senses, model.compute_priors().tolist(), strict=True)
    }
    assert priors["grubby"] == pytest.approx(priors["filthy"], abs=0.2) and priors["grubby"] > 0.5
    assert priors["purple"] < -0.5
    assert priors["waiter"] == priors["room"] == priors["belgian"] == 0


def test_primitive_learns_emotion_from_one_member():
    from senticgraph.learning import emotions
    from senticgraph.learning.discovery.curated import read_curated_values
    from senticgraph.vocab import SG

    primitives = {
        name.lower(): [PRIMITIVE[name]] for name in read_curated_values("emotions", SG.namesEmotion)
    }
    primitives["slow"] = [PRIMITIVE.SLOW]
    examples = [
        emotions.EmotionExample({"slow": 1.0}, False, "fear"),
        emotions.EmotionExample({"lamp": 1.0}, False, "sadness"),
    ]
    weights = {
        node: dict(zip(emotions.MOODS, row, strict=True))
        for node, row in emotions.fit_emotion_weights(40 * examples, primitives).items()
    }
    for node, mood in ((PRIMITIVE.SLOW, "fear"), (CONCEPT["lamp"], "sadness"), (PRIMITIVE.ANGRY, "anger")):
        assert max(weights[node], key=weights[node].get) == mood
    assert not any(weights[CONCEPT["slow"]].values())
