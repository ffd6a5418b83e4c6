"""The tools on offer: which names they answer to, and whether a call fits them."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from toolfix.core.call import Call
from toolfix.core.tool import Tool
from toolfix.recover.budget import Budget
from toolfix.recover.call import UnknownTool
from toolfix.recover.standard_form import standard_form
from toolfix.recover.validation import CannotJudge, schema_error
from toolfix.recover.values import Retyper
from toolfix.wire_json import Json, dump


def _loosely(name: str) -> str:
    return name.casefold().replace("-", "_")


class Toolset:
    """Serves one reply, whose calls share one budget of CPU time."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.by_name = {tool.name: tool for tool in tools}
        self._budget = Budget()
        self._schemas: dict[str, Json] = {}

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
        with self._budget.one_call():
            schema = self._schema(tool)
            written = Retyper(schema, self._budget, mend=False).retype(call.arguments, schema)
            as_written = replace(call, name=tool.name, arguments=written, repairs=repairs)
            with suppress(CannotJudge):
                if schema_error(written, schema, self._budget) is None:
                    return as_written
            if self._budget.is_spent:
                return as_written
            mended = Retyper(schema, self._budget, mend=True).retype(call.arguments, schema)
            with suppress(CannotJudge):
                if error := schema_error(mended, schema, self._budget):
                    return replace(as_written, error=error)
        if dump(mended) == dump(written):
            return as_written
        return replace(as_written, arguments=mended, repairs=(*repairs, "value types"))

    def _schema(self, tool: Tool) -> Json:
        if tool.name not in self._schemas:
            self._schemas[tool.name] = standard_form(tool.schema)
        return self._schemas[tool.name]
