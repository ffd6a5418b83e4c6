"""Rebuilds Home Assistant's tool schemas, which its recordings hold as printed voluptuous validators."""

import ast
import re

# A required key prints like an optional one.
REQUIRED = {
    "HassClimateSetTemperature": ["temperature"],
    "HassFanSetSpeed": ["percentage"],
    "HassListAddItem": ["item", "name"],
    "HassListCompleteItem": ["item", "name"],
    "HassMediaSearchAndPlay": ["search_query"],
    "HassSetPosition": ["position"],
    "HassSetVolume": ["volume_level"],
    "HassSetVolumeRelative": ["volume_step"],
    "todo_get_items": ["todo_list"],
}
TYPES = {"int": "integer", "float": "number"}
BOUNDS = {"min": "minimum", "max": "maximum"}


def home_assistant_tool(name, printed):
    as_python = re.sub(r"<function (\S+) at \w+>", lambda found: re.sub(r"\W", "_", found[1]), printed)
    mapping = ast.parse(as_python, mode="eval").body
    properties = {
        key.value: schema(validator)
        for keys, validator in zip(mapping.keys, mapping.values, strict=True)
        for key in (keys.args if isinstance(keys, ast.Call) else [keys])
    }
    parameters = {"type": "object", "properties": properties, "required": REQUIRED.get(name, [])}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def schema(validator):
    match validator:
        case ast.Name():  # Home Assistant offers whatever a function checks as a string, even a boolean.
            return {"type": "string"}
        case ast.List([item]):
            return {"type": "array", "items": schema(item)}
        case ast.Call(ast.Name("Coerce"), [ast.Name(target)]):
            return {"type": TYPES[target]}
        case ast.Call(ast.Name("In"), [choices]):
            return {"type": "string", "enum": ast.literal_eval(choices)}
        case ast.Call(ast.Name("Range"), [], keywords):
            bounds = {BOUNDS[k.arg]: ast.literal_eval(k.value) for k in keywords if k.arg in BOUNDS}
            return {word: bound for word, bound in bounds.items() if bound is not None}
        case ast.Call(ast.Name("All"), steps):
            # A function among the steps only converts the value.
            return {k: v for step in steps if not isinstance(step, ast.Name) for k, v in schema(step).items()}
        case ast.Call(ast.Name("Any"), choices):
            words = [choice.value for choice in choices if isinstance(choice, ast.Constant)]
            others = [schema(choice) for choice in choices if not isinstance(choice, ast.Constant)]
            return {"anyOf": [{"type": "string", "enum": words}, *others]}
    raise ValueError(f"unknown validator: {ast.unparse(validator)}")
