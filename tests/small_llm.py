"""llama.cpp's server on loopback, with a small published model."""

import json
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import requests
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from tests.processes import free_ports, running, wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(path):
    """The model in llama.cpp's format."""
    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    vocabulary = gguf.BpeVocab(folder)
    pieces, _, kinds = zip(*vocabulary.all_tokens(), strict=True)
    special = {
        each["id"] for each in json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]
    }
    writer.add_token_list(pieces)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if number in special else kind for number, kind in enumerate(kinds)]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_width = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in load_file(folder / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and not halves
            halves = weights.reshape(-1, 2, head_width // 2, weights.shape[1])
            weights = halves.transpose(1, 2).reshape(weights.shape)
        stored = weights.half() if weights.ndim > 1 else weights.float()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@contextmanager
def llama_server(program, folder, key, context):
    """The address of a server that has loaded the model, and wants this key."""
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    options = ["--model", write_gguf(folder / "model.gguf"), "--api-key", key, "--threads", 1]
    options += ["--host", "127.0.0.1", "--port", port, "--parallel", 1, "--ctx-size", context]

    def is_ready():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/health", timeout=60).ok

    with (folder / "log").open("w") as log, running(program, *options, stderr=log) as process:
        wait_for(is_ready, pause=0.1)
        yield f"{url}/v1"
