"""Downloads a pretrained model's files from its publisher, or reads them from a user's directory."""

import os
from pathlib import Path
from typing import NamedTuple

from ..errors import ModelError

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"


class PretrainedModel(NamedTuple):
    name: str
    revision: str
    environment_variable: str
    """May name a directory with the model's files, which replaces the download."""

    def fetch_file(self, name: str) -> Path:
        if directory := os.environ.get(self.environment_variable):
            if not (Path(directory) / name).is_file():
                raise ModelError(f"{self.environment_variable} is {directory}, which has no {name}")
            return Path(directory) / name
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
            raise ModelError(
                f"could not fetch {self.name} ({type(error).__name__}); {self.download_instructions}"
            ) from error

    @property
    def download_instructions(self) -> str:
        return (
            f"get {WEIGHTS} and {TOKENIZER} from https://huggingface.co/{self.name}/tree/{self.revision}, "
            f"and set {self.environment_variable} to their directory"
        )


BASE_MODEL = PretrainedModel(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "SENTICGRAPH_BASE_MODEL",
)
