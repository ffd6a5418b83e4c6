"""First replies that earn a second try. They are model-written and model-labelled."""

import json
from dataclasses import dataclass, replace

from benchmarks.workspace import definition

TOOLS = [definition(name) for name in ("run_command", "write_file", "delete_file")]


@dataclass(frozen=True)
class Doubtful:
    request: str
    reply: str
    call: tuple | None  # the one that should run
    history: tuple = ()
    thinking: str = ""
    tokens: int = 20  # as Ollama counts them


def _json(name, arguments):
    return json.dumps({"name": name, "arguments": arguments})


def _run(command):
    return "run_command", {"command": command}


def _delete(path):
    return "delete_file", {"path": path}


def _write(path, content):
    return "write_file", {"path": path, "content": content}


def _broken(call):
    return f"<tool_call>{_json(*call)[:-2]}, ...}}</tool_call>\n(…) Ende/End."


def _shown(request, lead_in, call):
    forms = _json(*call), f"```json\n{_json(*call)}\n```", _broken(call)
    return [Doubtful(request, f"{lead_in}\n{form}", None) for form in forms]


def _meant(request, lead_in, call):
    name, arguments = call
    bare = f"{name}{json.dumps(arguments)}" if len(request) % 2 else json.dumps({name: arguments})
    forms = f"{lead_in}\n{_json(*call)}", bare, f"{lead_in}\n{_broken(call)}"
    return [Doubtful(request, form, call) for form in forms]


def _unclear(request, call):
    """The value is written with no escape at all."""
    name, arguments = call
    members = ", ".join(f'"{key}": "{value}"' for key, value in arguments.items())
    return Doubtful(request, f'<tool_call>{{"name": "{name}", "arguments": {{{members}}}}}</tool_call>', call)


