"""Requests that Ollama refuses, each with its mended form, and odd requests that it accepts.

Every request offers a tool, is not streamed, and names MODEL, which no Ollama has.
"""

import base64
import json
from dataclasses import dataclass

CHAT, COMPLETIONS, MESSAGES, RESPONSES = ROUTES = (
    "/api/chat",
    "/v1/chat/completions",
    "/v1/messages",
    "/v1/responses",
)
MODEL = "no-such-model"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
NOTE = "data:text/plain;base64," + base64.b64encode(b"High at noon").decode()
PDF = "data:application/pdf;base64," + base64.b64encode(b"%PDF-1.7").decode()
FAR = "https://example.com/map.png"
LEFT_OUT = "\n[An attachment was left out here.]\n"
STRING = {"type": "string"}
ASK = {"role": "user", "content": "When is high tide?"}
PORT = {"port": "Brest"}
CUT = '{"port": "Bre'


@dataclass(frozen=True)
class Example:
    name: str
    path: str
    body: dict
    mended: dict | None = None  # None if Ollama accepts the body
    lost: bool = False

    def __str__(self):
        return f"{self.path.rpartition('/')[2]}: {self.name}"


def object_of(required=None, /, **properties):
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def tool(path, schema, description="Gives the next tide"):
    named = {"name": "tide", "description": description}
    if path == MESSAGES:
        return named | {"input_schema": schema}
    function = named | {"parameters": schema}
    return {"type": "function"} | (function if path == RESPONSES else {"function": function})


def request(path, *history, **members):
    limit = {"max_tokens": 16} if path == MESSAGES else {}
    turns = {"input" if path == RESPONSES else "messages": [ASK, *history]}
    offered = {"tools": [tool(path, object_of(port=STRING))]}
    return {"model": MODEL, "stream": False} | limit | offered | turns | members


def call(path, arguments, call_id="c1"):
    if path == RESPONSES:
        return {"type": "function_call", "call_id": call_id, "name": "tide", "arguments": arguments}
    if path == MESSAGES:
        return assistant([{"type": "tool_use", "id": call_id, "name": "tide", "input": arguments}])
    return calls({"id": call_id, "function": {"name": "tide", "arguments": arguments}})


def calls(*made):
    return assistant("", tool_calls=list(made))


def result(path, content, call_id="c1", **members):
    if path == RESPONSES:
        return {"type": "function_call_output", "call_id": call_id, "output": content}
    if path == MESSAGES:
        return user([{"type": "tool_result", "tool_use_id": call_id, "content": content, **members}])
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def user(content, **members):
    return {"role": "user", "content": content, **members}


def assistant(content, **members):
    return {"role": "assistant", "content": content, **members}


def text(path, words):
    return {"type": "input_text" if path == RESPONSES else "text", "text": words}


def image(path, url=f"data:;base64,{PNG}"):
    if path == MESSAGES:
        source = {"type": "url", "url": url} if url == FAR else {"type": "base64", "data": PNG}
        return {"type": "image", "source": source}
    if path == RESPONSES:
        return {"type": "input_image", "image_url": url}
    return {"type": "image_url", "image_url": {"url": url}}


def in_form(path, arguments):
    return json.dumps(arguments) if path in (COMPLETIONS, RESPONSES) else arguments


def history(name, path, given, mended=None, lost=False):
    """`given` and `mended` are what follows the first question: one turn, or a list of them."""
    bodies = [request(path, *(turns if isinstance(turns, list) else [turns])) for turns in (given, mended)]
    return Example(name, path, bodies[0], None if mended is None else bodies[1], lost)


def setting(name, path, given, mended=None):
    return Example(name, path, request(path, **given), None if mended is None else request(path, **mended))


def schema(name, path, given, mended=None, lost=False):
    bodies = [request(path, tools=[tool(path, each)]) for each in (given, mended)]
    return Example(name, path, bodies[0], None if mended is None else bodies[1], lost)


