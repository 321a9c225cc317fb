"""Comparison of inputs with the store, and storage of their new and changed documents."""
