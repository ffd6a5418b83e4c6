"""The account of an exchange that is stored with a flow, and how it reads.

Saved flow files hold this form, so a change to it needs a new VERSION and must go on reading the old ones.
"""

from toolfix.exchange.exchange import Exchange
from toolfix.exchange.report import MAX_TEXT, Excerpt, Transcript
from toolfix.printable import printable
from toolfix.wire_json import Json, readable

KEY = "toolfix"
VERSION = 1
MAX_ATTEMPTS = 8


def _bounded(text: object) -> str:
    excerpt = Excerpt(MAX_TEXT + 64)  # room for an earlier excerpt's count of what it left out
    excerpt.add(str(text))
    return str(excerpt).encode(errors="replace").decode()  # a flow file takes no lone surrogate


def _transcript(transcript: Transcript) -> Json:
    return {name: _bounded(getattr(transcript, name)) for name in ("thinking", "text", "calls")}


def write(exchange: Exchange) -> Json:
    report = exchange.report
    return {
        "version": VERSION,
        "route": exchange.dialect.path,
        "model": _bounded(exchange.request.model),
        "tools": _bounded(", ".join(tool.name for tool in exchange.request.tools)),
        "last_message": _bounded(_last_message(exchange)),
        "attempts": [
            {
                "change": attempt.change,
                "instructions": _bounded(attempt.instructions),
                "format": _bounded(_without_padding(attempt.schema)),
                "correction": _bounded(attempt.correction),
                "written": _transcript(attempt.written),
                "reason": _bounded(attempt.reason or "unknown"),
                "notes": list(map(_bounded, attempt.notes)),
            }
            for attempt in report.attempts[:MAX_ATTEMPTS]
        ],
        "sent": _transcript(report.sent),
        "events": [{"kind": event.kind, "detail": _bounded(event.detail)} for event in report.events],
        "error": _bounded(report.error),
    }


def _last_message(exchange: Exchange) -> str:
    try:
        last = exchange.dialect.read_history(exchange.request)[-1]
    except (ValueError, IndexError):
        return ""
    return f"{last.role}: {last.text}"


def _without_padding(schema: Json | None) -> str:
    return readable({key: part for key, part in schema.items() if key != "$comment"}) if schema else ""


def _section(title: str, text: str) -> list[str]:
    # Indented, so that no line of a model's can pass for a heading.
    return [title, *(f"    {line}" for line in text.rstrip("\n").split("\n")), ""] if text else []


def _said(transcript: Json) -> str:
    labels = {"thinking": "thinking: ", "text": "", "calls": "calls: "}
    return (
        "\n".join(label + transcript[name] for name, label in labels.items() if transcript[name])
        or "(nothing)"
    )


def render(account: Json) -> str:
    if account.get("version") != VERSION:
        return "A newer toolfix saved this flow. Upgrade to read it."
    attempts = account["attempts"]
    done = [event["detail"] for event in account["events"]]
    if not any(event["kind"] in ("recovered", "repaired") for event in account["events"]):
        why = "Ollama's own calls passed" if account["sent"]["calls"] else "no call was found in the text"
        done.append(f"no repair: {'; '.join(attempts[-1]['notes'] if attempts else []) or why}")
    lines = [f"{account['model']} on {account['route']}", ""]
    lines += _section("What toolfix did", "\n".join(done))
    lines += _section("Tools offered", account["tools"])
    lines += _section("Last message", account["last_message"])
    for number, attempt in enumerate(attempts, 1):
        title = f"Attempt {number} ({attempt['change']}; end: {attempt['reason']}): the model wrote"
        lines += _section(title, _said(attempt["written"]))
        lines += _section(f"Attempt {number}: notes", "\n".join(attempt["notes"]))
    lines += _section("The client got", _said(account["sent"]))
    lines += _section("and the error", account["error"])
    for number, attempt in enumerate(attempts, 1):
        for name in ("instructions", "correction", "format"):
            lines += _section(f"Injected in attempt {number}: {name}", attempt[name])
    return printable("\n".join(lines), lines=True)
