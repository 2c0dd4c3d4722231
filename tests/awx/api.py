"""A stand-in for the four calls of AWX's API that ansible-rulebook makes."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "controller-token"
_LAUNCH = "/api/v2/job_templates/7/launch/"
_PROMPTS = [f"ask_{what}_on_launch" for what in ("variables", "limit", "inventory", "labels")]


class Api(ThreadingHTTPServer):
    """It offers one job template."""

    def __init__(self, jobs, template):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._jobs, self._template = jobs, template
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()

    def templates(self, name):
        template = {
            "id": 7,
            "type": "job_template",
            "name": self._template,
            "related": {"launch": _LAUNCH},
            "summary_fields": {"organization": {"name": "Default"}},
            **{prompt: self._jobs.templates[self._template].get(prompt, False) for prompt in _PROMPTS},
        }
        return [template] if name == self._template else []

    def launch(self, request):
        job = self._jobs.launch(self._template, request)
        return 201, {"id": job.id, "url": f"/api/v2/jobs/{job.id}/"}

    def summaries(self, ids):
        created = datetime.now(UTC).isoformat()
        ended = {job.id: job.artifacts for job in self._jobs.launched if job.status != "running"}
        return [
            {"id": job.id, "status": job.status, "created": created, "artifacts": ended.get(job.id, {})}
            for job in self._jobs.launched
            if str(job.id) in ids
        ]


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
                return self.server.launch(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        return 404, {"detail": "no such path"}

    def log_message(self, *_):
        pass
