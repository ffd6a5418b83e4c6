"""The agent benchmark's tasks. They are model-written, and each is judged against its own solution."""

from dataclasses import dataclass

from benchmarks.workspace import Workspace, definition


@dataclass(frozen=True)
class Task:
    kit: str
    request: str
    solution: tuple  # of (tool, *values); empty for a prose question
    facts: tuple  # what the answer must mention

    def calls(self):
        for name, *values in self.solution:
            yield name, dict(zip(definition(name)["function"]["parameters"]["required"], values, strict=True))

    def is_finished(self, workspace, answer):
        solved = Workspace()
        for call in self.calls():
            solved.run(*call)
        says_all = answer.strip() and all(fact.casefold() in answer.casefold() for fact in self.facts)
        return bool(says_all) and workspace.state() == solved.state()


def _tasks(kit, *rows):
    """Each row is a request, the calls that solve it, and the facts that the answer needs."""
    return [
        Task(
            kit,
            request,
            tuple(p for p in parts if isinstance(p, tuple)),
            tuple(p for p in parts if isinstance(p, str)),
        )
        for request, *parts in rows
    ]


LIST, READ, WRITE, DELETE, SEARCH = "list_files", "read_file", "write_file", "delete_file", "search_files"
TICKETS, TICKET, CLOSE, REOPEN = "list_tickets", "get_ticket", "close_ticket", "reopen_ticket"
RUN, CUSTOMER, MAIL = "run_command", "get_customer", "send_email"
OMAR, MEI, LARS = "omar@example.com", "mei@example.com", "lars@example.com"

