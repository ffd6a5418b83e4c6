"""Decides which of a reply's calls reach the client, and when."""

from dataclasses import replace

from toolfix.arguments.toolset import Toolset
from toolfix.core.message import Call
from toolfix.dialects.neutral import Part, Request
from toolfix.literals.failures import UnknownTool

MAX_WAITING = 64


class CallGate:
    def __init__(self, request: Request, tools: Toolset, looping: tuple[Call, ...]) -> None:
        self._request = request
        self._tools = tools
        self._looping = looping
        self.waiting: list[Call] = []  # all invalid, or all part of a loop: a second try may replace them
        self.passed: list[Call] = []  # once there is one, there will be no second try
        self._any_ruled_out = False

    def check_native(self, call: Call) -> Call:
        if call.error:
            return call
        try:
            return self._tools.mend(call)
        except UnknownTool as unknown:
            is_other_tool = call.name in self._request.other_tools and self._request.choice.allows(call.name)
            return call if is_other_tool else replace(call, error=str(unknown))

    def admit(self, calls: tuple[Call, ...]) -> Part:
        self.waiting += calls
        may_wait = not self.passed and len(self.waiting) <= MAX_WAITING
        return (
            Part()
            if may_wait and (self.is_looping or all(call.error for call in self.waiting))
            else self.open()
        )

    @property
    def is_looping(self) -> bool:
        return bool(self.waiting) and all(not call.error and call in self._looping for call in self.waiting)

    def open(self) -> Part:
        """Lets the waiting calls through. One that `tool_choice` rules out is shown as text, not lost."""
        calls, self.waiting = self.waiting, []
        allowed = [call for call in calls if self._request.choice.allows(call.name)]
        if not self._request.choice.parallel:
            allowed = [] if self.passed else sorted(allowed, key=lambda call: call.error is not None)[:1]
        self.passed += allowed
        self._any_ruled_out |= len(allowed) < len(calls)
        passing = set(map(id, allowed))
        return Part(
            "".join(f"\n{call.as_text()}" for call in calls if id(call) not in passing), "", tuple(allowed)
        )

    def notes(self) -> list[str]:
        if self._request.choice.mode == "none":
            return ["tool_choice is none, so no text becomes a call"]
        return ["tool_choice rules a call out, so it is shown as text"] if self._any_ruled_out else []
