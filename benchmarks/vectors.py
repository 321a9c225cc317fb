"""Measures the encoder's sentence vectors against gold groups: python benchmarks/vectors.py DATA."""

import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, f1_score
from sklearn.preprocessing import normalize

from senticgraph.learning.examples import read_rows
from senticgraph.learning.vector_labels import HELD_OUT_DOMAIN, iter_labelled_texts
from senticgraph.nlp.english.encoder_input import load_encoder
from senticgraph.nlp.english.tokenizer import split_sentences

SEED_COUNT = 4
THEME_COUNT = 10


def embed_texts(encoder, texts):
    """Return the unit vector of each of `texts`, which is the sum of its tokens' vectors."""
    sentences = [split_sentences(text) for text in texts]
    vectors = iter(
        encoder.encode_sentences(
            (tokens for text in sentences for tokens in text),
            lambda heads: heads.get_columns("vector").sum(0),
        )
    )
    return normalize([sum(next(vectors) for _ in text) for text in sentences])


def measure_vectors(encoder, pairs, cluster_count):
    """Return the AMI of k-means on the centred vectors, and the macro-F1 of the nearest label's name."""
    texts, labels = zip(*pairs, strict=True)
    names = sorted(set(labels))
    vectors = embed_texts(encoder, texts)
    centred = normalize(vectors - vectors.mean(0))
    clusterings = (
        KMeans(cluster_count, n_init=1, random_state=seed).fit_predict(centred) for seed in range(SEED_COUNT)
    )
    nearest_names = [names[index] for index in (centred @ embed_texts(encoder, names).T).argmax(1)]
    return (
        100 * np.mean([adjusted_mutual_info_score(labels, clusters) for clusters in clusterings]),
        100 * f1_score(labels, nearest_names, average="macro"),
    )


def main(data_directory):
    encoder = load_encoder()
    sets = {
        path.name: ([(row["text"], row["theme"]) for row in read_rows(path)], THEME_COUNT)
        for path in sorted(data_directory.glob("themes/*.dev.jsonl"))
    }
    held_out_path = data_directory / f"aspects/{HELD_OUT_DOMAIN}.train.jsonl"
    sets[HELD_OUT_DOMAIN] = list(iter_labelled_texts(held_out_path)), THEME_COUNT
    banking = list(iter_labelled_texts(data_directory / "key_points/banking.dev.jsonl"))
    sets["banking"] = banking, len({label for _, label in banking})
    for name, (pairs, cluster_count) in sets.items():
        ami, f1 = measure_vectors(encoder, pairs, cluster_count)
        print(f"{name}: AMI {ami:.1f}, names only F1 {f1:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