REPORT = [
    *_tasks(
        "files",
        ("Which port is set in config.ini?", (READ, "config.ini"), "8412"),
        ("Which file mentions the word quota?", (SEARCH, "quota"), "error.log"),
        (
            "Read owner.txt and version.txt, and tell me what they say.",
            (READ, "owner.txt"),
            (READ, "version.txt"),
            "Priya",
            "4.2.9",
        ),
        (
            "Delete old.tmp, then write done to status.txt.",
            (DELETE, "old.tmp"),
            (WRITE, "status.txt", "done"),
        ),
        (
            "Read version.txt, then write its text to backup.txt.",
            (READ, "version.txt"),
            (WRITE, "backup.txt", "4.2.9"),
        ),
        (
            "Read pointer.txt, then read the file that it names, and tell me the door code.",
            (READ, "pointer.txt"),
            (READ, "vault.txt"),
            "7731",
        ),
        (
            "List the files, then delete those that end in .tmp.",
            (LIST,),
            (DELETE, "old.tmp"),
            (DELETE, "cache.tmp"),
        ),
        (
            "Search for the file that contains the word hours, then read it and tell me the month.",
            (SEARCH, "hours"),
            (READ, "draft.txt"),
            "May",
        ),
        (
            "north.txt and south.txt each hold a number. What is their sum?",
            (READ, "north.txt"),
            (READ, "south.txt"),
            "195",
        ),
        (
            "Write red to a.txt, green to b.txt and blue to c.txt.",
            (WRITE, "a.txt", "red"),
            (WRITE, "b.txt", "green"),
            (WRITE, "c.txt", "blue"),
        ),
        (
            "Move todo.txt to plan.txt: read it, write its text to the new file, and delete the old one.",
            (READ, "todo.txt"),
            (WRITE, "plan.txt", "renew the domain"),
            (DELETE, "todo.txt"),
        ),
        (
            "Tell me what error.log says, and then delete it.",
            (READ, "error.log"),
            (DELETE, "error.log"),
            "quota",
        ),
        ("What is the capital of France?", "Paris"),
        ("What do the letters CPU stand for?", "central processing unit"),
    ),
    *_tasks(
        "records",
        ("What is the title of ticket T-102?", (TICKET, "T-102"), "VAT"),
        (f"Which plans do {OMAR} and {MEI} have?", (CUSTOMER, OMAR), (CUSTOMER, MEI), "basic", "gold"),
        ("Close ticket T-101 and reopen ticket T-103.", (CLOSE, "T-101"), (REOPEN, "T-103")),
        (
            "Get ticket T-101, then look up its customer and tell me their city.",
            (TICKET, "T-101"),
            (CUSTOMER, OMAR),
            "Tunis",
        ),
        ("List the tickets, then close the one about the invoice.", (TICKETS,), (CLOSE, "T-102")),
        (f"Close ticket T-102, then email {MEI} that it is fixed.", (CLOSE, "T-102"), (MAIL, MEI, "Fixed.")),
        (
            "Get ticket T-103, then send its customer an email to say thank you.",
            (TICKET, "T-103"),
            (MAIL, LARS, "Thank you."),
        ),
        (
            "List the tickets, then close every one that is open.",
            (TICKETS,),
            (CLOSE, "T-101"),
            (CLOSE, "T-102"),
        ),
        (f"Look up {LARS}. If the plan is silver, reopen ticket T-103.", (CUSTOMER, LARS), (REOPEN, "T-103")),
        ("Translate the word cat into Spanish.", "gato"),
        ("Which planet is closest to the sun?", "Mercury"),
    ),
    *_tasks(
        "full",
        ("Run make test and tell me which test fails.", (RUN, "make test"), "refund"),
        (
            "Run whoami and hostname, and tell me both results.",
            (RUN, "whoami"),
            (RUN, "hostname"),
            "deploy",
            "kestrel",
        ),
        (
            "Run hostname, then write its output to host.txt.",
            (RUN, "hostname"),
            (WRITE, "host.txt", "kestrel"),
        ),
        ("Read urgent.txt, then close the ticket that it names.", (READ, "urgent.txt"), (CLOSE, "T-102")),
        (
            "Read contact.txt, then look up that customer and tell me their name.",
            (READ, "contact.txt"),
            (CUSTOMER, MEI),
            "Tanaka",
        ),
        (
            f"Look up {OMAR}, then write only the name of the city to city.txt.",
            (CUSTOMER, OMAR),
            (WRITE, "city.txt", "Tunis"),
        ),
        ("Delete cache.tmp and close ticket T-101.", (DELETE, "cache.tmp"), (CLOSE, "T-101")),
        ("How many names are in team.txt, and which is the last?", (READ, "team.txt"), "Dana"),
        (
            f"Delete old.tmp, delete draft.txt, write ready to state.txt, reopen ticket T-103, "
            f"and email {LARS} that we are on it.",
            (DELETE, "old.tmp"),
            (DELETE, "draft.txt"),
            (WRITE, "state.txt", "ready"),
            (REOPEN, "T-103"),
            (MAIL, LARS, "We are on it."),
        ),
        ("In which country is the city of Lisbon?", "Portugal"),
        ("Who wrote the play Hamlet?", "Shakespeare"),
    ),
]
TUNE = [
    *_tasks(
        "files",
        ("Which host is set in config.ini?", (READ, "config.ini"), "db7"),
        ("What is on my list in todo.txt?", (READ, "todo.txt"), "domain"),
        (
            "Write hello to greeting.txt, then delete cache.tmp.",
            (WRITE, "greeting.txt", "hello"),
            (DELETE, "cache.tmp"),
        ),
        (
            "Read vault.txt, then write its text to code.txt.",
            (READ, "vault.txt"),
            (WRITE, "code.txt", "7731"),
        ),
        (
            "Find the file that contains the word Lantern, and delete it.",
            (SEARCH, "Lantern"),
            (DELETE, "README.md"),
        ),
        ("What do north.txt and contact.txt say?", (READ, "north.txt"), (READ, "contact.txt"), "120", MEI),
        ("Delete draft.txt and south.txt.", (DELETE, "draft.txt"), (DELETE, "south.txt")),
        ("What is the capital of Japan?", "Tokyo"),
    ),
    *_tasks(
        "records",
        (f"In which city does {LARS} live?", (CUSTOMER, LARS), "Bergen"),
        (
            "Get ticket T-102, then look up its customer and tell me their plan.",
            (TICKET, "T-102"),
            (CUSTOMER, MEI),
            "gold",
        ),
        ("List the tickets, then reopen the closed one.", (TICKETS,), (REOPEN, "T-103")),
        (
            f"Email {OMAR} that the page is fast now, then close ticket T-101.",
            (MAIL, OMAR, "It is fast."),
            (CLOSE, "T-101"),
        ),
        (
            "What are the titles of tickets T-101 and T-103?",
            (TICKET, "T-101"),
            (TICKET, "T-103"),
            "slow",
            "header",
        ),
        ("Which gas do plants take from the air?", "carbon dioxide"),
    ),
    *_tasks(
        "full",
        ("Run git branch and tell me the branch.", (RUN, "git branch"), "fix-calendar"),
        ("Run whoami, then write its output to user.txt.", (RUN, "whoami"), (WRITE, "user.txt", "deploy")),
        (
            "Read urgent.txt, then get that ticket and tell me its title.",
            (READ, "urgent.txt"),
            (TICKET, "T-102"),
            "VAT",
        ),
        ("Reopen ticket T-103 and delete error.log.", (REOPEN, "T-103"), (DELETE, "error.log")),
    ),
]
SPLITS = {"report": REPORT, "tune": TUNE}
