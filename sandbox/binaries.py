"""The real programs that the sandbox's machines run. `python -m sandbox.binaries` installs them."""

import asyncio
import os
import sys
from pathlib import Path

PACKAGES = ("etcd ==3.4.16", "kubernetes-server ==1.34.3", "kubernetes-client ==1.34.3", "talosctl ==1.12.6")
COMMANDS_FOR_USERS = ("kubectl", "talosctl")
PREFIX = Path(sys.prefix) / "sandbox"
RECEIPT = PREFIX / "installed"


def path(program: str) -> Path:
    found = PREFIX / "bin" / program
    if not found.exists():
        raise FileNotFoundError(f"{program} is not installed: run `python -m sandbox.binaries`")
    return found


async def install() -> None:
    import rattler  # Slow to import, and needed only once.

    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, PREFIX, show_progress=sys.stderr.isatty())


def main() -> None:
    wanted = "\n".join(PACKAGES)
    if not RECEIPT.exists() or RECEIPT.read_text() != wanted:
        print(f"Installing {', '.join(PACKAGES)} from conda-forge", flush=True)
        asyncio.run(install())
        RECEIPT.write_text(wanted)
    for command in COMMANDS_FOR_USERS:
        link = Path(sys.prefix) / "bin" / command
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(path(command), link.parent))


if __name__ == "__main__":
    main()
