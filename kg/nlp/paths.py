"""The locations and checksums of the trained files that the package ships."""

import hashlib
from pathlib import Path

TRAINED_DIRECTORY = Path(__file__).parent.parent / "trained"
CHECKPOINT_FILE = TRAINED_DIRECTORY / "encoder.npz"


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
