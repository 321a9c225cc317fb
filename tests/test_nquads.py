import pyoxigraph as ox
from hypothesis import given, settings
from hypothesis import strategies as st

from senticgraph import nquads
from senticgraph.store.database import WritableDatabase
from senticgraph.vocab import SG, Iri, from_term

DOCUMENT = Iri("urn:test:document/0af3")
VALUES = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"])),
    st.floats(allow_nan=False, allow_infinity=False),
    st.integers(-(2**62), 2**62),
)
FORMATTERS = {str: nquads.format_string, float: nquads.format_double, int: nquads.format_integer}


@settings(max_examples=300, derandomize=True, deadline=None)
@given(VALUES)
def test_nquads_line_round_trips_through_store(value):
    term = FORMATTERS[type(value)](value)
    line = "".join(nquads.format_facts(Iri(f"{DOCUMENT}/s0"), [(SG.total, term)], DOCUMENT)).encode()
    database = WritableDatabase()
    database.load_nquads(line)

    assert [from_term(quad.object) for quad in ox.parse(line, ox.RdfFormat.N_QUADS)] == [value]
    assert nquads.add_document_graphs(database.construct_triples("store/graphs", graphs=[DOCUMENT])) == line
    parts = nquads.split_line(line)
    assert (parts.value.decode(), nquads.parse_iri(parts.value), nquads.parse_iri(parts.graph)) == (
        term,
        None,
        DOCUMENT,
    )
    database.remove_nquads(line)
    assert len(database.oxigraph) == 0
