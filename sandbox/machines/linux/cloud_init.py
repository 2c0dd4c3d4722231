"""The part of cloud-init that node bootstrap needs."""

import base64
import gzip
import shlex
from typing import Any

import yaml

from sandbox.machines.linux import commands
from sandbox.machines.linux.shell import Shell
from sandbox.machines.machine import Failure, Machine

FIRST_BOOT_MARK = "/var/lib/cloud/instance/first-boot"
BASE64 = ("b64", "base64")
GZIP_BASE64 = ("gz+b64", "gz+base64", "gzip+b64", "gzip+base64")


async def run(machine: Machine, shell: Shell) -> None:
    try:
        config = _parse(machine.host.user_data)
        await _run_commands(machine, shell, "bootcmd", config)
        if machine.disk.has(FIRST_BOOT_MARK):
            return
        machine.disk.write(FIRST_BOOT_MARK, "")
        _write_files(machine, config.get("write_files") or [])
        if "hostname" in config:
            machine.disk.write("/etc/hostname", str(config["hostname"]))
        await _run_commands(machine, shell, "runcmd", config)
    except Failure as error:
        machine.log("cloud-init", str(error))


async def query(machine: Machine, arguments: list[str]) -> str:
    host = machine.host
    facts = {"instance_id": host.id, "local_hostname": host.name, "region": host.region, "availability_zone": host.zone}
    match arguments:
        case ["query", key] if (name := key.removeprefix("v1.").replace("-", "_")) in facts:
            return f"{facts[name]}\n"
    raise Failure(f"only `query` of {', '.join(facts)} is known")


def _parse(user_data: str) -> dict[str, Any]:
    if not user_data.startswith("#cloud-config"):
        raise Failure("the user data does not start with #cloud-config, so it is ignored")
    try:
        config = yaml.safe_load(user_data) or {}
    except yaml.YAMLError as error:
        raise Failure(f"the user data is not valid YAML: {error}") from error
    if not isinstance(config, dict):
        raise Failure("the user data is not a mapping")
    return config


def _write_files(machine: Machine, files: list[dict[str, Any]]) -> None:
    try:
        for file in files:
            permissions = file.get("permissions", 0o644)
            mode = permissions if isinstance(permissions, int) else int(permissions, 8)
            machine.disk.write(file["path"], _decode(file.get("content", ""), file.get("encoding", "")), mode)
            # cloud-init gives up on the remaining files here too.
            owner = file.get("owner", "root").partition(":")[0]
            if owner not in commands.users(machine):
                raise ValueError(f"unknown owner {owner} of {file['path']}")
    except (KeyError, ValueError, TypeError, EOFError, OSError) as error:
        machine.log("cloud-init", f"write_files failed: {error!r}")


def _decode(content: str | bytes, encoding: str) -> str | bytes:
    if encoding in BASE64:
        return base64.b64decode(content)
    if encoding in GZIP_BASE64:
        return gzip.decompress(base64.b64decode(content))
    return content


async def _run_commands(machine: Machine, shell: Shell, key: str, config: dict[str, Any]) -> None:
    """As one script with no `set -e`, which is how cloud-init does it."""
    lines = []
    for command in config.get(key) or []:
        if not isinstance(command, str | list):
            raise Failure(f"{key} holds {command!r}, which is neither a string nor a list")
        lines.append(command if isinstance(command, str) else shlex.join(map(str, command)))
    if lines:
        status = await shell.run("\n".join(lines))
        machine.log("cloud-init", f"{key} ended with status {status}")
