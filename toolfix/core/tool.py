from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from toolfix.core.schemas import alternatives, properties
from toolfix.core.wire_json import Json, fields, typed


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    schema: Json = field(hash=False)

    @classmethod
    def from_definition(cls, definition: object) -> "Tool":
        """Reads `{name, description, parameters or input_schema}`, bare or under `function`."""
        outer = fields(definition)
        inner = fields(outer["function"]) if "function" in outer else outer
        if not (name := typed(inner, "name", "")):
            raise ValueError("a tool has no name")
        schema: Json = typed(inner, "parameters" if "parameters" in inner else "input_schema", {})
        return cls(name, typed(inner, "description", ""), schema)

    @property
    def parameters(self) -> Json:
        options = alternatives(self.schema, self.schema)
        return {name: part for option in options for name, part in properties(option).items()}


def is_function(definition: object) -> bool:
    """False for null, and for a tool that toolfix does not handle, such as a server's own web search."""
    members = fields(definition)
    kind = typed(members, "type", "").lower()
    return definition is not None and (kind in ("", "function") or "input_schema" in members)


def function_tools(definitions: Iterable[object]) -> list[Tool]:
    return [Tool.from_definition(definition) for definition in definitions if is_function(definition)]


@dataclass(frozen=True, slots=True)
class ToolChoice:
    mode: Literal["auto", "none", "required"] = "auto"
    names: tuple[str, ...] = ()  # if given, only these tools may be called
    parallel: bool = True

    def allows(self, name: str) -> bool:
        return self.mode != "none" and (not self.names or name in self.names)
