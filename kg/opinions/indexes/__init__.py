"""The single write path for documents, and the indexes that it maintains."""
