"""Matching of incoming answers to stored documents, by the rules in docs/store.md.

Short texts such as "Good" are common, so equal short rows are paired only on evidence that the files overlap there.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import count, islice, pairwise

from .identity import DISTINCTIVE_WORD_COUNT, IncomingRecord, StoredRecord
from .row_comparison import AUTHOR, DATE, RowComparer

Pairs = dict[int, int]
"""A mapping from incoming record index to stored record index."""

_MIN_WORDS_WITH_AUTHOR = 3
_MIN_DISTINCT_TEXTS = 3
_MIN_REGION_DENSITY = 0.8
_MAX_UNORDERED_FRACTION = 0.1
_SIGNIFICANT_ODDS = 10_000
"""A run of equal texts is significant at these odds against a chance occurrence anywhere in the source."""
_MAX_SEED_LENGTH = 64


class Relation(Enum):
    """The relation of an input to the source that it is compared with."""

    SAME_SOURCE = auto()
    SAME_NAME = auto()
    OTHER = auto()


class AnswerMatcher:
    """A matcher of the incoming and stored answers to one question. Both sequences are in row order."""

    def __init__(
        self,
        incoming: Sequence[IncomingRecord],
        stored: Sequence[StoredRecord],
        relation: Relation,
        build_comparer: Callable[[Sequence[int], Sequence[int]], RowComparer],
    ) -> None:
        """Initialise with `build_comparer`, which loads the cells of incoming and stored records by index."""
        self._incoming = incoming
        self._stored = stored
        self._relation = relation
        self._build_comparer = build_comparer
        self._incoming_texts = [record.fingerprint.text_hash for record in incoming]
        self._stored_texts = [record.fingerprint.text_hash for record in stored]
        self._incoming_counts = Counter(self._incoming_texts)
        self._stored_counts = Counter(self._stored_texts)
        self._pairs: Pairs = {}
        self._paired_stored: set[int] = set()

    def find_pairs(self, *, is_resumed: bool) -> Pairs:
        """Return the matched pairs. `is_resumed` means that the source has a random subset of an interrupted ingest."""
        if self._relation != Relation.OTHER:
            self._add_pairs(self._pair_by_key(lambda i: self._incoming[i].id, lambda j: self._stored[j].id))
        identical = self._pair_identical_rows()
        is_remainder = self._relation == Relation.SAME_SOURCE or self._covers_stored(identical)
        if self._is_containment(identical) or (is_resumed and is_remainder):
            self._add_pairs(identical)
        if len(self._pairs) < min(len(self._incoming), len(self._stored)):
            self._match_by_cells()
            self._match_rowless_records()
        return self._pairs

    def _match_by_cells(self) -> None:
        incoming = [index for index, text in enumerate(self._incoming_texts) if text in self._stored_counts]
        if self._pairs.keys() >= set(incoming):
            return
        stored = [index for index, text in enumerate(self._stored_texts) if text in self._incoming_counts]
        self._comparer = self._build_comparer(incoming, stored)
        equal = self._pair_equal_rows()
        if self._is_containment(equal):
            self._add_pairs(equal)
            return
        self._add_pairs(self._filter_identifying(equal))
        self._add_pairs(self._pair_by_author())
        self._add_pairs(self._pair_distinctive_texts())
        if self._is_ordered():
            self._extend_runs()
        self._ignore_changing_columns()
        self._add_pairs(self._pair_within_overlap())

    # Candidate pairs

    def _pair_by_key(
        self, get_incoming_key: Callable[[int], Hashable], get_stored_key: Callable[[int], Hashable]
    ) -> Pairs:
        """Pair the unpaired records that have equal keys, in order. A key of None never matches."""
        queues: dict[Hashable, deque[int]] = defaultdict(deque)
        for index in range(len(self._stored)):
            if index not in self._paired_stored and (key := get_stored_key(index)) is not None:
                queues[key].append(index)
        pairs = {}
        for index in range(len(self._incoming)):
            if index not in self._pairs and (queue := queues.get(get_incoming_key(index))):
                pairs[index] = queue.popleft()
        return pairs

    def _pair_identical_rows(self) -> Pairs:
        pairs = self._pair_by_key(
            lambda i: self._incoming[i].fingerprint, lambda j: self._stored[j].fingerprint
        )
        return {i: j for i, j in pairs.items() if not self._has_other_id(i, j)}

    def _pair_by_values(
        self, get_key: Callable[[Mapping[str, str]], Hashable], region: tuple[range, range] | None = None
    ) -> Pairs:
        """Pair rows in `region` that have the same text and `get_key` result, unless their ids or subjects differ."""
        incoming_region, stored_region = region or (range(len(self._incoming)), range(len(self._stored)))

        def get_incoming_key(index: int) -> Hashable:
            if index in self._comparer.incoming and index in incoming_region:
                return self._incoming_texts[index], get_key(self._comparer.incoming[index])
            return None

        def get_stored_key(index: int) -> Hashable:
            if index in self._comparer.stored and index in stored_region:
                return self._stored_texts[index], get_key(self._comparer.stored[index])
            return None

        pairs = self._pair_by_key(get_incoming_key, get_stored_key)
        return {i: j for i, j in pairs.items() if self._comparer.find_differences(i, j) is not None}

    def _pair_equal_rows(self, region: tuple[range, range] | None = None) -> Pairs:
        """Pair rows in `region` that differ only in volatile columns."""
        return self._pair_by_values(self._comparer.get_stable_values, region)

    def _pair_by_author(self) -> Pairs:
        """Pair rows with the same text, named author and date, ignoring their other cells."""
        pairs = self._pair_by_values(lambda values: (values.get(AUTHOR), values.get(DATE)))
        return {
            i: j
            for i, j in pairs.items()
            if self._comparer.has_named_author(i)
            and (self._incoming[i].word_count >= _MIN_WORDS_WITH_AUTHOR or self._comparer.has_date(i))
        }

    def _pair_distinctive_texts(self) -> Pairs:
        """Pair long texts with one changed cell, if most of the input's long texts are stored."""
        candidates = self._pair_by_values(lambda values: None)
        pairs = {i: j for i, j in candidates.items() if self._is_distinctive(i) and self._is_compatible(i, j)}
        stored_count = sum(map(self._is_distinctive, [*self._pairs, *pairs]))
        distinctive_count = sum(map(self._is_distinctive, range(len(self._incoming))))
        return pairs if stored_count >= 2 and 2 * stored_count > distinctive_count else {}

    def _pair_within_overlap(self) -> Pairs:
        """Pair equal rows between the first and the last pair, if most of that region matches."""
        if not self._pairs:
            return {}
        region = range(len(self._incoming)), range(len(self._stored))
        if self._is_ordered() and not self._is_shuffled():
            region = _get_range(self._pairs), _get_range(self._paired_stored)
        pairs = self._pair_equal_rows(region)
        return pairs if len(self._pairs) + len(pairs) >= _MIN_REGION_DENSITY * min(map(len, region)) else {}

    def _is_shuffled(self) -> bool:
        """Return whether the current pairs are in neither ascending nor descending stored order."""
        is_ascending = [earlier < later for (_, earlier), (_, later) in pairwise(sorted(self._pairs.items()))]
        return min(is_ascending.count(True), is_ascending.count(False)) > _MAX_UNORDERED_FRACTION * len(
            is_ascending
        )

    def _match_rowless_records(self) -> None:
        """Pair format 1 records by text: they have no row numbers or layout, and their role columns may differ."""
        if self._relation == Relation.OTHER or self._incoming[0].row is None:
            return
        pairs = self._pair_by_key(
            self._incoming_texts.__getitem__,
            lambda j: self._stored_texts[j] if self._stored[j].row is None else None,
        )
        if 2 * (len(self._pairs) + len(pairs)) > len(self._stored):
            self._add_pairs({i: j for i, j in pairs.items() if not self._has_other_id(i, j)})

    # Runs of consecutive rows

    def _extend_runs(self) -> None:
        visited: set[int] = set()
        for i, j in list(self._pairs.items()):
            for direction in () if i in visited else (1, -1):
                run = self._find_run(i, j, direction)
                if not self._is_significant(run):
                    run = self._find_run(i, j, direction, max_differences=0)
                visited.update(run)
                self._add_pairs(run)
        for i, j in self._list_edge_pairs():
            for direction in (1, -1):
                if i not in self._pairs and self._is_significant(
                    self._find_run(i, j, direction, _MAX_SEED_LENGTH)
                ):
                    self._add_pairs(self._find_run(i, j, direction))

    def _list_edge_pairs(self) -> Iterator[tuple[int, int]]:
        """Yield the pairs of equal texts at which an overlap can start: it includes an end of one side."""
        for i in (0, len(self._incoming) - 1):
            yield from (
                (i, j) for j, text in enumerate(self._stored_texts) if text == self._incoming_texts[i]
            )
        for j in (0, len(self._stored) - 1):
            yield from (
                (i, j) for i, text in enumerate(self._incoming_texts) if text == self._stored_texts[j]
            )

    def _find_run(
        self, i: int, j: int, direction: int, max_length: int | None = None, max_differences: int = 1
    ) -> Pairs:
        """Return the consecutive compatible pairs around (`i`, `j`). A `direction` of -1 reverses the stored rows."""
        run = {}
        for step in (1, -1):
            for next_i, next_j in islice(zip(count(i, step), count(j, step * direction)), max_length):
                is_unpaired = next_i not in self._pairs and next_j not in self._paired_stored
                is_paired = self._pairs.get(next_i) == next_j
                if not is_paired and not (
                    is_unpaired and self._is_compatible(next_i, next_j, max_differences)
                ):
                    break
                run[next_i] = next_j
        return run

    def _is_significant(self, run: Pairs) -> bool:
        if self._is_near_copy(run) and self._count_texts(run) >= _MIN_DISTINCT_TEXTS:
            return True
        log_odds = 0.0
        for i, j in run.items():
            log_odds += math.log(len(self._stored) / self._stored_counts[self._stored_texts[j]])
            if self._is_distinctive(i):
                weight = 1 if self._is_compatible(i, j, max_differences=0) else 0.5
                log_odds += weight * math.log(_SIGNIFICANT_ODDS)
        return log_odds >= math.log(_SIGNIFICANT_ODDS * len(self._stored))

    # Evidence

    def _is_compatible(self, i: int, j: int, max_differences: int = 1) -> bool:
        if i not in self._comparer.incoming or j not in self._comparer.stored:
            return False
        if self._incoming_texts[i] != self._stored_texts[j]:
            return False
        differences = self._comparer.find_differences(i, j)
        if differences is None or len(differences) > max_differences:
            return False
        return self._relation != Relation.OTHER or {AUTHOR, DATE}.isdisjoint(differences)

    def _is_distinctive(self, i: int) -> bool:
        """Return whether incoming text `i` is long and unique. A repeated long text is a template answer."""
        text = self._incoming_texts[i]
        is_unique = self._incoming_counts[text] == 1 and self._stored_counts[text] <= 1
        return is_unique and self._incoming[i].word_count >= DISTINCTIVE_WORD_COUNT

    def _filter_identifying(self, equal: Pairs) -> Pairs:
        """Return the pairs of `equal` whose values identify a single respondent."""
        is_same_source = self._relation == Relation.SAME_SOURCE
        keys = {
            i: self._comparer.get_key_values(i, is_global=not is_same_source) for i in self._comparer.incoming
        }
        key_counts = Counter(keys.values())
        return {
            i: j
            for i, j in equal.items()
            if self._is_distinctive(i)
            or self._comparer.has_named_author(i)
            or (keys[i] and key_counts[keys[i]] == 1)
            or (
                self._comparer.has_date(i)
                and (is_same_source or self._incoming[i].word_count >= DISTINCTIVE_WORD_COUNT)
            )
        }

    def _ignore_changing_columns(self) -> None:
        """Ignore the columns that differ in most current pairs: they are counters or have been corrected."""
        compared = [
            (i, j)
            for i, j in self._pairs.items()
            if i in self._comparer.incoming and j in self._comparer.stored
        ]
        changes = Counter(
            column for i, j in compared for column in self._comparer.find_differences(i, j) or ()
        )
        self._comparer.ignore_columns(
            column for column, change_count in changes.items() if 2 * change_count > max(len(compared), 2)
        )

    def _is_containment(self, pairs: Pairs) -> bool:
        """Return whether, with `pairs` added, one side is a subset of the other and a chance match is unlikely."""
        combined = self._pairs | pairs
        if self._relation == Relation.SAME_SOURCE:
            return len(combined) == min(len(self._incoming), len(self._stored))
        is_varied = self._relation == Relation.SAME_NAME or self._count_texts(combined) >= _MIN_DISTINCT_TEXTS
        return is_varied and self._is_near_copy(combined)

    def _is_near_copy(self, pairs: Pairs) -> bool:
        sizes = len(self._incoming), len(self._stored)
        return len(pairs) == min(sizes) and 2 * len(pairs) > max(sizes)

    def _covers_stored(self, pairs: Pairs) -> bool:
        return self._relation == Relation.SAME_NAME and len(self._pairs) + len(pairs) == len(self._stored)

    def _count_texts(self, pairs: Pairs) -> int:
        return len({self._incoming_texts[i] for i in pairs})

    def _has_other_id(self, i: int, j: int) -> bool:
        incoming_id, stored_id = self._incoming[i].id, self._stored[j].id
        return bool(incoming_id and stored_id) and incoming_id != stored_id

    def _is_ordered(self) -> bool:
        return self._incoming[0].row is not None and self._stored[-1].row is not None

    def _add_pairs(self, pairs: Pairs) -> None:
        self._pairs |= pairs
        self._paired_stored.update(pairs.values())


def _get_range(indexes: Iterable[int]) -> range:
    ordered = sorted(indexes)
    return range(ordered[0], ordered[-1] + 1)
