"""A stand-in for the four calls of AWX's API that ansible-rulebook makes. Its jobs are real ansible-runner runs."""

import json
import subprocess
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.support.cluster import BIN, ROOT

TOKEN = "controller-token"
_LAUNCH = "/api/v2/job_templates/7/launch/"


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
        return [json.loads(file.read_text()) for file in self.folder.glob("artifacts/*/job_events/*.json")]

    @property
    def hosts(self):
        return {host for event in self.events if (host := event.get("event_data", {}).get("host"))}


class Awx(ThreadingHTTPServer):
    """It has one job template, which takes variables on launch and drops the limit."""

    def __init__(self, template, inventory, env):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.template, self.inventory, self.env = template, inventory, env
        self.jobs = []
        self._launching = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()
        for job in self.jobs:
            job.process.terminate()
            job.process.wait()

    def templates(self, name):
        template = {
            "id": 7,
            "type": "job_template",
            "name": self.template,
            "related": {"launch": _LAUNCH},
            "summary_fields": {"organization": {"name": "Default"}},
            **{f"ask_{what}_on_launch": what == "variables" for what in ("variables", "limit", "inventory", "labels")},
        }
        return [template] if name == self.template else []

    def launch(self, body):
        with self._launching:
            number = len(self.jobs) + 1
            folder = self.inventory.parent / f"job-{number}"
            for part in ("env", "home", "project"):
                (folder / part).mkdir(parents=True)
            (folder / "env/extravars").write_text(json.dumps(body["extra_vars"]))
            command = [BIN / "ansible-runner", "run", folder, "--quiet", "--inventory", self.inventory]
            process = subprocess.Popen(
                [*command, "--playbook", ROOT / "playbooks/reconcile.yml"],
                env=self.env | {"HOME": str(folder / "home"), "AWX_PRIVATE_DATA_DIR": str(folder)},
                stdin=subprocess.DEVNULL,
            )
            self.jobs.append(Job(number, body, folder, process))
        return {"id": number, "url": f"/api/v2/jobs/{number}/", "ignored_fields": {"limit": body.get("limit")}}

    def summaries(self, ids):
        created = datetime.now(UTC).isoformat()
        listed = [job for job in self.jobs if str(job.id) in ids]
        return [{"id": job.id, "status": job.status, "created": created, "artifacts": {}} for job in listed]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, reply = self._answer()
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def _answer(self):
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"detail": "not signed in"}
        url = urlsplit(self.path)
        query = {key: value for key, (value,) in parse_qs(url.query).items()}
        match self.command, url.path:
            case "GET", "/api/v2/config/":
                return 200, {"version": "24.6.1"}
            case "GET", "/api/v2/unified_job_templates/":
                return 200, {"next": None, "results": self.server.templates(query["name"])}
            case "GET", "/api/v2/jobs/":
                return 200, {"next": None, "results": self.server.summaries(query["id__in"].split(","))}
            case "POST", path if path == _LAUNCH:
                return 201, self.server.launch(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        return 404, {"detail": "no such path"}

    def log_message(self, *_):
        pass
