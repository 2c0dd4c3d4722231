"""Real ansible-runner runs, prepared from examples/awx as AWX would prepare them."""

import json
import shlex
import shutil
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import yaml
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tests.support.cluster import BIN, ROOT, RUN_TIMEOUT

EXAMPLE = ROOT / "examples/awx"
_FROM_CREDENTIALS = (
    *("HCLOUD_TOKEN", "OS_CLOUD", "OS_CLIENT_CONFIG_FILE"),
    *("STACKIT_SERVICE_ACCOUNT_KEY_PATH", "STACKIT_PROJECT_ID", "STACKIT_REGION"),
)


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_constructor("!unsafe", _Loader.construct_scalar)


def configured(kind):
    files = (EXAMPLE / "credential_types.yml", EXAMPLE / "job_templates.yml")
    variables = {key: value for file in files for key, value in yaml.load(file.read_text(), _Loader).items()}
    return {each["name"]: each for each in variables[f"controller_{kind}"]}


def injected(credential_type, inputs, file):
    """The environment that a credential gives a job. AWX leaves an empty field undefined."""
    declared = configured("credential_types")[credential_type]
    assert set(declared["inputs"]["required"]) <= inputs.keys() <= {each["id"] for each in declared["inputs"]["fields"]}
    known = {key: value for key, value in inputs.items() if value} | {"tower": SimpleNamespace(filename=str(file))}

    def rendered(template):
        return ImmutableSandboxedEnvironment().from_string(template).render(known)

    file.write_text(rendered(declared["injectors"].get("file", {}).get("template", "")))
    return {name: rendered(template) for name, template in declared["injectors"]["env"].items()}


def accepted_variables(template, given):
    questions = template["survey_spec"]["spec"] if template["survey_enabled"] else []
    answers = {each["variable"]: each["default"] for each in questions if "default" in each}
    answers |= {each["variable"]: given[each["variable"]] for each in questions if each["variable"] in given}
    assert {each["variable"] for each in questions if each["required"]} <= answers.keys()
    return template["extra_vars"] | answers | (given if template.get("ask_variables_on_launch") else {})


@dataclass
class Job:
    id: int
    launch: dict
    folder: Path
    process: subprocess.Popen

    @property
    def status(self):
        return {None: "running", 0: "successful"}.get(self.process.poll(), "failed")

    @property
    def events(self):
        events = [json.loads(file.read_text()) for file in self.folder.glob("artifacts/*/job_events/*.json")]
        return sorted(events, key=lambda event: event["counter"])

    @property
    def output(self):
        return "\n".join(event["stdout"] for event in self.events)

    @property
    def hosts(self):
        return {host for event in self.events if (host := event.get("event_data", {}).get("host"))}

    @property
    def stats(self):
        return next((event["event_data"] for event in self.events if event["event"] == "playbook_on_stats"), {})

    @property
    def artifacts(self):
        return self.stats.get("artifact_data", {})


class Jobs:
    def __init__(self, folder, env, credentials):
        self.templates = configured("templates")
        self.credentials = credentials
        self.launched = []
        self._folder = folder
        self._project = shutil.copytree(EXAMPLE / "project", folder / "project", ignore=lambda *_: ["clusters.yml"])
        self.inventory = self._project / configured("inventory_sources")["Slipway"]["source_path"]
        unwanted = (*_FROM_CREDENTIALS, "SLIPWAY_STATE_", "XDG_", "ANSIBLE_HOME")
        self._env = {key: value for key, value in env.items() if not key.startswith(unwanted)}
        self._launching = threading.Lock()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for job in self.launched:
            job.process.terminate()
            job.process.wait()

    def run(self, name, ends="successful", verbosity=0, **answers):
        job = self.launch(name, {"extra_vars": answers}, verbosity)
        job.process.wait(RUN_TIMEOUT)
        print(job.output[-20000:])
        assert job.status == ends
        return job

    def launch(self, name, request, verbosity=0):
        template = self.templates[name]
        variables = accepted_variables(template, request["extra_vars"])
        with self._launching:
            number = len(self.launched) + 1
            folder = self._folder / f"job-{number}"
            env = self._prepare(folder, variables)
            flags = ["--check"] * (template.get("job_type") == "check") + ["--diff"] * template.get("diff_mode", False)
            flags += ["-v"] * verbosity
            if template.get("ask_limit_on_launch") and request.get("limit"):
                flags += ["--limit", request["limit"]]
            (folder / "env/cmdline").write_text(shlex.join(flags))
            command = [BIN / "ansible-runner", "run", folder, "--quiet", "--playbook", template["playbook"]]
            process = subprocess.Popen(command, env=env, cwd=folder, stdin=subprocess.DEVNULL)
            self.launched.append(job := Job(number, request, folder, process))
        return job

    def _prepare(self, folder, variables):
        for part in ("env", "home", "inventory"):
            (folder / part).mkdir(parents=True)
        shutil.copytree(self._project, folder / "project")
        env = self._env | {"HOME": str(folder / "home"), "AWX_PRIVATE_DATA_DIR": str(folder)}
        export = [BIN / "ansible-inventory", "--inventory", self.inventory, "--list", "--export"]
        listing = subprocess.run(export, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
        script = folder / "inventory/hosts"
        script.write_text(f"#!/bin/sh\ncat <<'END'\n{listing.stdout}\nEND\n")
        script.chmod(0o700)
        # AWX keeps Ansible from templating what was given at launch.
        lines = [f"{key}: {'!unsafe ' * isinstance(value, str)}{json.dumps(value)}" for key, value in variables.items()]
        (folder / "env/extravars").write_text("\n".join(lines))
        for number, (credential_type, inputs) in enumerate(self.credentials.items()):
            env |= injected(credential_type, inputs, folder / f"env/credential-{number}")
        return env
