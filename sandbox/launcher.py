"""Starts, finds and stops the daemon of a sandbox directory."""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from sandbox import journal
from sandbox.settings import Settings

DAEMON_MODULE = "sandbox.daemon"
RECORD = "sandbox.json"
LOG = "sandbox.log"
GRACE_SECONDS = 20


class SandboxError(Exception):
    """A failure that the user can act on."""


@dataclass(frozen=True)
class Record:
    """What a ready daemon tells the outside."""

    pid: int
    settings: dict[str, Any]
    control_url: str
    env: dict[str, str]
    tokens: dict[str, dict[str, str]]
    """By cloud, then by purpose."""

    def write(self, directory: Path) -> None:
        draft = directory / f"{RECORD}.new"
        draft.write_text(json.dumps(asdict(self), indent=2))
        draft.replace(directory / RECORD)

    def control(self, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.control_url + path, data, method=method)
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with without_proxy.open(request, timeout=60) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise SandboxError(error.read().decode()) from error


def connect(directory: Path) -> Record:
    record = _read(directory)
    if record is None or _daemon(record, directory) is None:
        raise SandboxError(f"nothing runs in {directory}; start it with `python -m sandbox up {directory}`")
    return record


def up(directory: Path, settings: Settings) -> Record:
    """Returns once the sandbox answers. One that already runs with these settings is left as it is."""
    directory.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (directory / "sandbox.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        record = _read(directory)
        if record and _daemon(record, directory):
            if record.settings != asdict(settings):
                raise SandboxError(f"a sandbox with other settings runs in {directory}; stop it with `down` first")
            return record
        if record:
            _clear_previous_run(directory)
        return _await_ready(_spawn(directory, settings), directory)


def down(directory: Path) -> None:
    record = _read(directory)
    if record is None:
        return
    processes = []
    if daemon := _daemon(record, directory):
        processes = [daemon, *daemon.children(recursive=True)]
        daemon.terminate()
        _await_exit([daemon])
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    _await_exit(processes)
    # The daemon is our child when `up` ran in this process.
    with contextlib.suppress(ChildProcessError):
        os.waitpid(record.pid, os.WNOHANG)
    (directory / "env").unlink(missing_ok=True)


def _read(directory: Path) -> Record | None:
    try:
        return Record(**json.loads((directory / RECORD).read_text()))
    except FileNotFoundError:
        return None


def _daemon(record: Record, directory: Path) -> psutil.Process | None:
    """Checks the command line, since the process ID may have passed to a stranger."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(record.pid)
        if {DAEMON_MODULE, str(directory)} <= set(process.cmdline()):
            return process
    return None


def _clear_previous_run(directory: Path) -> None:
    """The clouds start empty, so state from before would describe clusters that are gone."""
    down(directory)
    for folder in ("state", "machines"):
        shutil.rmtree(directory / folder, ignore_errors=True)
    for file in (journal.FILE, RECORD):
        (directory / file).unlink(missing_ok=True)


def _spawn(directory: Path, settings: Settings) -> subprocess.Popen[bytes]:
    checkout = str(Path(__file__).resolve().parent.parent)
    search_path = os.pathsep.join(filter(None, [checkout, os.environ.get("PYTHONPATH")]))
    with (directory / LOG).open("w") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", DAEMON_MODULE, str(directory), json.dumps(asdict(settings))],
            env={**os.environ, "PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _await_ready(daemon: subprocess.Popen[bytes], directory: Path) -> Record:
    while (record := _read(directory)) is None:
        if daemon.poll() is not None:
            raise SandboxError(f"the daemon stopped while starting:\n{(directory / LOG).read_text()}")
        time.sleep(0.02)
    return record


def _await_exit(processes: list[psutil.Process]) -> None:
    # psutil.wait_procs would wait out its time on zombies that a container's init never collects.
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