# A property as it was given, and as it is mended. Without the second, Ollama accepts the first.
PROPERTIES = {
    "any value": (True, {}),
    "a type's name": ("string", STRING),
    "a Python type's name": ("int", {"type": "integer"}),
    "a list of types": (["string", "null"], {"type": ["string", "null"]}),
    "only a description": ("The harbour", {"description": "The harbour"}),
    "PHP's empty object": ([], {}),
    "a schema in a string": ('{"type": "string"}', STRING),
    "required: false": (STRING | {"required": False}, STRING),
    "a schema as the type": ({"type": STRING, "description": "Where"}, STRING | {"description": "Where"}),
    "schemas among the types": ({"type": ["null", STRING]}, {"anyOf": [{"type": "null"}, STRING]}),
    "a number as the type": ({"type": 1}, {"description": "type: 1"}),
    "one enum value": ({"enum": "Brest"}, {"enum": ["Brest"]}),
    "enum values in a string": (
        {"description": "Where", "enum": "Brest, Cork"},
        {"description": 'Where (enum: "Brest, Cork")'},
    ),
    "Lua's empty enum": (STRING | {"enum": {}}, STRING),
    "a description in lines": ({"description": ["The", "harbour"]}, {"description": "The\nharbour"}),
    "a description by language": ({"description": {"fr": "Port"}}, {"description": '{"fr": "Port"}'}),
    "one anyOf branch": ({"anyOf": STRING}, {"anyOf": [STRING]}),
    "odd anyOf branches": ({"anyOf": ["string", True, False]}, {"anyOf": [STRING, {}]}),
    "a fault deep down": (
        {"anyOf": [object_of(at=object_of(x={"type": "number", "required": True}, y="number"))]},
        {"anyOf": [object_of(at=object_of(["x"], x={"type": "number"}, y={"type": "number"}))]},
    ),
    "a null property": (None,),
    "null keywords": ({"type": None, "enum": None, "required": None, "properties": None, "anyOf": [None]},),
    "items of any shape": ({"type": "array", "items": "string"},),
    "faults under items": ({"type": "array", "items": object_of(a=True, b={"required": True})},),
    "faults under oneOf": ({"oneOf": ["string"], "allOf": {}, "additionalProperties": False},),
    "an unknown type": ({"type": "str"},),
}
SCHEMAS = {
    "required: true": (
        object_of(["day"], day=STRING, port=STRING | {"required": True}),
        object_of(["day", "port"], day=STRING, port=STRING),
    ),
    "keywords in capitals": (
        {"Properties": {"port": {"Required": True}}},
        {"properties": {"port": {}}, "required": ["port"]},
    ),
    "a forbidden property": (object_of(port=STRING, day=False), object_of(port=STRING)),
    "properties: []": ({"type": "object", "properties": []}, object_of()),
    "properties in a list": (
        {"type": "object", "properties": [{"name": "port", "type": "string", "required": True}, "day"]},
        object_of(["port"], port=STRING, day={}),
    ),
    "unreadable properties": ({"type": "object", "properties": 3}, object_of(), True),
    "required among the properties": (
        object_of(port=STRING, required=["port"]),
        object_of(["port"], port=STRING),
    ),
    "one required name": (object_of("port", port=STRING), object_of(["port"], port=STRING)),
    "required names in a string": (object_of("a, b", a={}, b={}), object_of(["a", "b"], a={}, b={})),
    "required as flags": (object_of({"a": True, "b": False}, a={}, b={}), object_of(["a"], a={}, b={})),
    "PHP's list with gaps": (object_of({"1": "b"}, a={}, b={}), object_of(["b"], a={}, b={})),
    "a number among required": (object_of(["a", 7], a={}), object_of(["a"], a={}), True),
    "required: true at the top": (object_of(True, port=STRING), object_of(port=STRING)),
    "a list of types at the top": (object_of() | {"type": ["object", "null"]}, object_of()),
    "bare properties, one named type": (
        {"type": STRING, "port": STRING},
        object_of(type=STRING, port=STRING),
    ),
    "an empty list as the schema": ([], object_of()),
    "true as the schema": (True, object_of()),
    "a list of parameters": ([{"name": "port", "type": "string"}], object_of(port=STRING)),
    "the schema in a string": (json.dumps(object_of(port="string")), object_of(port=STRING)),
    "a null schema": (None,),
    "faults where Ollama does not look": ({"anyOf": 1, "description": [], "$defs": {"a": "string"}},),
    "properties named like keywords": (object_of(required=STRING, type=STRING, properties=STRING),),
}
# Arguments as they were given and what is read from them, on all four routes.
ARGUMENTS = {
    "blank arguments": (" ", {}),
    "an empty list as arguments": ([], {}),
    "cut arguments": (CUT, {"invalid_arguments": CUT}, True),
    "a list as arguments": (["Brest"], {"invalid_arguments": ["Brest"]}, True),
    "arguments encoded twice": (json.dumps(json.dumps(PORT)), PORT),
}


