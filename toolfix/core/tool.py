import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from toolfix.core.schemas import alternatives, as_tool_schema, properties
from toolfix.core.standard_form import standard_form
from toolfix.core.wire_json import Json, fields, typed

_SEPARATORS = re.compile(r"[-_. ]|\\_")  # Markdown escapes an underscore


def loose_key(key: str) -> str:
    """The same for all spellings of a key."""
    return _SEPARATORS.sub("", key).casefold()


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json = field(hash=False)  # as the model is shown it

    @classmethod
    def from_definition(cls, definition: object) -> "Tool":
        """Reads `{name, description, parameters or input_schema}`, bare or under `function`."""
        outer = fields(definition)
        inner = fields(outer["function"]) if "function" in outer else outer
        if not (name := typed(inner, "name", "")):
            raise ValueError("a tool has no name")
        schema = as_tool_schema(inner.get("parameters", inner.get("input_schema", {})))
        return cls(name, typed(inner, "description", ""), schema)

    @cached_property
    def standard_schema(self) -> Json:
        """It is made on first use, since most tools of a request are never called."""
        return standard_form(self.schema)

    @cached_property
    def parameters(self) -> Json:
        """The keys that the tool declares, with their schemas as the model is shown them."""
        options = alternatives(self.schema, self.schema)
        return {name: part for option in options for name, part in properties(option).items()}

    @cached_property
    def loose_keys(self) -> frozenset[str]:
        return frozenset(map(loose_key, self.parameters))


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
