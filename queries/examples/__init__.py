"""Example queries in standard SPARQL. The first line of each file is the question that it answers."""

from pathlib import Path
from typing import NamedTuple


class Example(NamedTuple):
    name: str
    question: str
    sparql: str


def list_examples() -> list[Example]:
    examples = []
    for file in sorted(Path(__file__).parent.glob("*.rq")):
        sparql = file.read_text(encoding="utf-8")
        examples.append(Example(file.stem, sparql.partition("\n")[0].removeprefix("# "), sparql))
    return examples