def _on_every_route(path):
    for name, forms in PROPERTIES.items():
        yield schema(name, path, *(object_of(port=form) for form in forms))
    for name, forms in SCHEMAS.items():
        yield schema(name, path, *forms)
    plain = tool(path, object_of())
    yield setting("one tool without a list", path, {"tools": plain}, {"tools": [plain]})
    in_lines, joined = (tool(path, object_of(), words) for words in (["Next", "tide"], "Next\ntide"))
    yield setting("a tool's description in lines", path, {"tools": [in_lines]}, {"tools": [joined]})

    for name, (given, meant, *lost) in ARGUMENTS.items():
        yield history(name, path, call(path, given), call(path, in_form(path, meant)), *lost)
    right = in_form(path, PORT)
    wrong = PORT if isinstance(right, str) else json.dumps(PORT)
    yield history("arguments in another route's form", path, call(path, wrong), call(path, right))
    empty = None if path == RESPONSES else call(path, in_form(path, {}))
    yield history("empty arguments", path, call(path, ""), empty)
    yield history("null arguments", path, call(path, None), empty if path == COMPLETIONS else None)
    yield history("a finished round", path, [call(path, right), result(path, "Noon")])
    numbered, named = ([call(path, right, key), result(path, "Noon", key)] for key in (7, "7"))
    yield history("a number as the id", path, numbered, named)

    for name, data in {
        "an object": {"high": 12},
        "rows": [{"type": "file", "url": FAR}],
        "a number": 12,
    }.items():
        as_text = None if path == MESSAGES else result(path, json.dumps(data))
        yield history(f"{name} as a result", path, result(path, data), as_text)
    yield history("an object as content", path, user({"high": 12}), user('{"high": 12}'))
    yield history("null content", path, user(None), user("") if path == COMPLETIONS else None)
    blank = user("") if path in (COMPLETIONS, MESSAGES) else None
    yield history("no content", path, {"role": "user"}, blank)
    yield history("a null message", path, [None], None if path == CHAT else [])


def _content_parts(path):
    def mended(words):
        return user(words if path == CHAT else [text(path, words)])

    yield history("a string as a part", path, user(["Soon"]), mended("Soon"))
    yield history("one part without a list", path, user(text(path, "Soon")), mended("Soon"))
    yield history("an image elsewhere", path, user([image(path, FAR)]), mended(LEFT_OUT), lost=True)
    if path == MESSAGES:
        return
    other = COMPLETIONS if path == RESPONSES else RESPONSES
    yield history("another API's text", path, user([text(other, "Soon")]), mended("Soon"))
    shown = user("", images=[PNG]) if path == CHAT else user([image(path)])
    yield history("Anthropic's image", path, user([image(MESSAGES)]), shown)
    yield history(
        "an image without its padding", path, user([image(path, f"data:image/x;base64,{PNG[:-2]}")]), shown
    )
    yield history("a refusal", path, user([{"type": "refusal", "refusal": "No"}]), mended("No"))
    for name, data, words in (("a text file", NOTE, "\nHigh at noon\n"), ("a PDF", PDF, LEFT_OUT)):
        file = (
            {"type": "input_file", "file_data": data}
            if path == RESPONSES
            else {"type": "file", "file": {"file_data": data}}
        )
        yield history(name, path, user([file]), mended(words), lost=data == PDF)
    thought = user([{"type": "thinking", "thinking": "Hm"}])
    yield history("thinking as a part", path, thought, mended(""), lost=True)
    if place := {CHAT: "thinking", COMPLETIONS: "reasoning"}.get(path):
        moved = assistant("", **{place: "Hm"})
        yield history("the assistant's thinking as a part", path, assistant(thought["content"]), moved)
    row = {"type": "row", "high": 12}
    both = user(
        f"See\n\n{json.dumps(row)}" if path == CHAT else [text(path, "See"), text(path, json.dumps(row))]
    )
    yield history("an unknown part", path, user([text(path, "See"), row]), both)


