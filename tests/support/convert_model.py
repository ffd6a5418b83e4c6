# /// script
# dependencies = ["gguf", "huggingface_hub", "jinja2", "ml_dtypes", "numpy", "safetensors"]
# ///
"""Builds a tool-trained model that Ollama cannot import: `uv run convert_model.py NAME FOLDER`.

It writes model.gguf and two Modelfiles, whose words are read from the maker's own chat template.
Modelfile.leaky gives the same prompt but hides the call tag from Ollama, so every call leaks as text.
"""

import json
import sys
from pathlib import Path

import gguf
import jinja2
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

MODELS = {
    "granite-350m": ("ibm-granite/granite-4.0-350m", "granite", "dbrx"),
    "granite-one-head": ("ibm-granite/granite-4.0-350m", "granite", "dbrx"),
    "smollm3-3B": ("HuggingFaceTB/SmolLM3-3B", "smollm3", "smaug-bpe"),
}
SHARDS = {"smollm3-3B": [f"model-0000{number}-of-00002.safetensors" for number in (1, 2)]}
# The stub is one attention head of Granite's first layer. It writes nonsense, but reads a long prompt fast.
STUB, STUB_SOURCE = "granite-one-head", "granite-350m"
LAYER = {
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
    "shared_mlp.output_linear": "ffn_down",
}
CALLS = (  # Ollama takes the first literal text here for the tag that opens a call
    "<tool_call>{{ range $i, $c := .ToolCalls }}{{ if $i }}\n<tool_call>{{ end }}\n"
    '{"name": "{{ $c.Function.Name }}", "arguments": {{ $c.Function.Arguments }}}\n</tool_call>{{ end }}'
)
LEAKY_CALLS = (
    '{{ range $i, $c := .ToolCalls }}{{ if $i }}{{ "\\n" }}{{ end }}{{ "<tool_call>" }}\n'
    '{"name": "{{ $c.Function.Name }}", "arguments": {{ $c.Function.Arguments }}}\n</tool_call>{{ end }}'
)


def tensors(folder, config):
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, "numpy") as weights:
            for key in weights.keys():  # noqa: SIM118  (it is no dict)
                data, parts = weights.get_tensor(key).astype(np.float32), key.split(".")
                if parts[1] != "layers":
                    yield {"embed_tokens": "token_embd", "norm": "output_norm"}[parts[1]], data
                elif int(parts[2]) >= config["num_hidden_layers"]:
                    continue
                elif parts[4] == "input_linear":
                    yield from zip(
                        (f"blk.{parts[2]}.ffn_gate", f"blk.{parts[2]}.ffn_up"), np.split(data, 2), strict=True
                    )
                else:
                    name = LAYER[".".join(parts[3:-1])]
                    if name in heads:  # ggml rotates neighbouring rows, not the two halves of a head
                        data = (
                            data.reshape(heads[name], 2, -1, data.shape[1]).swapaxes(1, 2).reshape(data.shape)
                        )
                    yield f"blk.{parts[2]}.{name}", data


def narrowed(name, data, width):
    if name.endswith(("attn_output", "ffn_down")):
        return data[:, :width]
    return data[:width] if name.startswith("blk.") and data.ndim == 2 else data


def write_gguf(folder, target, architecture, splitter):
    config, tokenizer = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("config", "tokenizer")
    )
    out = gguf.GGUFWriter(target, architecture, use_temp_file=True)
    head_size = config["hidden_size"] // config["num_attention_heads"]
    if sys.argv[1] == STUB:
        first_layer = tensors(folder, config | {"num_hidden_layers": 1})
        weights = ((name, narrowed(name, data, head_size)) for name, data in first_layer)
        config |= dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 1)
        config["intermediate_size"] = head_size
        out.add_key_length(head_size)
        out.add_value_length(head_size)
    else:
        weights = tensors(folder, config)
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(head_size)
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if architecture == "granite":
        out.add_attention_scale(config["attention_multiplier"])
        out.add_embedding_scale(config["embedding_multiplier"])
        out.add_residual_scale(config["residual_multiplier"])
        out.add_logit_scale(config["logits_scaling"])
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = (
            added["content"],
            gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED,
        )
    texts, kinds = zip(*(tokens[number] for number in range(config["vocab_size"])), strict=True)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(splitter)
    out.add_token_list(texts)
    out.add_token_types(kinds)
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template((folder / "chat_template.jinja").read_text())
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, data in weights:
        if data.ndim == 1:
            out.add_tensor(f"{name}.weight", data)
        else:
            out.add_tensor(f"{name}.weight", gguf.quantize(data, q8), raw_dtype=q8)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def go_template(folder):
    """Renders the maker's template around place-holders, and puts Go's fields where they land."""
    source = (
        (folder / "chat_template.jinja")
        .read_text()
        .replace("{% generation %}", "")
        .replace("{% endgeneration %}", "")
    )
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["tojson"] = json.dumps  # Jinja's own would escape the text around it as HTML
    template = environment.from_string(source)

    def render(*roles, **more):
        messages = [{"role": role, "content": f"@{role}@"} for role in ("system", *roles)]
        return template.render(
            messages=messages, enable_thinking=False, strftime_now=lambda _: "1 July 2025", **more
        )

    head, end = (
        render(tools=["@tools@"]).replace('"@tools@"', "@tools@"),
        render("user").rpartition("@user@")[2],
    )
    before, _, tools = head.removesuffix(end).partition("@system@")
    tools = tools.replace(
        "@tools@", "{{ range $i, $t := .Tools }}{{ if $i }}\n{{ end }}{{ json $t }}{{ end }}"
    )
    turn = {
        role: render(role).removeprefix(render()).replace(f"@{role}@", "{{ .Content }}")
        for role in ("user", "tool", "assistant")
    }
    turn["assistant"] = turn["assistant"].replace(
        "{{ .Content }}", "{{ .Content }}{{ if .ToolCalls }}" + CALLS + "{{ end }}"
    )
    turns = "".join(f'{{{{ if eq .Role "{role}" }}}}{text}{{{{ end }}}}' for role, text in turn.items())
    opening = render(add_generation_prompt=True).removeprefix(render())
    system = before + "{{ .System }}{{ if .Tools }}" + tools + "{{ end }}" + end
    return system + "{{ range .Messages }}" + turns + "{{ end }}" + opening


repository, architecture, splitter = MODELS[sys.argv[1]]
folder, weights = Path(sys.argv[2]), SHARDS.get(sys.argv[1], ["model.safetensors"])
source = folder.with_name(STUB_SOURCE) if sys.argv[1] == STUB else folder
folder.mkdir(parents=True, exist_ok=True)
for file in ("config.json", "tokenizer.json", "chat_template.jinja", *weights):
    hf_hub_download(repository, file, local_dir=source)
if not (folder / "model.gguf").exists():
    write_gguf(source, folder / "model.gguf", architecture, splitter)
modelfile = f'FROM {folder / "model.gguf"}\nTEMPLATE """{go_template(source)}"""\n'
(folder / "Modelfile").write_text(modelfile)
(folder / "Modelfile.leaky").write_text(modelfile.replace(CALLS, LEAKY_CALLS))
