"""Reads a Document into cues and opinion frames. Opens no store."""