def _chat():
    parts = [text(CHAT, "Look"), image(CHAT), text(CHAT, "here")]
    yield history("content parts", CHAT, user(parts, images=[PNG]), user("Look\n\nhere", images=[PNG, PNG]))
    shown = user("Look", images=[PNG])
    yield history("a data URL", CHAT, user("Look", images=[f"data:image/png;base64,{PNG}"]), shown)
    yield history("one image without a list", CHAT, user("Look", images=PNG), shown)
    yield history(
        "a file's name", CHAT, user("Look", images=["map.png"]), user(f"Look\n\n{LEFT_OUT}"), lost=True
    )
    yield history(
        "images in Go's other forms", CHAT, user("", images=[[1, 2], f"{PNG[:8]}\n{PNG[8:]}", None])
    )
    yield history(
        "thinking in a list", CHAT, assistant("", thinking=["Hm"]), assistant("", thinking='["Hm"]')
    )
    yield history("an index in a string", CHAT, calls({"function": {"index": "0"}}), calls({"function": {}}))
    for given, meant in (
        ("minimal", "low"),
        ("xhigh", "max"),
        ("High", "high"),
        ("none", False),
        ("true", True),
    ):
        yield setting(f"think: {given}", CHAT, {"think": given}, {"think": meant})
    yield setting("think: auto", CHAT, {"think": "auto"}, {})
    yield setting("think: max", CHAT, {"think": "max"})


def _completions():
    path, function = COMPLETIONS, {"name": "tide", "arguments": "{}"}
    made = {"id": "c1", "type": "function", "function": function}
    yield history("a flat call", path, calls({"id": "c1"} | function), calls(made))
    yield history("an index in a string", path, calls(made | {"index": "0"}), calls(made))
    yield history("an empty call", path, calls({}, made), calls(made), lost=True)
    yield history("a null call", path, calls(None, made), calls(made))
    yield history("one call without a list", path, assistant("", tool_calls=made), calls(made))
    yield history("Lua's empty calls", path, assistant("", tool_calls={}), calls())
    custom = {"id": "c1", "type": "custom", "custom": {"name": "tide", "input": "Brest"}}
    plain = made | {"function": function | {"arguments": '{"input": "Brest"}'}}
    yield history("a custom tool's call", path, calls(custom), calls(plain))
    yield history("reasoning in an object", path, assistant("", reasoning={}), assistant("", reasoning="{}"))
    yield history("null content beside calls", path, assistant(None, tool_calls=[made]))
    yield history("null content beside no calls", path, assistant(None, tool_calls=[]))
    yield history("null in a string as arguments", path, call(path, "null"))
    yield history("parts that it takes", path, user([text(path, "Look"), image(path)]))
    yield setting(
        "reasoning_effort: minimal", path, {"reasoning_effort": "minimal"}, {"reasoning_effort": "low"}
    )
    yield setting("an effort that is overruled", path, {"reasoning_effort": "minimal", "reasoning": {}})


def _efforts(path):
    for given, meant in (("minimal", "low"), ("xhigh", "max"), ("off", "none")):
        yield setting(f"effort: {given}", path, *({"reasoning": {"effort": word}} for word in (given, meant)))
    yield setting("reasoning: true", path, {"reasoning": True}, {"reasoning": {"effort": "medium"}})
    yield setting("effort: none", path, {"reasoning": {"effort": "none"}})


def _messages():
    path, use = MESSAGES, {"type": "tool_use", "name": "tide", "input": PORT}
    answers = user([*result(path, "Noon", "a")["content"], *result(path, "Dusk", "b")["content"]])
    given, mended = (assistant([use | ids, use | {"id": "a"}]) for ids in ({}, {"id": "b"}))
    yield history("a call without an id", path, [given, answers], [mended, answers])
    yield history("an unanswered call without an id", path, assistant([use]), call(path, PORT, "toolu_1_0"))
    nameless, named = (assistant([use | {"id": "c1", "name": name}]) for name in ("", "unknown"))
    yield history("a call without a name", path, nameless, named, lost=True)
    yield history("is_error in a string", path, result(path, "No", is_error="true"), result(path, "No"))
    far, left_out = result(path, [image(path, FAR)]), result(path, [text(path, LEFT_OUT)])
    yield history("a result's image elsewhere", path, far, left_out, lost=True)
    document = {"type": "document", "source": {"type": "text", "data": "High at noon"}}
    cited = document | {"citations": {"enabled": True}}
    yield history("a document with citations", path, user([cited]), user([text(path, "\nHigh at noon\n")]))
    found = {
        "type": "search_result",
        "source": "tides.txt",
        "title": "Tides",
        "content": [text(path, "Noon")],
    }
    yield history("a search result", path, user([found]), user([text(path, "\nTides\ntides.txt\nNoon\n")]))
    yield history(
        "blocks that it skips", path, user([document, {"type": "redacted_thinking", "data": "x"}, None])
    )
    yield history("odd blocks in a result", path, result(path, [found, {"type": "tool_reference"}, "Noon"]))
    yield history("an image that it takes", path, user([image(path)]))
    enabled = {"type": "enabled"}
    yield setting("thinking: true", path, {"thinking": True}, {"thinking": enabled})
    yield setting(
        "a budget with a fraction",
        path,
        {"thinking": enabled | {"budget_tokens": 9.5}},
        {"thinking": enabled},
    )
    yield setting(
        "any effort", path, {"thinking": {"type": "adaptive"}, "output_config": {"effort": "minimal"}}
    )


