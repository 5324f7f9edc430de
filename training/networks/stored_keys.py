"""How the weights in a model folder of format version 1 map to the networks' attributes."""

# A key of a state dict is a path of attributes with dots between them. Any other stands as it is.
_VERSION_1_ATTRIBUTES = {
    # best's encoder
    "onward": "forward_lstm",
    "back": "backward_lstm",
    "project": "attention_input",
    "merge": "attention_output",
    "mix": "feed_forward",
    "first_norm": "input_norm",
    "last_norm": "output_norm",
    # best's decoder
    "reader": "decoder",
    "remember": "source_projection",
    "norm": "input_norm",
    "recurrent": "lstm",  # mturnn's too
    "point": "pointer_query",
    "jumps": "jump_embedding",
    "word": "word_projection",
    # the feed-forward rivals
    "parts": "predictors",
    "known": "known_units",
}


def state_dict_key(stored_key: str, format_version: int) -> str:
    """The key in a network's state dict of a tensor that a folder stores under `stored_key`."""
    if format_version > 1:
        return stored_key
    return ".".join(_VERSION_1_ATTRIBUTES.get(name, name) for name in stored_key.split("."))
