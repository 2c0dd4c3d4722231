"""Sets up a second environment, in .dev/newest: Python 3.13 with the newest ansible-core."""

import re
import subprocess

from sandbox.binaries import provide

from . import ROOT

PREFIX = ROOT / ".dev/newest"
_FOR_TESTS = ("aiohttp", "hypothesis", "jsonschema", "py-rattler", "pytest", "pytest-xdist")

if __name__ == "__main__":
    provide(["python 3.13.*", "pip"], PREFIX, [])
    # All else stays as it is locked, so that a failure points at Python or Ansible.
    pins = PREFIX / "constraints.txt"
    pins.write_text(re.sub(r"(?m)^(ansible-core|resolvelib)==.*\n", "", (ROOT / "requirements-dev.txt").read_text()))
    python = PREFIX / "bin/python"
    wanted = ["--constraint", str(pins), "--requirement", "requirements.txt", "ansible-core", *_FOR_TESTS]
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--upgrade", *wanted], cwd=ROOT, check=True)
    subprocess.run([python, "-m", "sandbox.binaries"], cwd=ROOT, check=True)
    subprocess.run([python, "-m", "ansible", "playbook", "--version"], cwd=ROOT, stdin=subprocess.DEVNULL, check=True)
