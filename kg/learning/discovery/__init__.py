"""Primitive discovery: train the substitution network on a corpus, then cluster its verbs and nouns."""
