"""The tools on offer: which names they answer to, and whether a call fits them."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from toolfix.core.call import Call
from toolfix.core.tool import Tool
from toolfix.recover.call import UnknownTool
from toolfix.recover.validation import UnusableSchema, schema_error
from toolfix.recover.values import Retyper
from toolfix.wire_json import dump


def _loosely(name: str) -> str:
    return name.casefold().replace("-", "_")


class Toolset:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.by_name = {tool.name: tool for tool in tools}

    @cached_property
    def _by_loose_name(self) -> dict[str, list[Tool]]:
        found = defaultdict(list)
        for tool in self.by_name.values():
            found[_loosely(tool.name)].append(tool)
        return dict(found)

    def find(self, name: str) -> Tool | None:
        names = (name, name[len("functions.") :]) if name.lower().startswith("functions.") else (name,)
        for spelling in names:
            if spelling in self.by_name:
                return self.by_name[spelling]
        similar = [tool for spelling in names for tool in self._by_loose_name.get(_loosely(spelling), ())]
        return similar[0] if len(similar) == 1 else None

    def require(self, name: str) -> Tool:
        if tool := self.find(name):
            return tool
        raise UnknownTool(name)

    def mend(self, call: Call) -> Call:
        """Mends the name and the values. If the schema still fails, the values stay as written."""
        tool = self.require(call.name)
        repairs = call.repairs if tool.name == call.name else (*call.repairs, "name")
        written = Retyper(tool.schema, mend=False).retype(call.arguments, tool.schema)
        error = None
        with suppress(UnusableSchema):
            if schema_error(written, tool.schema) is None:
                return replace(call, name=tool.name, arguments=written, repairs=repairs)
        mended = Retyper(tool.schema, mend=True).retype(call.arguments, tool.schema)
        with suppress(UnusableSchema):
            error = schema_error(mended, tool.schema)
        if error or dump(mended) == dump(written):
            return replace(call, name=tool.name, arguments=written, repairs=repairs, error=error)
        return replace(call, name=tool.name, arguments=mended, repairs=(*repairs, "value types"))
