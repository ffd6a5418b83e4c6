"""Coverage-guided fuzzing of the scanner, with atheris. Its arguments go to libFuzzer."""

import json
import sys
from dataclasses import replace

import atheris

with atheris.instrument_imports(include=["toolfix"]):
    from tests.recover.renderers import RENDERERS
    from tests.support.cases import CASES, OSLO, TOOLS, UNRULY, answer_envelope
    from tests.support.paths import CACHE
    from tests.support.scanning import outcome, split


def check(data):
    settings, size = data[:2].ljust(2, b"\0")
    text = data[2:].decode(errors="replace")
    options = {
        "reason": ("stop", "stop", "length", None)[settings & 3],
        "mode": ("all", "all", "marked", "strict")[settings >> 2 & 3],
        "expects_envelope": bool(settings & 16),
        "hold_limit": 90 if settings & 32 else 1 << 20,
    }
    got = outcome([text], **options)
    assert replace(outcome(split(text, [size % 9 + 1]), **options), notes=got.notes) == got
    assert got.calls or options["expects_envelope"] or got.text == text
    assert all(name in TOOLS for name, _ in got.calls)
    assert not got.doubt or (got.doubt.tool in TOOLS and not (got.calls or got.broken))
    json.dumps([got.calls, got.doubt and got.doubt.readings], allow_nan=False)


if __name__ == "__main__":
    (corpus := CACHE / "fuzz").mkdir(parents=True, exist_ok=True)
    seeds = [case["text"] for case in CASES + UNRULY] + [
        render([OSLO, OSLO]) for render in RENDERERS.values()
    ]
    for number, seed in enumerate([*seeds, answer_envelope('a "b" 🚲\n')]):
        (corpus / f"seed-{number}").write_bytes(b"\x10\x00" + seed.encode())
    atheris.Setup(
        [*sys.argv, "-max_len=600", "-timeout=10", f"-artifact_prefix={CACHE}/", str(corpus)], check
    )
    atheris.Fuzz()
