"""The sandbox's command line."""

import argparse
import json
import sys
from pathlib import Path
from typing import get_args

from sandbox import journal, launcher
from sandbox.settings import Latency, Settings, Timing


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="python -m sandbox", description="Clouds and machines on loopback.")
    commands = root.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.add_argument("directory", metavar="DIR", type=lambda text: Path(text).resolve())
        return added

    up = command("up", "start in the background and write DIR/env")
    up.add_argument("--timing", choices=get_args(Timing), default="fast", help="pace of heartbeats and health checks")
    up.add_argument("--latency", choices=get_args(Latency), default="none", help="how long the clouds take")
    up.add_argument("--no-machines", dest="machines", action="store_false", help="servers run, but nothing boots")
    command("down", "stop the clouds and every machine")
    command("resources", "list what users created, as JSON")
    command("requests", "list the cloud API requests so far, as JSON")
    command("crash", "kill a machine for good, without telling its cloud").add_argument("server", metavar="SERVER")
    return root


def run(arguments: argparse.Namespace) -> None:
    directory: Path = arguments.directory
    match arguments.command:
        case "up":
            launcher.up(directory, Settings(arguments.timing, arguments.latency, arguments.machines))
            print(f"The sandbox is up. Use it with: . {directory / 'env'}")
        case "down":
            launcher.down(directory)
        case "resources":
            print(json.dumps(launcher.connect(directory).control("GET", "/resources"), indent=2))
        case "requests":
            launcher.connect(directory)
            shown = ("cloud", "method", "path", "status")
            entries = [
                {key: value for key, value in entry.items() if key in shown} for entry in journal.read(directory)
            ]
            print(json.dumps(entries, indent=2))
        case "crash":
            launcher.connect(directory).control("POST", "/crashes", {"server": arguments.server})


if __name__ == "__main__":
    try:
        run(parser().parse_args())
    except launcher.SandboxError as error:
        sys.exit(f"sandbox: {error}")
