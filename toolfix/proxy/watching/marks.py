"""The mark and the comment that say in mitmweb what toolfix did. The user's own are left alone."""

import re
from dataclasses import dataclass

from mitmproxy import http

from toolfix.core.notice import Notice, NoticeKind
from toolfix.core.printable import printable
from toolfix.proxy.watching.log import MAX_LINE
from toolfix.record.stored import KEY


@dataclass(frozen=True, slots=True)
class Mark:
    word: str
    marker: str
    kinds: tuple[NoticeKind, ...]


_FAILED = Mark("failed", ":x:", ("failed", "bug"))
_WARNED = Mark("warned", ":warning:", ("warning", "limit", "context", "left"))
_RETRIED = Mark("retried", ":repeat:", ("helped",))
_REPAIRED = Mark("repaired", ":wrench:", ("recovered", "repaired", "mended", "raised", "trimmed"))
_OUTCOMES = (_FAILED, _WARNED, _RETRIED, _REPAIRED)
_SEPARATOR = " | "


def mark(flow: http.HTTPFlow, notices: list[Notice]) -> None:
    """The flow must have its record, which remembers what was added."""
    found = [outcome for outcome in _OUTCOMES if any(notice.kind in outcome.kinds for notice in notices)]
    if not found:
        return
    # A warning is named beside the first other outcome, so that neither hides the other from a filter.
    named = found[:2] if _WARNED in found[:2] else found[:1]
    details = "; ".join(dict.fromkeys(notice.detail for notice in notices if notice.kind != "passed"))
    comment = f"{', '.join(f'toolfix {outcome.word}' for outcome in named)}: {printable(details[:MAX_LINE])}"
    marker = "" if flow.marked else found[0].marker
    flow.metadata[KEY]["mark"] = {"marker": marker, "comment": comment}
    flow.marked, flow.comment = flow.marked or marker, _SEPARATOR.join(filter(None, [flow.comment, comment]))


def _own(flow: http.HTTPFlow) -> tuple[str, str]:
    """The marker and the comment that toolfix gave the flow."""
    record = flow.metadata.get(KEY) or {}
    if own := record.get("mark"):
        return own["marker"], own["comment"]
    # Version 1 of the record did not say, but its comment did.
    for outcome in _OUTCOMES:
        if flow.comment.startswith(f"toolfix {outcome.word}: "):
            return outcome.marker, flow.comment
    return "", ""


def is_marked_by_user(flow: http.HTTPFlow) -> bool:
    marker, comment = _own(flow)
    return flow.marked not in ("", marker) or flow.comment not in ("", comment)


def clear(flow: http.HTTPFlow) -> None:
    """A replayed flow starts afresh."""
    marker, comment = _own(flow)
    flow.metadata.pop(KEY, None)
    if flow.marked == marker:
        flow.marked = ""
    if comment:
        flow.comment = _without(comment, flow.comment)


def _without(own: str, comment: str) -> str:
    """The user may have written anywhere in toolfix's comment, or deleted a part of it."""
    if own in comment:
        return comment.replace(_SEPARATOR + own, "").replace(own, "").strip()
    heading, _, details = own.partition(": ")
    rest = comment
    for piece in (*heading.split(", "), *details.split("; ")):
        rest = re.sub(rf"(?:{re.escape(_SEPARATOR)})?{re.escape(piece)}(?:[,:;] ?)?", " ", rest, count=1)
    return comment if rest == comment else re.sub(" +", " ", rest).strip()
