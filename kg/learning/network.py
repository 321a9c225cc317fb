"""The encoder with its heads, and the losses that train them. The teacher and the student share both."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..nlp.analysis import INTENT_ROLES
from ..nlp.checkpoint import INPUT_BOUND, UNIT_BOUND, EncoderConfig
from ..nlp.layout import CLASS_WIDTHS, COLUMNS, DISTANCES, MAX_DISTANCE, PAIRS, WIDTH
from ..nlp.tokens import Shape
from ..scale import NEUTRAL_TOTAL
from .devices import use_mixed_precision

MAX_OPINIONS = 7
SHARPNESS = 10.0
"""The logistic slope of a label's probability at the edge of the neutral band."""
_HIDDEN_SIZE = 640
_CLASS_HIDDEN_SIZE = 256
_INITIAL_CLASS_LOGIT = -5.0
_ROWS_PER_PAIR = 10
_CONTEXT_COST = 0.12
_PLAIN_NOUN_COST = 0.4
_RELEVANCE_COST = 0.1


class Network(nn.Module):
    def __init__(self, base: str, dropout: float = 0.1, **settings: Any) -> None:
        """Load the pretrained model `base`. `settings` override its configuration, such as `num_hidden_layers`."""
        from transformers import AutoModel

        super().__init__()
        self.encoder: Any = AutoModel.from_pretrained(
            base,
            add_pooling_layer=False,
            dtype=torch.float32,
            hidden_dropout_prob=dropout,
            attention_probs_dropout_prob=dropout,
            # On a CPU, fused attention is several times slower to train.
            attn_implementation="sdpa" if torch.cuda.is_available() else "eager",
            **settings,
        )
        hidden_size = self.encoder.config.hidden_size
        embeddings = self.encoder.embeddings
        embeddings.word_embeddings.requires_grad_(False)
        embeddings.position_embeddings.requires_grad_(False)
        # The segment embedding carries a word's shape, which an uncased model would not see.
        shapes = embeddings.token_type_embeddings.weight[:1].detach().repeat(len(Shape), 1)
        embeddings.token_type_embeddings = nn.Embedding.from_pretrained(shapes, freeze=False)  # type: ignore[no-untyped-call]
        config = self.encoder.config
        self.encoder_config = EncoderConfig(
            config.num_hidden_layers, config.num_hidden_layers // 2, hidden_size // config.num_attention_heads
        )
        self.mix = nn.Linear(2 * hidden_size, _HIDDEN_SIZE)
        self._mixed_unit: nn.Module = nn.GELU()
        class_width = sum(CLASS_WIDTHS.values())
        self.heads = nn.Linear(_HIDDEN_SIZE, WIDTH - class_width)
        nn.init.normal_(self.heads.weight, std=0.01)
        self.class_mix = nn.Linear(2 * hidden_size, _CLASS_HIDDEN_SIZE)
        self.class_heads = nn.Linear(_CLASS_HIDDEN_SIZE, class_width)
        nn.init.constant_(self.class_heads.bias[: CLASS_WIDTHS["classes"]], _INITIAL_CLASS_LOGIT)
        self.distances = nn.Parameter(torch.zeros(len(PAIRS), 2 * MAX_DISTANCE + 1))

    def keep_layers(self, count: int) -> None:
        """Drop all but the lowest `count` layers."""
        del self.encoder.encoder.layer[count:]
        self.encoder_config = self.encoder_config._replace(layers=count)

    def clip_activations(self) -> None:
        """Clip activations from now on, as the graph of `nlp.encoder_build` does."""
        self.encoder_config = self.encoder_config._replace(is_bounded=True)
        self._mixed_unit = unit = nn.Hardtanh(0, UNIT_BOUND)
        clipped_layers = [self.mix, self.class_mix]
        for layer in self.encoder.encoder.layer:
            layer.intermediate.intermediate_act_fn = unit
            attention, output = layer.attention.self, layer.attention.output
            clipped_layers += [
                attention.query,
                attention.key,
                attention.value,
                output.dense,
                layer.intermediate.dense,
            ]
        for linear in clipped_layers:
            linear.register_forward_pre_hook(
                lambda _, inputs: functional.hardtanh(inputs[0], -INPUT_BOUND, INPUT_BOUND)
            )

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        """Return, for each sentence in `batch`, a sentence row followed by a row for each token."""
        with use_mixed_precision(batch["ids"].device):
            states = self.compute_states(batch)
            outputs = self.heads(self._mixed_unit(self.mix(states))), self.compute_class_columns(states)
        return torch.cat(outputs, -1).float()

    def compute_states(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the input of the heads, with the same rows as `forward`."""
        layers = self.encoder(
            input_ids=batch["ids"], token_type_ids=batch["shapes"], attention_mask=batch["filled"],
            output_hidden_states=True,
        ).hidden_states  # fmt: skip
        states = torch.cat([layers[self.encoder_config.middle_layer], layers[-1]], -1)
        return states.gather(1, batch["starts"][..., None].expand(-1, -1, states.size(-1)))

    def compute_class_columns(self, states: Tensor) -> Tensor:
        columns: Tensor = self.class_heads(self._mixed_unit(self.class_mix(states)))
        return columns


class Scores:
    """The differentiable equivalent of `nlp.heads` and of the sums in queries/polarity."""

    def __init__(self, network: Network, batch: dict[str, Tensor]) -> None:
        self.batch, self._distances = batch, network.distances
        self.output = network(batch)
        sentence_rows, self._token_rows = self.output[:, 0], self.output[:, 1:]
        self._columns = dict(
            zip(
                COLUMNS,
                self._token_rows.split([columns.stop - columns.start for columns in COLUMNS.values()], -1),
                strict=True,
            )
        )
        token_count = self._token_rows.size(1)
        self._buckets = functional.one_hot(
            torch.from_numpy(DISTANCES[:token_count, :token_count]).to(sentence_rows.device),
            2 * MAX_DISTANCE + 1,
        ).float()
        self._config = network.encoder_config
        gate = sentence_rows[:, COLUMNS["gate"]].sigmoid() * self._config.sentence_scale
        self.relevance = 2 * self["relevance"][..., 0].sigmoid()
        self.context = gate * self["context"][..., 0] * batch["candidate"]
        self.sentence_bias = (gate * sentence_rows[:, COLUMNS["context"]])[:, 0]
        self.graph = gate * self.relevance * batch["graph"] * self._config.graph_scale
        self.contributions = self.graph + self.context
        self.totals = self.contributions.sum(1) + self.sentence_bias
        self.class_logits = pool_class_logits(self["classes"], batch["present"])

    def __getitem__(self, name: str) -> Tensor:
        column: Tensor = self._columns[name]
        return column

    def score_pairs(self, name: str) -> Tensor:
        return (
            self[f"{name}_from"] @ self[f"{name}_to"].mT + self._buckets @ self._distances[PAIRS.index(name)]
        )

    def compute_arc_logits(self) -> Tensor:
        """Return the logits of each token's head."""
        return self.score_pairs("arc").masked_fill(self.batch["present"][:, None] == 0, -1e4)

    def compute_relation_logits(self) -> Tensor:
        """Return the logits of each token's relation to its head in the batch."""
        heads = self.batch["head"][..., None].expand_as(self["dep_above"])
        return self["dep_below"] + self["dep_above"].gather(1, heads)

    def compute_directed_logits(self) -> Tensor:
        """Return the logits of `examples.DIRECTED_LABELS` for each sentence's pair of names."""
        first, second = (
            self.batch[name] / self.batch[name].sum(1, keepdim=True).clamp(min=1)
            for name in ("first", "second")
        )
        pairs = [self.score_pairs(name) for name in ("backs", "blames")]
        odds = [
            torch.einsum("si,sij,sj->s", holder, pair, target)
            for holder, target in ((first, second), (second, first))
            for pair in pairs
        ]
        return torch.stack([torch.zeros_like(odds[0]), *odds], -1)

    def compute_span_vectors(self) -> Tensor:
        """Return the unit vectors of each sentence and of its part, which are sums of the tokens' vectors."""
        masks = torch.stack([self.batch["present"].float(), self.batch["vector_part"]], 1)
        return functional.normalize(masks @ self["vector"], dim=-1)

    def compute_word_totals(self) -> Tensor:
        """Return the sentence's sentiment total towards each token."""
        unscaled = (self.graph / self._config.graph_scale + self.context) / self._config.sentence_scale
        totals: Tensor = 2 * self.score_pairs("bearing").sigmoid() @ unscaled[..., None] + self["aspect"]
        return totals[..., 0]


def pool_class_logits(token_logits: Tensor, present: Tensor) -> Tensor:
    """Return each sentence's class logits: the odds of its tokens add up, so one phrase can decide a class."""
    return token_logits.masked_fill(present[..., None] == 0, -1e4).logsumexp(1)


def compute_document_totals(totals: Tensor, rows: Tensor, document_count: int) -> Tensor:
    sums = totals.new_zeros(document_count).index_add(0, rows, totals * totals.abs())
    return sums / totals.new_full((document_count,), 1e-4).index_add(0, rows, totals.abs())


def compute_label_log_probabilities(totals: Tensor) -> Tensor:
    """Return the log-probabilities of negative, neutral and positive for `totals`."""
    below, above = SHARPNESS * (-totals - NEUTRAL_TOTAL), SHARPNESS * (totals - NEUTRAL_TOTAL)
    band = math.log1p(-math.exp(-2 * SHARPNESS * NEUTRAL_TOTAL))
    neutral = functional.logsigmoid(-below) + functional.logsigmoid(-above) + band
    return torch.stack([functional.logsigmoid(below), neutral, functional.logsigmoid(above)], -1)


def compute_label_probabilities(total: float) -> list[float]:
    """Return the probabilities of negative, neutral and positive for one `total`."""
    negative, positive = (
        0.5 + 0.5 * math.tanh(SHARPNESS * (side - NEUTRAL_TOTAL) / 2) for side in (-total, total)
    )
    return [negative, 1 - negative - positive, positive]


def compute_log_odds(total: float) -> float:
    """Return the log-odds of positive against negative that a teacher's `total` implies."""
    return max(-9.0, min(9.0, 1.2 * SHARPNESS * total))


def compute_target_totals(probabilities: Tensor, log_odds: Tensor) -> Tensor:
    """Return target totals for labelled texts, whose magnitude grows with the teachers' `log_odds`."""
    return (probabilities[..., 2] - probabilities[..., 0]) * (0.45 + 0.13 * log_odds.abs()).clamp(max=1.5)


def compute_weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _compute_label_loss(totals: Tensor, probabilities: Tensor, weights: Tensor) -> Tensor:
    """Return the cross-entropy of `totals` against `probabilities`, which are all zero for unlabelled rows."""
    return compute_weighted_mean(
        -(probabilities * compute_label_log_probabilities(totals)).sum(-1), weights * probabilities.sum(-1)
    )


def _compute_class_loss(logits: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
    return compute_weighted_mean(
        functional.cross_entropy(logits.flatten(0, 1), classes.flatten(), reduction="none"), weights.flatten()
    )


class RoleMasks(NamedTuple):
    """For each sentence and opinion, a mask of the tokens in each role."""

    expression: Tensor
    target: Tensor
    holder: Tensor


def compute_losses(scores: Scores, *, student: bool) -> dict[str, Tensor]:
    loss_terms = (
        _compute_polarity_losses(scores, student)
        | _compute_frame_losses(scores)
        | compute_sentence_class_losses(scores, scores.batch)
        | {"regard": 0.8 * _compute_directed_loss(scores)}
    )
    if student:
        loss_terms |= _compute_syntax_losses(scores) | {"vector": 3 * _compute_vector_loss(scores)}
    return loss_terms


def _compute_polarity_losses(scores: Scores, student: bool) -> dict[str, Tensor]:
    batch = scores.batch
    probabilities, log_odds = batch["shares"], batch["lean"]
    totals = compute_document_totals(scores.totals, batch["rows"], len(probabilities))
    labelled, word_totals = probabilities.sum(-1), scores.compute_word_totals()
    target_totals = (word_totals * batch["asked"]).sum(1) / batch["asked"].sum(1).clamp(min=1)
    sign = functional.binary_cross_entropy_with_logits(
        1.5 * SHARPNESS * totals, log_odds.sigmoid(), reduction="none"
    )
    loss_terms = {
        "polarity": 1.5 * _compute_label_loss(totals, probabilities, labelled),
        "sign": 0.7 * compute_weighted_mean(sign, labelled * (1.1 - probabilities[:, 1]) * (log_odds != 0)),
        "asked": 0.4
        * _compute_label_loss(target_totals, batch["asked_shares"], torch.ones_like(target_totals)),
    }
    if student:
        candidates = batch["candidate"]
        opposed = functional.relu(-scores.graph.sum(1) * scores.totals.detach().clamp(-0.5, 0.5))
        loss_terms |= {
            "strength": compute_weighted_mean(
                functional.smooth_l1_loss(totals, batch["total"], reduction="none", beta=0.5), labelled
            ),
            # The label loss is flat inside the neutral band, so plain statements would drift to its edge.
            "zero": 3 * compute_weighted_mean(totals.abs(), labelled * (batch["total"] == 0)),
            "aspects": 1.2
            * _compute_label_loss(
                word_totals, compute_label_log_probabilities(batch["word_total"]).exp(), batch["word_taught"]
            ),
            # Context terms and relevance are penalised, so that the graph explains as much as possible.
            "context": _CONTEXT_COST * (scores.context.abs().sum(1) + scores.sentence_bias.abs()).mean(),
            "plain": _PLAIN_NOUN_COST * (scores.context.abs() * batch["plain"]).sum(1).mean(),
            "relevance": _RELEVANCE_COST
            * compute_weighted_mean((scores.relevance - 1).square(), candidates * (batch["graph"] != 0)),
            "opposed": 0.5 * opposed.mean(),
        }
    return loss_terms


def _compute_frame_losses(scores: Scores) -> dict[str, Tensor]:
    batch = scores.batch
    bits = 1 << torch.arange(MAX_OPINIONS, device=scores.totals.device)[:, None]
    masks = RoleMasks(*((batch[f"{role}_bits"][:, None] & bits != 0).float() for role in RoleMasks._fields))
    loss_terms = {}
    for role, pair in (("expression", None), ("target", "about"), ("holder", "held")):
        tagged = batch[role] > 0
        weights = torch.where(tagged, 1.0, batch[f"{role}_outside"][:, None]) * batch["present"]
        weights = weights * batch["frame_weight"][:, None]
        loss_terms[role] = (2.0 if pair == "held" else 4.0) * _compute_class_loss(
            scores[role], batch[role], weights
        )
        if pair:
            linked = (masks.expression.mT @ getattr(masks, role) > 0).float()
            errors = functional.binary_cross_entropy_with_logits(
                scores.score_pairs(pair), linked, reduction="none"
            )
            expression = (batch["expression"] > 0)[..., None]
            loss_terms[pair] = compute_weighted_mean(
                errors, expression * (weights * torch.where(tagged, 1.0, 0.05))[:, None]
            )
    sizes = masks.expression.sum(-1, keepdim=True).clamp(min=1)
    others = torch.where(masks.target.sum(-1, keepdim=True) > 0, masks.target, masks.expression)
    stance = ((masks.expression / sizes) @ scores.score_pairs("stance") * others).sum(-1) / others.sum(
        -1
    ).clamp(min=1)
    totals = batch["orientation"] * (masks.expression @ scores.contributions[..., None])[..., 0] + stance
    probabilities = batch["opinion_shares"]
    loss_terms["opinion"] = 0.7 * _compute_label_loss(totals, probabilities, torch.ones_like(totals))
    loss_terms["stance"] = _CONTEXT_COST * compute_weighted_mean(stance.abs(), probabilities.sum(-1))
    return loss_terms


def compute_sentence_class_losses(
    columns: Scores | Mapping[str, Tensor], batch: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """Return the losses of the tokens' `columns` that `CLASS_WIDTHS` names."""
    logits = pool_class_logits(columns["classes"], batch["present"])
    errors = functional.binary_cross_entropy_with_logits(logits, batch["classes"], reduction="none")
    loss_terms = {"classes": 6 * compute_weighted_mean(errors, batch["class_weights"])}
    for index, role in enumerate(INTENT_ROLES):
        weights = batch["present"] * batch["intent_role_weights"][:, index, None]
        # Divide by a share of all tokens, so that a batch with one such sentence does not dominate.
        share = weights.sum() / (weights.sum() + 0.02 * batch["present"].sum())
        loss_terms[role] = 0.8 * share * _compute_class_loss(columns[role], batch[role], weights)
    return loss_terms


def _compute_vector_loss(scores: Scores) -> Tensor:
    targets = functional.normalize(scores.batch["vectors"].float(), dim=-1)
    cosines = (scores.compute_span_vectors() * targets).sum(-1)
    return compute_weighted_mean(1 - cosines, targets.any(-1).float())


def _compute_directed_loss(scores: Scores) -> Tensor:
    batch = scores.batch
    errors = functional.cross_entropy(scores.compute_directed_logits(), batch["regard"], reduction="none")
    # Divide by the batch size, not by the few rows with a pair, so that pairs weigh the same in every batch.
    return _ROWS_PER_PAIR * (errors * batch["regard_weight"]).mean()


def _compute_syntax_losses(scores: Scores) -> dict[str, Tensor]:
    batch = scores.batch
    present = batch["present"]
    return {
        "tag": 0.6 * _compute_class_loss(scores["tag"], batch["tag"], present),
        "name": 0.6 * _compute_class_loss(scores["name"], batch["name"], present),
        "arc": 0.5 * _compute_class_loss(scores.compute_arc_logits(), batch["head"], present),
        "dep": 0.5 * _compute_class_loss(scores.compute_relation_logits(), batch["dep"], present),
    }
