"""macOS limits a process to 256 open files by default."""

import subprocess
import sys

SCRIPT = """
import os, resource
from senticgraph import OpinionGraph
from senticgraph.vocab import RDFS, G, Iri

resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
graph = OpinionGraph()
readers = []
while len(os.listdir("/dev/fd")) <= 256:
    with graph.store.open_writer() as writer:
        writer.add_triples(G.catalog, [(Iri(f"urn:example:{len(readers)}"), RDFS.label, "a layer of files")])
        writer.commit()
    readers.append(graph.store.get_snapshot())
print({reader.get_value(Iri("urn:example:0"), RDFS.label) for reader in readers})
"""


def test_several_databases_stay_open_under_a_limit_of_256_files():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stdout == "{'a layer of files'}\n"
