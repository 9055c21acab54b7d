"""Files of the base models, from the Hugging Face hub at fixed revisions."""

from dataclasses import dataclass
from typing import Any

from rootwise.errors import ModelError


@dataclass(frozen=True)
class HubModel:
    """`weights` is the name of the file that holds them, and `megabytes` the size of the whole download."""

    repository: str
    revision: str
    weights: str
    megabytes: int

    def fetch(self, filename: str) -> str:
        """The path of one of the model's files. The first call downloads it with a progress bar."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(self.repository, filename, revision=self.revision), str):
            return cached
        try:
            return str(hf_hub_download(self.repository, filename, revision=self.revision))
        except Exception as error:
            raise ModelError(
                f"Could not download {self.repository} ({self.megabytes} MB, needed once) from huggingface.co. Check "
                f"the connection, or point HF_HOME at a cache that `rootwise download` has filled. Cause: {error}"
            ) from error

    def tokenizer(self) -> Any:
        """A tokenizer of its own, which neither pads nor cuts."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(self.fetch("tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer


MINILM = HubModel(
    "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", "onnx/model_quantized.onnx", 24
)
DEBERTA = HubModel(
    "cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24", "model.safetensors", 292
)


def download_base_models() -> list[str]:
    """Fetch every file that rootwise may need, and return their paths."""
    return [model.fetch(name) for model in (MINILM, DEBERTA) for name in ("tokenizer.json", model.weights)]
