"""Runs the `ansible-test sanity` checks that need no network, on a copy: it refuses a linked collection."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools import ROOT

OFFLINE_CHECKS = (
    *("action-plugin-docs", "compile", "empty-init", "ignores", "line-endings", "no-assert", "no-get-exception"),
    *("no-illegal-filenames", "no-smart-quotes", "replace-urlopen", "shebang", "symlinks", "use-argspec-type-path"),
    "use-compat-six",
)
SHIPPED = ("docs", "extensions", "meta", "playbooks", "plugins", "roles")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "ansible_collections/slipway/cluster")
        for folder in SHIPPED:
            shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "galaxy.yml", copy)
        version = "{}.{}".format(*sys.version_info)
        checks = [f"--test={name}" for name in OFFLINE_CHECKS]
        sys.exit(subprocess.call(["ansible-test", "sanity", "--local", f"--python={version}", *checks], cwd=copy))
