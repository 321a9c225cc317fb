"""Conversion of SenticNet and BabelSenticNet releases, in any published format, to N-Quads.

The Python format is parsed as text: importing it takes seconds and gigabytes, and would execute a user's file.
"""

import csv
import importlib.util
import itertools
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from .. import progress
from ..errors import InputError
from ..nquads import format_double, format_string
from ..vocab import MOOD, RDF, RDFS, SG, Iri, Namespace, get_local_name

_FIRST_HOURGLASS = (SG.pleasantness, SG.attention, SG.classicSensitivity, SG.aptitude)
_REVISED_HOURGLASS = (SG.introspection, SG.temper, SG.attitude, SG.sensitivity)
_ASSIGNMENT = re.compile(r"""\w+\[u?(['"])(.*?)\1\] *= *\[(.*)\]""")
_LABELS = ("positive", "negative", "neutral")
_CONCEPTS_PER_CHUNK = 25_000


class ConceptRecord(NamedTuple):
    name: str
    polarity: float
    sentics: Sequence[tuple[Iri, float]] = ()
    moods: Sequence[str] = ()
    neighbours: Sequence[str] = ()


def get_packaged_path(language: str = "en") -> Path:
    """Return the data file for `language` in the `senticnet` package: SenticNet 6 for English."""
    spec = importlib.util.find_spec("senticnet")
    if spec is None or spec.origin is None:
        raise InputError("The senticnet package is missing: pip install senticnet")
    directory = Path(spec.origin).parent
    files = {file.stem.removeprefix("senticnet_"): file for file in directory.glob("babel/senticnet_*.py")}
    files["en"] = directory / "senticnet6.py"
    if language not in files:
        raise InputError(f"BabelSenticNet has no language {language!r}; it has {', '.join(sorted(files))}")
    return files[language]


def read_concepts(path: Path) -> Iterator[ConceptRecord]:
    """Yield the first record of each concept in the release at `path`."""
    seen = set()
    try:
        for record in _read_records(path):
            if record.name not in seen:
                seen.add(record.name)
                yield record
    except (ValueError, ElementTree.ParseError, zipfile.BadZipFile, csv.Error) as error:
        raise InputError(f"{path} is not a SenticNet release: {error}") from error
    if not seen:
        raise InputError(f"{path} is not a SenticNet release: it has no concepts")


def serialise_release(path: Path, graph: Iri, language: str = "en") -> Iterator[bytes]:
    """Yield the release at `path` as N-Quads in `graph`, in chunks small enough to bulk-load in little memory."""
    get_concept_iri = cache(Namespace(f"http://sentic.net/api/{language}/concept/").__getitem__)
    get_mood_iri = cache(MOOD.__getitem__)
    records = read_concepts(path)
    with progress.step(f"Loading {path.name}", unit="concepts") as advance:
        while chunk := list(itertools.islice(records, _CONCEPTS_PER_CHUNK)):
            lines = []
            for record in chunk:
                facts = [
                    (RDF.type, f"<{SG.Concept}>"),
                    (RDFS.label, format_string(record.name.replace("_", " "))),
                    (SG.polarity, format_double(record.polarity)),
                    *((dimension, format_double(value)) for dimension, value in record.sentics),
                    *(
                        (mood_property, f"<{get_mood_iri(mood_name)}>")
                        for mood_property, mood_name in zip(
                            (SG.primaryMood, SG.secondaryMood), record.moods, strict=False
                        )
                        if mood_name
                    ),
                    *((SG.relatedTo, f"<{get_concept_iri(name)}>") for name in record.neighbours),
                ]
                subject = get_concept_iri(record.name)
                lines += [f"<{subject}> <{predicate}> {value} <{graph}> .\n" for predicate, value in facts]
            yield "".join(lines).encode()
            advance(len(chunk))


def _read_records(path: Path) -> Iterator[ConceptRecord]:
    with path.open("rb") as file:
        head = file.read(2048)
    if not head:
        raise ValueError("it is empty")
    if head.startswith(b"PK"):
        return _parse_rows(_read_sheet_rows(path))
    if b"<rdf:RDF" in head:
        return _parse_rdf(path)
    return _parse_rows(_read_text_rows(path))


def _read_sheet_rows(path: Path) -> Iterator[list[str]]:
    import openpyxl

    with path.open("rb") as file:
        for row in openpyxl.load_workbook(file, read_only=True).worksheets[0].values:
            yield ["" if cell is None else str(cell) for cell in row]


def _read_text_rows(path: Path) -> Iterator[list[str]]:
    from ..sources.text import detect_encoding, read_lines

    for line in read_lines(path, detect_encoding(path)):
        # In the Python format, the header is a commented assignment.
        if match := _ASSIGNMENT.match(line.lstrip("# ")):
            cells = next(csv.reader([match[3]], quotechar=match[1], escapechar="\\", skipinitialspace=True))
            yield [match[2], *cells]
        elif "\t" in line:
            yield re.split(r"\s*\t\s*", line.strip())


def _parse_rows(rows: Iterable[list[str]]) -> Iterator[ConceptRecord]:
    """Parse `rows`: a name, optionally four sentics and two moods, a number and label in any order, neighbours."""
    hourglass = _FIRST_HOURGLASS
    for row in rows:
        if not any(row):
            continue
        name, *cells = row
        if name.lower() in ("concept", "concept_name") and not re.search(r"\d\.\d", "".join(cells)):
            if "introspection" in cells[0].lower():
                hourglass = _REVISED_HOURGLASS
            continue
        sentics, moods, rest = (cells[:4], cells[4:6], cells[6:]) if len(cells) > 6 else ([], [], cells)
        numbers = [cell for cell in rest[:2] if cell.lower() not in _LABELS]
        if not numbers:
            raise ValueError(f"{name!r} has no polarity")
        yield ConceptRecord(
            name.replace(" ", "_"),
            _parse_number(numbers[0]),
            list(zip(hourglass, map(_parse_number, sentics), strict=False)),
            [mood.lstrip("#") if mood != "None" else "" for mood in moods],
            [cell.replace(" ", "_") for cell in numbers[1:] + rest[2:] if cell],
        )


def _parse_rdf(path: Path) -> Iterator[ConceptRecord]:
    # Match by local name: releases differ in their namespace, and some have IRIs that RDF parsers reject.
    rdf = f"{{{RDF}}}"
    for _, element in ElementTree.iterparse(path):
        if element.tag != f"{rdf}Description":
            continue
        children = [(child.tag.rpartition("}")[2], child) for child in element.iter()]
        texts = {tag: child.text.strip() for tag, child in children if child.text and child.text.strip()}
        if polarity := texts.get("intensity") or texts.get("polarity"):
            hourglass = _REVISED_HOURGLASS if "introspection" in texts else _FIRST_HOURGLASS
            tags = [get_local_name(dimension).removeprefix("classic").lower() for dimension in hourglass]
            yield ConceptRecord(
                get_local_name(element.get(f"{rdf}about", "")),
                _parse_number(polarity),
                [
                    (dimension, _parse_number(texts[tag]))
                    for dimension, tag in zip(hourglass, tags, strict=True)
                    if tag in texts
                ],
                neighbours=[
                    get_local_name(child.get(f"{rdf}resource", ""))
                    for tag, child in children
                    if tag == "semantics"
                ],
            )
        element.clear()


def _parse_number(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is not a polarity")
    return value
