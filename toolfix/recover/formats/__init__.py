"""The model families. A new one is a file here and a row below."""

from toolfix.recover.formats import (
    apertus,
    cohere,
    deepseek,
    gemma,
    glm,
    granite_phi,
    harmony,
    hermes,
    invoke_xml,
    kimi,
    llama,
    minicpm,
    minimax_m3,
    mistral,
    plain_json,
    pythonic,
    qwen_xml,
)

# Where two forms match the same text, the earlier wins: Gemma's `call:NAME{` before Mistral's `NAME{`.
FORMATS = (
    plain_json.FORMAT,
    hermes.FORMAT,
    qwen_xml.FORMAT,
    gemma.FORMAT,
    mistral.FORMAT,
    llama.FORMAT,
    pythonic.FORMAT,
    deepseek.FORMAT,
    glm.FORMAT,
    kimi.FORMAT,
    harmony.FORMAT,
    invoke_xml.FORMAT,
    minimax_m3.FORMAT,
    granite_phi.FORMAT,
    cohere.FORMAT,
    apertus.FORMAT,
    minicpm.FORMAT,
)