def _responses():
    path = RESPONSES
    patch = {"type": "custom_tool_call", "call_id": "c1", "name": "tide", "input": "*** Begin Patch"}
    done = result(path, "Done")
    mended = [call(path, '{"input": "*** Begin Patch"}'), done]
    yield history("a custom tool's round", path, [patch, done | {"type": "custom_tool_call_output"}], mended)
    shell = {"type": "local_shell_call", "call_id": "c1", "action": {"command": ["ls"]}}
    mended = [call(path, '{"command": ["ls"]}') | {"name": "local_shell"}, done]
    yield history(
        "a built-in tool's round", path, [shell, done | {"type": "local_shell_call_output"}], mended
    )
    for kind in ("item_reference", "web_search_call"):
        yield history(kind, path, {"type": kind, "id": "rs_1"}, [], lost=kind == "web_search_call")
    ran = {"type": "mcp_call", "id": "c1", "name": "tide", "arguments": "{}", "output": "Noon"}
    yield history("a call that a server ran", path, ran, [call(path, "{}"), result(path, "Noon")])
    search = {"type": "file_search_call", "id": "c1", "queries": ["tide"], "results": [{"at": 12}]}
    searched = [call(path, '{"queries": ["tide"]}') | {"name": "file_search"}, result(path, '[{"at": 12}]')]
    yield history("a search that a server ran", path, search, searched)
    yield history("a reference without a type", path, {"id": "rs_1"}, [])
    yield history("a message of an unknown type", path, user("Hi", type="note"), user("Hi", type="message"))
    yield history("a string as an item", path, "Soon", user([text(path, "Soon")]))
    yield history("a part as an item", path, image(path), user([image(path)]))
    yield history(
        "another API's result", path, result(path, [text(CHAT, "Noon")]), result(path, [text(path, "Noon")])
    )
    thought = {"type": "reasoning", "encrypted_content": "Hm"}
    yield history("a summary in a string", path, thought | {"summary": "Hm"}, thought)
    yield history("reasoning as Codex sends it", path, thought | {"summary": [], "content": None})
    yield history("an image by its id", path, user([{"type": "input_image", "file_id": "f1"}]))
    yield setting("one item without a list", path, {"input": ASK}, {})
    yield setting("a string as the input", path, {"input": "Hi"})
    plain = tool(path, object_of())
    yield setting("strict in a string", path, {"tools": [plain | {"strict": "true"}]}, {"tools": [plain]})
    others = [
        {"type": "web_search"},
        {"type": "custom", "name": "apply_patch", "format": {"type": "grammar"}},
    ]
    yield setting("tools that are no functions", path, {"tools": [plain, *others]})


EXAMPLES = [
    *(example for path in ROUTES for example in (*_on_every_route(path), *_content_parts(path))),
    *_chat(),
    *_completions(),
    *_efforts(COMPLETIONS),
    *_messages(),
    *_responses(),
    *_efforts(RESPONSES),
]
REFUSED = [example for example in EXAMPLES if example.mended is not None]
ACCEPTED = [example for example in EXAMPLES if example.mended is None]

# Ollama reads these, and then refuses them for a model that cannot think, except on /v1/messages.
ASKING_TO_THINK = [
    setting("think: true", CHAT, {"think": True}, {}),
    setting("think: low", CHAT, {"Think": "low"}, {}),
    setting("reasoning_effort", COMPLETIONS, {"reasoning_effort": "high"}, {}),
    setting("both efforts", COMPLETIONS, {"reasoning": {"effort": "low"}, "reasoning_effort": "high"}, {}),
    setting("thinking", MESSAGES, {"thinking": {"type": "enabled", "budget_tokens": 1024}}, {}),
    setting("an effort", MESSAGES, {"output_config": {"effort": "high"}}, {"output_config": {}}),
    setting("an effort", RESPONSES, {"reasoning": {"effort": "medium", "summary": "auto"}}, {}),
]
