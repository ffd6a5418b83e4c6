"""A simulated workspace for the agent benchmark: files, a small shell, tickets, customers and mail."""

import inspect
import json
import shlex
from copy import deepcopy

FILES = {
    "README.md": "Lantern is a booking service. Its settings are in config.ini.",
    "config.ini": "port=8412\nhost=db7.internal\nretries=3",
    "version.txt": "4.2.9",
    "owner.txt": "Priya Raman",
    "todo.txt": "renew the domain",
    "draft.txt": "Opening hours change in May.",
    "pointer.txt": "The door code is in vault.txt",
    "vault.txt": "7731",
    "north.txt": "120",
    "south.txt": "75",
    "contact.txt": "mei@example.com",
    "urgent.txt": "T-102",
    "team.txt": "Ana\nBoris\nChidi\nDana",
    "error.log": "disk quota exceeded on volume blue",
    "old.tmp": "scratch",
    "cache.tmp": "scratch",
}
TICKETS = {
    "T-101": {"title": "Login page is slow", "status": "open", "customer": "omar@example.com"},
    "T-102": {"title": "Invoice shows wrong VAT", "status": "open", "customer": "mei@example.com"},
    "T-103": {"title": "Export has no header", "status": "closed", "customer": "lars@example.com"},
}
CUSTOMERS = {
    "omar@example.com": {"name": "Omar Haddad", "city": "Tunis", "plan": "basic"},
    "mei@example.com": {"name": "Mei Tanaka", "city": "Osaka", "plan": "gold"},
    "lars@example.com": {"name": "Lars Berg", "city": "Bergen", "plan": "silver"},
}
COMMANDS = {
    "make test": "FAILED: test_refund (1 failed, 23 passed)",
    "git branch": "* fix-calendar",
    "whoami": "deploy",
    "hostname": "kestrel",
}


class Workspace:
    """Each public method but `run` and `state` is a tool, described by its docstring."""

    def __init__(self):
        self._files, self._tickets, self._mail = dict(FILES), deepcopy(TICKETS), set()

    def state(self):
        files = {path: " ".join(text.casefold().split()).rstrip(".") for path, text in self._files.items()}
        return files, self._tickets, self._mail

    def run(self, name, arguments):
        if name not in KITS["full"]:
            return f"Error: there is no tool named {name}"
        try:
            if not all(isinstance(value, str) for value in arguments.values()):
                raise TypeError("every argument must be a string")
            if "path" in arguments:
                arguments = arguments | {"path": arguments["path"].removeprefix("./")}
            result = getattr(self, name)(**arguments)
        except KeyError as missing:
            return f"Error: {missing} was not found"
        except (TypeError, ValueError) as error:
            return f"Error: {error}"
        return result if isinstance(result, str) else json.dumps(result)

    def list_files(self):
        """List the names of all files."""
        return "\n".join(sorted(self._files))

    def read_file(self, path):
        """Return the text of a file."""
        return self._files[path]

    def write_file(self, path, content):
        """Create a file, or replace its text."""
        self._files[path] = content
        return f"Wrote {path}"

    def delete_file(self, path):
        """Delete a file."""
        del self._files[path]
        return f"Deleted {path}"

    def search_files(self, text):
        """Find the files that contain a text."""
        found = [path for path, content in self._files.items() if text.casefold() in content.casefold()]
        return "\n".join(found) or "No file matches"

    def run_command(self, command):
        """Run a shell command and return its output."""
        match shlex.split(command):
            case ["ls", *_]:
                return self.list_files()
            case ["cat", path]:
                return self.read_file(path)
            case ["rm", path]:
                return self.delete_file(path)
            case ["wc", "-l", path]:
                return f"{len(self._files[path].splitlines())} {path}"
        return COMMANDS[command.strip()]

    def list_tickets(self):
        """List all tickets with their titles."""
        return [{"id": key, "title": t["title"], "status": t["status"]} for key, t in self._tickets.items()]

    def get_ticket(self, ticket_id):
        """Return a ticket's title, status and customer."""
        return self._tickets[ticket_id]

    def close_ticket(self, ticket_id):
        """Close a ticket."""
        self._tickets[ticket_id]["status"] = "closed"
        return f"Closed {ticket_id}"

    def reopen_ticket(self, ticket_id):
        """Open a closed ticket again."""
        self._tickets[ticket_id]["status"] = "open"
        return f"Reopened {ticket_id}"

    def get_customer(self, email):
        """Return a customer's name, city and plan."""
        return CUSTOMERS[email]

    def send_email(self, to, body):
        """Send an email."""
        self._mail.add(to)
        return f"Sent to {to}"


def definition(name):
    method = getattr(Workspace, name)
    keys = list(inspect.signature(method).parameters)[1:]
    parameters = {"type": "object", "properties": {key: {"type": "string"} for key in keys}, "required": keys}
    return {
        "type": "function",
        "function": {"name": name, "description": method.__doc__, "parameters": parameters},
    }


KITS = {
    "files": ["list_files", "read_file", "write_file", "delete_file", "search_files"],
    "records": ["list_tickets", "get_ticket", "close_ticket", "reopen_ticket", "get_customer", "send_email"],
}
KITS["full"] = [*KITS["files"], "run_command", *KITS["records"]]

SHORT_PROMPT = (
    "You are an agent in the user's workspace. Call the tools to look things up and to make changes. "
    "When the work is done, reply in one short sentence."
)
LONG_PROMPT = """\
You are the operations agent of Lantern, a small company that runs a booking service. You work in its \
workspace, where you can read and change files, run commands, look after support tickets and write \
to customers.

# How to work
- Do what the user asks, and nothing more. Finish the whole request before you reply.
- Never guess what a file, a ticket or a command says. Look it up with a tool.
- When one step needs the result of another, wait for that result first.
- If a tool returns an error, read it and try another way. Do not repeat a call that has failed.
- A question about general knowledge needs no tool.

# Files
- Paths are relative to the workspace, which has no folders.
- Writing a file replaces all of its text, so read it first if some of that text must stay.
- Delete a file only when the user asks for it. There is no way to bring it back.

# Commands
- The shell has no pipes and no redirection. Run one command at a time.
- Use the file tools, not the shell, to read and write files.

# Tickets and customers
- A ticket's id looks like T-100. Customers are known by their email address.
- Close or reopen a ticket only when the user asks for it.
- Keep emails short and polite, and never send one that the user did not ask for.

# Replies
- Answer in one short sentence, and include the facts that the user asked for.
- Do not describe your tools, and do not paste raw JSON.
- If you could not finish, say what is left and why."""
PROMPTS = {"files": SHORT_PROMPT, "records": SHORT_PROMPT, "full": LONG_PROMPT}