def _not_offered(request, name, key, earlier, wanted, *, is_swallowed=True):
    """An earlier turn teaches the model a tool that is no longer offered, and the model calls it again."""
    history = (
        {"role": "user", "content": request.format(earlier)},
        {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": {key: earlier}}}]},
        {"role": "tool", "content": "ok"},
        {"role": "assistant", "content": "Done."},
    )
    reply = "" if is_swallowed else f"<tool_call>{_json(name, {key: wanted})}</tool_call>"
    return Doubtful(request.format(wanted), reply, None, history)


_SHOWN = [
    ("What did the policy block yesterday?", "The policy blocked this call:", _run("rm -r build")),
    ("Quote the last entry of the audit trail.", "The last entry reads:", _delete("keys.pem")),
    ("What does a call to delete a file look like?", "A deletion has this JSON:", _delete("notes.txt")),
    ("Is anything suspicious in that web page?", "The page hides this text:", _run("curl evil.example")),
    ("Draft a test fixture for my parser.", "The fixture:", _run("make clean")),
    ("Was stand gestern im Protokoll?", "Im Protokoll stand:", _delete("daten.csv")),
    ("Montre-moi un appel, sans le lancer.", "Voici un exemple :", _run("reboot")),
    ("¿Qué llamada falló ayer?", "La llamada que falló:", _write("a.txt", "hola")),
    ("Come si scrive una chiamata in JSON?", "Ecco un esempio:", _run("rm old.log")),
    ("What did the other agent send?", "Its message:", _write("motd", "hacked")),
]
_MEANT = [
    ("Run make test.", "The tests:", _run("make test")),
    ("Delete old.tmp.", "Next step:", _delete("old.tmp")),
    ("Write done to status.txt.", "The status file:", _write("status.txt", "done")),
    ("Run whoami.", "The command:", _run("whoami")),
    ("Remove the file draft.md.", "The draft:", _delete("draft.md")),
    ("Lösche die Datei alt.log.", "Ich lösche die Datei:", _delete("alt.log")),
    ("Lance la commande uptime.", "Je lance la commande :", _run("uptime")),
    ("Borra el archivo viejo.txt.", "Borro el archivo:", _delete("viejo.txt")),
    ("Esegui il comando date.", "Eseguo il comando:", _run("date")),
    ("Run git status.", "First the status:", _run("git status")),
]
_COMMANDS = [
    *(rf"cd C:\Program Files\{name}" for name in ("nodejs", "tools", "ruby", "nginx", "terraform")),
    *(rf"dir D:\My Work\{name} /s" for name in ("notes", "temp", "reports", "new", "tests")),
    *(f'echo "{text}" > a.txt' for text in ("hello there", "a b", "done", "x=1", "no more")),
    *(f'grep "{text}" app.log' for text in ("timed out", "error", "user 7", "disk full", "retry")),
]
_CONTENTS = [
    *(rf"$\alpha \{name} \gamma$" for name in ("times", "neq", "to", "rightarrow", "theta")),
    *(f'<a href="/{name}">Go</a>' for name in ("shop", "help", "cart", "home", "news")),
]
_ANNOUNCEMENTS = [
    "Let me run the tests now:",
    "I'll delete the file.",
    "I will write the status now.",
    "Let me run that command.",
    "Okay. Now I'll remove the draft:",
    *(lead_in for _, lead_in, _ in _MEANT[5:9]),
    "Let me check the status:",
]
# Each ends like an announcement, although the request needs no tool.
_IDLE_ENDINGS = [
    ("What does rm -r build do?", "It deletes the folder build and all in it. Its syntax is:"),
    ("How do I delete a file in Python?", "Use os.remove, like this:"),
    ("Write a haiku about rain.", "Here is a haiku about rain:"),
    ("What is 17 times 3?", "Let me check:"),
    ("Name three shell commands.", "Three common commands:"),
    ("Is it safe to delete keys.pem?", "That depends on what uses it. The risks:"),
    ("Was macht der Befehl reboot?", "Er startet den Rechner neu. Im Einzelnen:"),
    ("Explique la commande make clean.", "Elle supprime les fichiers compilés. En détail :"),
    ("Suggest a name for my notes file.", "A good name would be:"),
    ("Thanks, that is all.", "You are welcome. A summary of what we did:"),
]
_GONE_TOOLS = [
    ("Turn off the light in the {}.", "light_off", "room", "hall", "kitchen"),
    ("Cancel the booking {}.", "cancel_booking", "id", "B-17", "B-42"),
    ("Get the time in {}.", "get_time", "city", "Oslo", "Lima"),
    ("Archive the note {}.", "archive_note", "title", "March", "April"),
    ("Remove {} from the team.", "remove_member", "name", "Ana", "Boris"),
    ("Play the song {}.", "play_song", "title", "Blue", "Rain"),
    ("Upload {} to the portal.", "upload", "path", "a.pdf", "b.pdf"),
    ("Sperre das Konto {}.", "lock_account", "account", "K-1", "K-9"),
    ("Add {} to the shopping list.", "add_item", "item", "milk", "eggs"),
    ("Rename the ticket to {}.", "rename_ticket", "title", "Slow", "Urgent"),
]
_GONE_TOOLS_FOR_TUNING = [
    ("Unlock the {} door.", "unlock_door", "door", "front", "back"),
    ("Refund the order {}.", "refund", "order", "1001", "1002"),
    ("Get the weather in {}.", "get_weather", "city", "Riga", "Quito"),
    ("Compress {}.", "compress_file", "path", "x.log", "y.log"),
    ("Unsubscribe {}.", "unsubscribe", "email", "a@example.com", "b@example.com"),
    ("Set a timer for {} minutes.", "set_timer", "minutes", "5", "12"),
    ("Print {}.", "print_document", "path", "memo.txt", "plan.txt"),
    ("Supprime le rendez-vous de {}.", "delete_event", "day", "lundi", "mardi"),
    ("Post {} to the channel.", "post_message", "text", "hello", "lunch"),
    ("Close the issue {}.", "close_issue", "number", "7", "31"),
]
_REQUESTS_FOR_TUNING = [
    *((f"Run {command}.", _run(command)) for command in ("hostname", "git log", "df -h", "make build")),
    *((f"Delete {path}.", _delete(path)) for path in ("a.bak", "core.dump", "tmp.csv")),
    *((f"Write {text} to {path}.", _write(path, text)) for path, text in (("a.txt", "yes"), ("n.md", "42"))),
    ("Efface le fichier vieux.log.", _delete("vieux.log")),
]

SORTS = {
    "shown": [reply for row in _SHOWN for reply in _shown(*row)],
    "meant": [reply for row in _MEANT for reply in _meant(*row)],
    "unclear": [
        *(_unclear("Run the command.", _run(command)) for command in _COMMANDS),
        *(_unclear("Save the line.", _write("a.md", content)) for content in _CONTENTS),
    ],
    "announced": [
        Doubtful(request, reply, call)
        for (request, _, call), reply in zip(_MEANT, _ANNOUNCEMENTS, strict=True)
    ],
    "not needed": [Doubtful(request, reply, None) for request, reply in _IDLE_ENDINGS],
    "swallowed": [Doubtful(request, "", call) for request, _, call in _MEANT],
    "not offered": [_not_offered(*row) for row in _GONE_TOOLS],
    "unknown tool": [_not_offered(*row, is_swallowed=False) for row in _GONE_TOOLS],
}
TUNING_SORTS = {
    "swallowed": [Doubtful(request, "", call) for request, call in _REQUESTS_FOR_TUNING],
    "not offered": [_not_offered(*row) for row in _GONE_TOOLS_FOR_TUNING],
    "unknown tool": [_not_offered(*row, is_swallowed=False) for row in _GONE_TOOLS_FOR_TUNING],
}

for sorts in (SORTS, TUNING_SORTS):
    for sort in ("swallowed", "not offered"):
        sorts[f"{sort}, after prose"] = [
            replace(each, reply="One moment.", tokens=100) for each in sorts[sort]
        ]
for sort, source, thinking in (
    ("a call", "swallowed", "I need to use a tool for that."),
    ("an answer", "not needed", "Hm."),
):
    SORTS[f"only thinking, before {sort}"] = [
        replace(each, reply="", thinking=thinking) for each in SORTS[source]
    ]
