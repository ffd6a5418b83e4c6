"""A real llama-server, with templates that refuse shapes."""

import pytest

from benchmarks.refusals import words_missing
from benchmarks.shapes import SHAPES, request_in
from tests.support.paths import ROOT
from tests.support.proxy import mitmdump
from tests.support.template_server import template_server
from tests.support.wire import COMPLETIONS, MESSAGES, RESPONSES


@pytest.mark.parametrize(
    ("template", "shapes", "needs_last_rung"),
    [("strict", SHAPES, False), ("no_results", ["one round", "all at once"], True)],
)
def test_what_is_refused_reaches_the_model_with_every_word(template, shapes, needs_last_rung):
    with template_server(ROOT / f"tests/data/{template}.jinja") as llama, mitmdump(llama) as proxy:
        for route in (COMPLETIONS, MESSAGES, RESPONSES):
            assert words_missing(llama, llama, route, request_in("all at once", route)) is None
            for number, shape in enumerate(shapes):
                limit = {"max_output_tokens" if route == RESPONSES else "max_tokens": 1}
                body = request_in(shape, route, stream=bool(number % 2), model=shape + route, **limit)
                assert words_missing(proxy.url, llama, route, body) == [], (route, shape)
        assert ("calls and results as text" in proxy.log) == needs_last_rung
