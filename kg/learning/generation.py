"""Generates unlabelled text with flan-t5, in the domains that the public corpora lack."""

import random
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..progress import note
from .corpus import iter_new_sentences
from .devices import select_device, select_dtype, use_mixed_precision
from .examples import Example, read_examples, write_examples
from .fitting import compute_sampling_probabilities, iter_row_batches, map_chunks_in_processes, train_model
from .polarity_teacher import load_t5

_PRODUCTS = (
    "phone, digital camera, mp3 player, wireless router, dvd player, laptop, tablet, bluetooth headset, television, "
    "printer, antivirus software, smart speaker, phone case, charger, monitor, keyboard, headphones, vacuum cleaner, "
    "coffee maker, blender, mattress, diaper pail, stroller, toy, running shoes, jacket, watch, shampoo, face cream, "
    "drill, tent, backpack, office chair, video game, mobile app, novel, cookbook, album, dog food, tea, GPS, car"
).split(", ")
_PLACES = (
    "restaurant, pizzeria, sushi bar, buffet, steakhouse, cafe, bakery, Thai restaurant, Mexican restaurant, diner, "
    "burger place, bar, hotel, resort, airline, car dealership, garage, hair salon, dentist, gym, bank, shop, clinic"
).split(", ")
_COMPANIES = (
    "paper maker, steel maker, bank, insurer, airline, retailer, software company, telecom operator, drug maker, "
    "oil company, mining group, construction company, shipping company, food producer, engineering group, brewer"
).split(", ")
_EVENTS = (
    "quarterly results, rising profit, falling sales, narrower loss, wider loss, new contract, job cuts, merger, "
    "annual meeting, new chief executive, share price, outlook, new factory, dividend, products and markets"
).split(", ")
_ISSUES = (
    "housing, health care, taxes, schools, climate policy, immigration, the election, the economy, the courts, "
    "policing, the mayor, Congress, the president, public transport, the war, technology, the arts, science, sport"
).split(", ")
_TONES = ("positive", "negative", "mixed")
_IMITATION_MIX = {
    **{
        "own_finance": 3,
        "own_frames": 3,
        "own_constructions": 4,
        "own_reviews": 2,
        "dynasent_r1": 3,
        "dynasent_r2": 1,
    },
    **{"aste_14res": 1, "aste_14lap": 1, "opener_en": 2, "mams": 1, "semeval14_laptops": 1, "newsmtsc": 3},
    **{"sst5": 2, "framenet": 1},
}
"""The labelled sources that the model is tuned to imitate, and their sampling weights."""
_IMITATION_RATE = 2e-4


def _sample_prompt(rng: random.Random) -> tuple[str, str]:
    pick = rng.choice
    return pick(
        [
            ("products", f"Write a {pick(_TONES)} review for this product: {pick(_PRODUCTS)}"),
            ("products", f"Write a {rng.randint(1, 5)}-star review of a {pick(_PRODUCTS)}."),
            (
                "products",
                f"Generate a {rng.randint(1, 5)}-star review (1 being lowest) about a {pick(_PRODUCTS)}",
            ),
            ("places", f"Write a {pick(_TONES)} yelp review of a {pick(_PLACES)}."),
            ("places", f"Write a {rng.randint(1, 5)}-star review of a {pick(_PLACES)}."),
            ("finance", f"Write a news article about the {pick(_EVENTS)} of a {pick(_COMPANIES)}."),
            ("editorials", f"Write a {pick(_TONES)} opinion piece about {pick(_ISSUES)}."),
            pick(
                [
                    ("films", f"Write a {pick(_TONES)} movie review."),
                    (
                        "social",
                        f"Generate a {pick(_TONES)} tweet about {pick(_ISSUES + _PLACES + _PRODUCTS)}.",
                    ),
                ]
            ),
        ]
    )


def _build_imitation_prompt(example: Example, rng: random.Random) -> str:
    """Return a prompt with one word of `example`, so that generation can be steered to other subjects."""
    word = rng.choice(re.findall(r"[A-Za-z]{4,}", example.text) or [""])
    return f"Write a sentence like {example.source.replace('_', ' ')}, with the word: {word}"


def generate_corpus(work_directory: Path, seconds: float, batch_size: int) -> None:
    labelled = [
        example
        for example in read_examples(work_directory / "labelled.xz")
        if example.source in _IMITATION_MIX
    ]
    rng, device = random.Random(0), select_device()
    tokenizer, model = load_t5(device)

    def sample_texts(prompts: Sequence[str], max_tokens: int) -> list[str]:
        encoded = tokenizer(list(prompts), padding=True, return_tensors="pt").to(device)
        output_ids = model.generate(
            **encoded, do_sample=True, top_k=60, temperature=0.9, max_new_tokens=max_tokens
        )
        texts = tokenizer.backend_tokenizer.decode_batch(output_ids.tolist(), skip_special_tokens=True)
        has_end_token = (output_ids == tokenizer.eos_token_id).any(1).tolist()
        return [
            text if is_complete else text[: text.rfind(". ") + 1]
            for text, is_complete in zip(texts, has_end_token, strict=True)
        ]

    def iter_until_deadline(time_fraction: float) -> Iterator[None]:
        deadline = time.monotonic() + time_fraction * seconds
        while time.monotonic() < deadline:
            yield

    texts: list[tuple[str, str]] = []
    model.to(select_dtype(device))
    for _ in iter_until_deadline(0.3):
        domains, prompts = zip(*(_sample_prompt(rng) for _ in range(batch_size)), strict=True)
        texts += zip(domains, sample_texts(prompts, 64), strict=True)
    note(f"{len(texts)} prompted texts")

    probabilities = compute_sampling_probabilities(labelled, _IMITATION_MIX)
    rows = iter_row_batches(
        probabilities, np.array([len(example.text) for example in labelled]), max(2, batch_size // 40)
    )
    steps = (
        _compute_imitation_loss(tokenizer, model, [labelled[index] for index in batch_rows], rng)
        for batch_rows in rows
    )
    train_model(model.float(), {"": _IMITATION_RATE}, steps, 0.33 * seconds)
    model.to(select_dtype(device))
    for _ in iter_until_deadline(0.37):
        seeds = rng.choices(labelled, probabilities.tolist(), k=batch_size)
        generated = sample_texts([_build_imitation_prompt(example, rng) for example in seeds], 48)
        texts += ((f"like_{example.source}", text) for example, text in zip(seeds, generated, strict=True))
    note(f"{len(texts)} texts in all")
    parts = map_chunks_in_processes(
        lambda chunk: list(iter_new_sentences(chunk, work_directory)), texts, 15_000
    )
    labelled_texts = {example.text for example in labelled}
    write_examples(
        work_directory / "generated.xz",
        {
            example.text: example for part in parts for example in part if example.text not in labelled_texts
        }.values(),
    )


def _compute_imitation_loss(
    tokenizer: Any, model: Any, examples: list[Example], rng: random.Random
) -> dict[str, Any]:
    prompts = [_build_imitation_prompt(example, rng) for example in examples]
    targets = [
        example.text.translate({0x2019: "'", 0x201C: '"', 0x201D: '"', 0x60: "'"}) for example in examples
    ]
    encoded = tokenizer(
        prompts, text_target=targets, padding=True, truncation=True, max_length=64, return_tensors="pt"
    )
    encoded["labels"][encoded["labels"] == tokenizer.pad_token_id] = -100
    with use_mixed_precision(model.device):
        return {"imitation": model(**encoded.to(model.device)).loss}
