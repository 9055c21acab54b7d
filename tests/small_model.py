"""A real llama.cpp server with a small Llama-style model from the Hugging Face hub."""

import json
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from services import free_port
from support import eventually

# llama.cpp's name for each size, and the hub's.
SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def convert(repository, path):
    def settings(name):
        return json.loads(Path(hf_hub_download(repository, f"{name}.json")).read_text(encoding="utf-8"))

    config, out = settings("config"), gguf.GGUFWriter(path, "llama")
    for ours, theirs in SIZES.items():
        out.add_uint32(f"llama.{ours}", config[theirs])
    out.add_float32("llama.rope.freq_base", config["rope_theta"])
    out.add_float32("llama.attention.layer_norm_rms_epsilon", config["rms_norm_eps"])
    describe_tokenizer(out, config, settings("tokenizer"), settings("tokenizer_config")["chat_template"])
    width = config["hidden_size"] // config["num_attention_heads"]
    # Within a head, the hub keeps the two halves of each rotation apart and llama.cpp side by side.
    paired = np.arange(width).reshape(2, -1).T.ravel()
    renamed = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in load_file(hf_hub_download(repository, "model.safetensors")).items():
        if "q_proj" in name or "k_proj" in name:
            values = values[(np.arange(0, len(values), width)[:, None] + paired).ravel()]
        target = renamed.get_name(name.removesuffix(".weight")) + ".weight"
        # A build of llama.cpp for any processor runs half precision three times as slowly.
        out.add_tensor(target, values.astype(np.float32))
    for write in (out.write_header_to_file, out.write_kv_data_to_file, out.write_tensors_to_file, out.close):
        write()
    return path


def describe_tokenizer(out, config, tokenizer, template):
    pieces = [piece for piece, _ in sorted(tokenizer["model"]["vocab"].items(), key=lambda pair: pair[1])]
    kinds = [gguf.TokenType.NORMAL] * len(pieces)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    merges = [" ".join(merge) if isinstance(merge, list) else merge for merge in tokenizer["model"]["merges"]]
    for key, values in {"tokens": pieces, "token_type": kinds, "merges": merges}.items():
        out.add_array(f"tokenizer.ggml.{key}", values)
    for key, text in {"ggml.model": "gpt2", "ggml.pre": "smollm", "chat_template": template}.items():
        out.add_string(f"tokenizer.{key}", text)
    for key in ("bos_token_id", "eos_token_id"):
        out.add_uint32(f"tokenizer.ggml.{key}", config[key])
    out.add_bool("tokenizer.ggml.add_bos_token", False)


@contextmanager
def llama_server(model):
    def ready():
        assert process.poll() is None, "llama-server stopped"
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    url = f"http://127.0.0.1:{(port := free_port())}"
    command = ["llama-server", "-m", model, "--host", "127.0.0.1", "--port", str(port), "--temp", "0", "--threads", "1"]
    command += ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(ready, 180)
            yield f"{url}/v1"
        finally:
            process.kill()
