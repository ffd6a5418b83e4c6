"""The model families. A new one is a row in families.py, or a file that is listed here."""

from toolfix.recover.formats import (
    deepseek,
    families,
    gemma,
    glm,
    invoke_xml,
    kimi,
    minimax_m3,
    plain_json,
    pythonic,
)

# Where two forms match the same text, the earlier wins: Gemma's `call:NAME{` before Mistral's `NAME{`.
FORMATS = (
    plain_json.FORMAT,
    gemma.FORMAT,
    *families.ROWS,
    pythonic.FORMAT,
    deepseek.FORMAT,
    *glm.ROWS,
    kimi.FORMAT,
    invoke_xml.FORMAT,
    minimax_m3.FORMAT,
)
