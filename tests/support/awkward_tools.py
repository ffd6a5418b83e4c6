"""Schemas as agents send them, and worse."""

STRING = {"type": "string"}


def tool(name, properties, **more):
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1], **more}
    return {
        "type": "function",
        "function": {"name": name, "description": "Does it.", "parameters": parameters},
    }


def _nested(depth):
    return {"type": "object", "properties": {"inner": _nested(depth - 1)}} if depth else STRING


def _doubling(depth):
    return {f"d{n}": {"properties": {k: {"$ref": f"#/$defs/d{n + 1}"} for k in "ab"}} for n in range(depth)}


AWKWARD_TOOLS = [
    tool(
        "patterns",
        {"a": STRING | {"pattern": "^(?:x|y)(?=z)$"}, "b": STRING | {"pattern": "x+", "format": "uri"}},
    ),
    tool(
        "typeless", {"a": {"description": "x"}, "b": {}, "c": True, "d": {"type": "text"}, "e": {"type": []}}
    ),
    tool("references", {"a": {"$ref": "#"}, "b": {"$ref": "#/missing"}, "c": {"$ref": "other.json"}}),
    tool("doubling", {"a": {"$ref": "#/$defs/d0"}}, **{"$defs": _doubling(40)}),
    tool(
        "unions",
        {"a": {"anyOf": [STRING, {"type": "null"}]}, "b": {"oneOf": []}, "c": {"type": ["array", "integer"]}},
    ),
    tool(
        "enums",
        {
            "a": {"enum": ['q"', "\\", "\n"]},
            "b": {"enum": []},
            "c": {"enum": ["é🚲", 1.5, None]},
            "d": {"const": {}},
        },
    ),
    tool(
        "arrays",
        {
            "a": {"type": "array"},
            "b": {"items": [STRING]},
            "c": {"items": {}, "minItems": 9999, "maxItems": 1},
        },
    ),
    tool(
        "bounds",
        {"a": {"type": "integer", "minimum": 9, "maximum": -1e30}, "b": STRING | {"maxLength": 10**9}},
    ),
    tool("odd keys", {"": STRING, 'a"b': STRING, "a\\": STRING}),
    tool("similar keys", {"a-b": STRING, "a_b": {"type": "integer"}, "名": STRING, "前": {"type": "null"}}),
    tool("keywords as keys", dict.fromkeys(("type", "enum", "properties", "$defs", "*", "]^"), STRING)),
    tool("a reference as a key", {"$ref": STRING}),
    tool(
        "open",
        {
            "a": STRING,
            "-": STRING,
            "a-z": STRING,
            "args": {"properties": {}, "patternProperties": {".*": {}}},
        },
        additionalProperties=True,
    ),
    tool("open with a bracket", {"ids[]": STRING, "^": STRING}, additionalProperties=True),
    tool("open with accents", {"é": STRING, "名": STRING}, additionalProperties=STRING),
    tool("deep", {"a": _nested(50)}, required=["a", "undeclared", "a"]),
    tool('na"me\\', {}),
]


def mcp_tools(count, width=12):
    option = {
        "type": "object",
        "properties": {f"nested_option_number_{n}": {"type": "boolean"} for n in range(3)},
    }
    described = STRING | {
        "description": "What this parameter is for, at the length that real servers use for it."
    }
    properties = {f"a_rather_long_parameter_name_{n}": described if n % 6 else option for n in range(width)}
    return [tool(f"mcp__server__operation_{number}", properties) for number in range(count)]
