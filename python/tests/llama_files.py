"""Writes GGUF files of the Llama kind, with the gguf package."""

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format


def write(path, sizes, tokenizer, tensors, format_of, architecture="llama"):
    """`sizes` has the keys of a config.json, and `tokenizer` those of tokenizer.ggml."""
    file = gguf.GGUFWriter(path, architecture)
    file.add_block_count(sizes["num_hidden_layers"])
    file.add_context_length(sizes["max_position_embeddings"])
    file.add_embedding_length(sizes["hidden_size"])
    file.add_feed_forward_length(sizes["intermediate_size"])
    file.add_head_count(sizes["num_attention_heads"])
    file.add_head_count_kv(sizes["num_key_value_heads"])
    file.add_layer_norm_rms_eps(sizes["rms_norm_eps"])
    file.add_rope_freq_base(sizes["rope_theta"])
    for key, value in tokenizer.items():
        kind = (
            gguf.GGUFValueType.UINT32 if key.endswith("_id") else gguf.GGUFValueType.get_type(value)
        )
        file.add_key_value(f"tokenizer.ggml.{key}", value, kind)
    for name, tensor in tensors.items():
        stored = format_of(name) if tensor.ndim == 2 else Format.F32
        file.add_tensor(name, gguf.quantize(tensor.astype(np.float32), stored), raw_dtype=stored)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
    return path
