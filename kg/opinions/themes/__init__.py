"""Themes: a two-level classification of opinions. docs/themes.md describes the method."""
