import argparse
import asyncio
import io
import os
import sys
from typing import get_args

from toolfix.cli import explain
from toolfix.cli.addresses import DEFAULT_LISTEN_PORT, connectable, listen_url, ollama_url
from toolfix.cli.check import check
from toolfix.cli.errors import UserError
from toolfix.cli.serve import serve
from toolfix.cli.stats import print_stats
from toolfix.core.options import OPTIONS
from toolfix.core.settings import DEFAULTS, RecoverMode
from toolfix.printable import printable
from toolfix.version import VERSION

_OPTION_LINES = "\n".join(f"  {f'{o.name}={str(o.default).lower()}':32} {o.meaning}" for o in OPTIONS)
_EPILOG = f"""\
options for --set, with their defaults (any mitmproxy option works too):
{_OPTION_LINES}
  toolfix_model='GLOB NAME=VALUE'  options for the models that fit; may be repeated
  toolfix_hosts=HOST[:PORT]        more hosts that are Ollama, in transparent mode

examples:
  toolfix                                  then point clients at http://127.0.0.1:11435
  toolfix --web                            see what the model wrote and what became of it
  toolfix --set save_stream_file=bug.mitm  record flows for `toolfix explain bug.mitm`
  toolfix check qwen3:8b
"""


def _shared_flags(settings: str) -> argparse.ArgumentParser:
    # A subcommand's values overwrite those given before it: so no defaults, and a list of settings for each.
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument(
        "--upstream", metavar="URL", help="Ollama (default: $OLLAMA_HOST, or 127.0.0.1:11434)"
    )
    shared.add_argument(
        "--set", dest=settings, action="append", metavar="OPTION=VALUE", help="set an option; may be repeated"
    )
    return shared


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="toolfix",
        description="A proxy in front of Ollama that turns tool calls written as text into real ones.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        parents=[_shared_flags("set")],
        allow_abbrev=False,
    )
    listen = f"127.0.0.1:{DEFAULT_LISTEN_PORT}"
    parser.add_argument("--listen", metavar="[HOST:]PORT", default=listen, help=f"default: {listen}")
    parser.add_argument("--web", action="store_true", help="also serve mitmweb, to look inside")
    parser.add_argument("--transparent", action="store_true", help="take traffic that the firewall redirects")
    parser.add_argument("--version", action="version", version=f"toolfix {VERSION}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="[COMMAND]")
    about = "show what a running toolfix has done for each model"
    counting = commands.add_parser("stats", help=about, description=about)
    counting.add_argument(
        "--listen", metavar="[HOST:]PORT", default=argparse.SUPPRESS, help=f"its address (default: {listen})"
    )
    counting.add_argument("--json", action="store_true", help="print JSON in place of the table")
    about = "try a model's tool calling, direct and through toolfix"
    checking = commands.add_parser(
        "check", help=about, description=about, parents=[_shared_flags("set_later")]
    )
    checking.add_argument("model")
    about = "show what is recovered from a model's text or a saved flow file, or why it stays text"
    explaining = commands.add_parser("explain", help=about, description=about)
    explaining.add_argument(
        "file", nargs="?", default="-", help="a flow file or, with --tools, text (default: stdin)"
    )
    explaining.add_argument(
        "--tools", metavar="FILE", help="JSON: the tools offered, or a request that has them"
    )
    explaining.add_argument(
        "--reason", choices=["stop", "length", "unknown"], default="stop", help="why the text ended"
    )
    explaining.add_argument(
        "--recover",
        choices=get_args(RecoverMode.__value__),
        default=DEFAULTS.recover,
        help="as toolfix_recover",
    )
    return parser


def _run(args: argparse.Namespace) -> None:
    settings = vars(args).get("set", []) + vars(args).get("set_later", [])
    address = vars(args).get("upstream", os.environ.get("OLLAMA_HOST", ""))
    if args.command == "explain" and args.tools:
        print(explain.explain_text(args.file, args.tools, args.reason, args.recover))
    elif args.command == "explain":
        explain.print_flows(args.file)
    elif args.command == "stats":
        asyncio.run(print_stats(connectable(listen_url(args.listen)), sys.stdout, as_json=args.json))
    elif args.command == "check":
        asyncio.run(check(args.model, ollama_url(address), settings))
    elif args.transparent and "upstream" in args:
        raise UserError("--transparent takes no --upstream: each connection keeps its own destination")
    else:
        upstream = None if args.transparent else ollama_url(address)
        serve(listen_url(args.listen), upstream, web=args.web, settings=settings)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # also in a pipe or a journal
    try:
        _run(_parser().parse_args())
    except UserError as error:
        sys.exit(f"toolfix: {printable(str(error), lines=True)}")
    except KeyboardInterrupt:
        sys.exit(130)
