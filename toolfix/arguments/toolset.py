"""The tools on offer: which names they answer to, and whether a call fits them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from toolfix.arguments import windows_paths
from toolfix.arguments.keys import loose_key, wrapped_arguments
from toolfix.arguments.mender import KEY_NAMES, Mender, Typer
from toolfix.arguments.names import Names
from toolfix.arguments.validation import Budget, CannotJudge, schema_error
from toolfix.core.message import Call
from toolfix.core.schemas import properties
from toolfix.core.tool import Tool
from toolfix.core.wire_json import Json
from toolfix.literals.failures import NotACall, UnknownTool
from toolfix.literals.readers import parse_text

_WRAPPED = "wrapped arguments"


class Toolset:
    """Serves one reply, whose calls share one budget of CPU time."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.by_name = {tool.name: tool for tool in tools}
        self.names = tuple(self.by_name)
        self._names = Names(self.by_name)
        self._budget = Budget()

    def find(self, name: str) -> Tool | None:
        return self._names.find(name)

    def require(self, name: str) -> Tool:
        if tool := self.find(name):
            return tool
        raise UnknownTool(name)

    def parameters(self, tool: Tool) -> Json:
        return tool.parameters

    @cached_property
    def all_keys(self) -> set[str]:
        return {key for tool in self.by_name.values() for key in properties(tool.schema)}

    def fits(self, call: Call) -> bool:
        """Whether, once mended, it is valid and has only keys that the tool declares."""
        mended = self.mend(call)
        return not mended.error and mended.arguments.keys() <= self.parameters(self.require(call.name)).keys()

    def without_stray_keys(self, call: Call) -> Call:
        declared = set(map(loose_key, self.parameters(self.require(call.name))))
        return replace(call, arguments={k: v for k, v in call.arguments.items() if loose_key(k) in declared})

    def may_be_cut_short(self, call: Call) -> bool:
        """Whether each key that the tool lacks could be more of the text before it, tags and all."""
        tool = self.find(call.name)
        if not tool or tool.schema.get("additionalProperties") or "patternProperties" in tool.schema:
            return False
        joined = self.without_stray_keys(call).arguments
        if len(joined) == len(call.arguments):
            return False
        last = ""
        for key, value in call.arguments.items():
            if key in joined:
                last = key
            elif isinstance(joined.get(last), str) and isinstance(value, str):
                joined[last] += "</>"
            else:
                return False
        return self.fits(replace(call, arguments=joined))

    def names_types(self, call: Call) -> bool:
        """Whether each value is only the name of its type, as where a tool is described."""
        declared = self.parameters(self.require(call.name))
        return bool(call.arguments) and all(
            isinstance(schema := declared.get(key), dict) and value and value == schema.get("type")
            for key, value in call.arguments.items()
        )

    def named_in(self, text: str) -> Tool | None:
        """The first tool whose name is a word of `text`."""
        return self._names.first_in(text)

    def mend(self, call: Call) -> Call:
        """Mends the name and the arguments. If the schema still fails, the arguments stay as written."""
        tool = self.require(call.name)
        with self._budget.one_call():
            mended = self._with_mended_arguments(call, tool, tool.standard_schema)
            mended = self._with_windows_paths(mended, tool)
        if tool.name == call.name:
            return mended
        return replace(mended, name=tool.name, repairs=(*mended.repairs, "name"))

    def _with_mended_arguments(self, call: Call, tool: Tool, schema: Json) -> Call:
        written = replace(call, arguments=Typer(schema, self._budget).arguments(call.arguments))
        was_valid = self._error(written.arguments, schema, if_unknown="unknown") is None
        if self._budget.is_spent:
            return written
        mender = Mender(schema, self._budget)
        inner = self._unwrapped(call, tool)
        if inner is not None and was_valid and mender.takes_as_further_keys(call.arguments):
            inner = None
        arguments = mender.arguments(call.arguments if inner is None else inner)
        repairs = mender.repairs if inner is None else {_WRAPPED, *mender.repairs}
        # A schema that allows other keys accepts a misspelt one, which the tool would then ignore.
        if was_valid and not repairs & {KEY_NAMES, _WRAPPED}:
            return written
        if error := self._error(arguments, schema, if_unknown=None):
            return written if was_valid else replace(written, error=error)
        return replace(call, arguments=arguments, repairs=(*call.repairs, *sorted(repairs)))

    def _with_windows_paths(self, call: Call, tool: Tool) -> Call:
        """It comes last, since a key's name says what its value is."""
        arguments = windows_paths.restored(call.arguments)
        if arguments == call.arguments:
            return call
        restored = replace(
            call, arguments=arguments, repairs=(*call.repairs, windows_paths.REPAIR), error=None
        )
        restored = self._with_mended_arguments(restored, tool, tool.standard_schema)
        return call if restored.error else restored

    def _unwrapped(self, call: Call, tool: Tool) -> Json | None:
        declared = self.parameters(tool)
        inner = wrapped_arguments(call.arguments, (call.name, tool.name), declared)
        if isinstance(inner, str):
            with suppress(NotACall):
                inner = parse_text(inner)
        if not isinstance(inner, dict):
            return None
        # A tool that takes any keys may be meant to get this one.
        fits = not inner or not set(map(loose_key, inner)).isdisjoint(map(loose_key, declared))
        return inner if fits else None

    def _error(self, arguments: Json, schema: Json, *, if_unknown: str | None) -> str | None:
        try:
            return schema_error(arguments, schema, self._budget)
        except CannotJudge:
            return if_unknown
