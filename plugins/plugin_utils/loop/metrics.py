"""Prometheus metrics, and the health endpoint."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from ...module_utils.model.record import Record

_BUCKETS = (1, 2, 5, 10, 20, 45, 60, 120, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, description: str, *labels: str) -> Gauge:
            return Gauge(f"slipway_{name}", description, labels, registry=registry)

        self._runs = Counter("slipway_runs", "Runs that have ended.", ["cluster"], registry=registry)
        self._errors = Counter("slipway_run_errors", "Runs that failed.", ["cluster", "reason"], registry=registry)
        self._duration = Histogram(
            "slipway_run_duration_seconds", "From event to receipt.", ["cluster"], buckets=_BUCKETS, registry=registry
        )
        self.queue_depth = gauge("queue_depth", "Clusters with a run that is due and has not started.")
        self.in_flight = gauge("runs_in_flight", "Runs that have started and not ended.")
        self.problems = gauge("inventory_problems", "Inventory files and hosts that cannot be used.")
        self.rollouts = gauge("rollouts", "Clusters by the state of their rollout.", "state")
        self._ready = gauge("machines_ready", "Ready machines, at the last run.", "cluster", "pool")
        self._desired = gauge("machines_desired", "Machines in the definition, at the last run.", "cluster", "pool")
        self._expiry = gauge("certificate_expiry_timestamp_seconds", "When it expires.", "cluster", "certificate")

    def note_run(self, cluster: str, seconds: float, failure: str | None) -> None:
        self._runs.labels(cluster).inc()
        self._duration.labels(cluster).observe(seconds)
        if failure:
            self._errors.labels(cluster, failure).inc()

    def note_state(self, record: Record, expiries: Mapping[str, float]) -> None:
        for gauge in (self._ready, self._desired, self._expiry):
            gauge.remove_by_labels({"cluster": record.name})
        for pool, counts in record.status.replicas.items():
            self._ready.labels(record.name, pool).set(counts["ready"])
            self._desired.labels(record.name, pool).set(counts["desired"])
        for certificate, expiry in expiries.items():
            self._expiry.labels(record.name, certificate).set(expiry)

    def forget(self, cluster: str) -> None:
        for metric in (self._runs, self._errors, self._duration, self._ready, self._desired, self._expiry):
            metric.remove_by_labels({"cluster": cluster})


class _Quiet(WSGIRequestHandler):
    timeout = 10

    def handle(self) -> None:
        with suppress(TimeoutError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Scrapes are not worth a line each."""


def serve(metrics: Metrics, address: str, port: int, is_alive: Callable[[], bool]) -> WSGIServer:
    exposition = make_wsgi_app(metrics.registry)

    def application(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if request["PATH_INFO"] == "/metrics":
            return list(exposition(request, respond))
        health = "200 OK" if is_alive() else "503 Service Unavailable"
        status = health if request["PATH_INFO"] == "/healthz" else "404 Not Found"
        respond(status, [("Content-Type", "text/plain")])
        return [f"{status}\n".encode()]

    server = make_server(address, port, application, ThreadingWSGIServer, _Quiet)
    threading.Thread(target=server.serve_forever, name="slipway-metrics", daemon=True).start()
    return server
