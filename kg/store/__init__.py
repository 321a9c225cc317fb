"""Storage layer: the only package that opens Oxigraph."""
