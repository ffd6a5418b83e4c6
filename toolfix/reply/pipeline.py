"""The stages that a reply passes, in order. A new stage is a row of `Pipeline.__init__`."""

from collections.abc import Callable

from toolfix.arguments.toolset import Toolset
from toolfix.core.notice import Notice
from toolfix.dialects.neutral import Part
from toolfix.recover.scanner import ReplyScanner
from toolfix.reply.formatted_answer import FormattedAnswer
from toolfix.reply.gate import CallGate
from toolfix.reply.loops import looping_calls
from toolfix.reply.native_results import MadeUpResult
from toolfix.reply.scanning import CheckNativeCalls, Scan
from toolfix.reply.stage import Findings, HowItEnded, Stage, TextStart
from toolfix.reply.surplus_calls import PrematureCalls, Runaway
from toolfix.request.plan import Plan, ReplyForm


class Pipeline:
    def __init__(
        self, plan: Plan, form: ReplyForm, tell: Callable[[Notice], None], *, minds_loops: bool
    ) -> None:
        request, settings = plan.request, plan.settings
        tools = Toolset(request.callable_tools)
        unsticks = settings.unstick and bool(tools.names)
        scanner = ReplyScanner(
            tools,
            mode=settings.recover,
            hold_limit=settings.hold_limit,
            expects_envelope=form is ReplyForm.ENVELOPE,
            tool_results=request.tool_results,
            ends_at_result=unsticks,
        )
        found = self.findings = Findings(scanner, tell, TextStart(settings.hold_limit))
        looping = (
            looping_calls(request.messages) if unsticks and settings.second_tries and minds_loops else ()
        )
        self._scan = Scan(found, expects_envelope=form is ReplyForm.ENVELOPE)
        stages: list[Stage | None] = [
            MadeUpResult(found, request.tool_results, settings.hold_limit) if unsticks else None,
            FormattedAnswer(found) if form is ReplyForm.WRAPPED_FORMAT else None,
            self._scan,
            CheckNativeCalls(request, tools),
            PrematureCalls(found, request.messages) if unsticks else None,
            Runaway(found) if unsticks else None,
            CallGate(found, request.choice, looping),
        ]
        self._stages = [stage for stage in stages if stage]

    def feed(self, part: Part) -> Part:
        """Returns what can be passed on now."""
        if part.calls and not all(call.name for call in part.calls):
            raise ValueError("a call has no name")  # a fragment, which only the client can put together
        logprobs = part.logprobs
        for stage in self._stages:
            part = stage.feed(part)
        part.logprobs = logprobs
        return self._noted(part)

    def finish(self, end: HowItEnded) -> Part:
        """Each stage takes what the stages before it still held, and then adds its own."""
        part = Part()
        for stage in self._stages:
            part = Part.joined([stage.feed(part), stage.finish(end)])
        return self._noted(part)

    def stop_scanning(self) -> Part:
        """Returns the text that was held as a call. With a record missing, no call can be trusted."""
        return Part(self._scan.give_up())

    def _noted(self, part: Part) -> Part:
        self.findings.prose.add(part.text)
        if part.thinking.strip():
            self.findings.has_thinking = True
        return part
