"""User-defined polarities and topic merges: editing, rescoring and undo."""

from .changes import Change
from .edits import Correction
from .flips import Flip

__all__ = ["Change", "Correction", "Flip"]
