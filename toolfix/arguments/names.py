"""Finds the offered tool that a name stands for. There is no edit distance and no suffix matching."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from toolfix.core.tool import Tool
from toolfix.literals.failures import UnknownTool

_WORD = re.compile(r"(?:[\w.-]|\\_)+")
_NAMESPACE = re.compile(r"\A(?:functions|tools?|default_api)\.", re.IGNORECASE)
# As in `<|channel|>`, `<｜tool▁sep｜>`, `<tool_call|>`, `</arg_key>` and `[ARGS]`.
_SPECIAL_TOKEN = re.compile(r"<[|｜/]?[\w▁:\"]{1,40}[|｜]?>|\[/?[A-Z_]{4,40}\]")


def _loosely(name: str) -> str:
    return name.casefold().replace("-", "_")


class ToolNames:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.by_name = {tool.name: tool for tool in tools}
        self.names = tuple(self.by_name)

    def find(self, name: str) -> Tool | None:
        if name in self.by_name:
            return self.by_name[name]
        if not (token := _SPECIAL_TOKEN.search(name)):
            return self._spelled(name)
        tool = self._spelled(name[: token.start()].rstrip())
        # If another tool's name follows the token, the arguments could be meant for either.
        following = map(self._spelled, _WORD.findall(_SPECIAL_TOKEN.sub(" ", name[token.end() :])))
        return tool if all(other in (None, tool) for other in following) else None

    def require(self, name: str) -> Tool:
        if tool := self.find(name):
            return tool
        raise UnknownTool(name)

    def named_in(self, text: str) -> Tool | None:
        """The first tool whose name is a word of `text`."""
        return next(filter(None, map(self._spelled, _WORD.findall(text))), None)

    def _spelled(self, name: str) -> Tool | None:
        name = name.replace("\\_", "_")
        spellings = dict.fromkeys((name, _NAMESPACE.sub("", name)))
        for spelling in spellings:
            if spelling in self.by_name:
                return self.by_name[spelling]
        similar = [tool for spelling in spellings for tool in self._by_loose_name.get(_loosely(spelling), ())]
        return similar[0] if len(similar) == 1 else None

    @cached_property
    def _by_loose_name(self) -> dict[str, list[Tool]]:
        found = defaultdict(list)
        for tool in self.by_name.values():
            found[_loosely(tool.name)].append(tool)
        return dict(found)
