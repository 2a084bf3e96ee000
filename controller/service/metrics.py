"""Metrics for Prometheus."""

import ssl
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rowel.controller.service.role import Role
from rowel.model.conf.replication_keys import host_and_port
from rowel.model.conf.settings import Settings
from rowel.model.errors import FailedPrecondition

_ALWAYS = ("pending", "running")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


@contextmanager
def exposed(role: Role, settings: Settings) -> Iterator[None]:
    registry = prometheus.CollectorRegistry()
    registry.register(_Standing(role))
    prometheus.ProcessCollector(registry=registry)
    terms = prometheus.Counter(
        "rowel_terms", "Times that it has taken the lead.", registry=registry
    )
    commits, passes = (
        prometheus.Histogram(name, meaning, buckets=_SECONDS, registry=registry)
        for name, meaning in (
            ("rowel_commit_seconds", "Time to make a batch of changes durable."),
            ("rowel_pass_seconds", "Time that a scheduling pass takes to decide."),
        )
    )

    def follow_the_lead() -> None:
        if role.leading:
            terms.inc()
            role.context().writer.on_commit = commits.observe
            role.context().scheduling.on_pass = passes.observe

    role.listeners.append(follow_the_lead)
    follow_the_lead()
    host, port = host_and_port(settings.metrics)
    cert, key = settings.metrics_cert or None, settings.metrics_key or None
    try:
        server, _ = prometheus.start_http_server(port, host, registry, cert, key)
    except OSError as error:
        raise FailedPrecondition(f"RowelMetrics={settings.metrics}: {error}") from None
    if isinstance(server.socket, ssl.SSLSocket):
        # Or one caller that never shakes hands would hold up all others, and the shutdown.
        server.socket.do_handshake_on_connect = False  # type: ignore[attr-defined]
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


class _Standing(Collector):
    """Runs in the server's thread, and so copies each table before it counts."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def collect(self) -> Iterator[Metric]:
        state, leading = self._role.state, self._role.leading
        yield GaugeMetricFamily("rowel_leader", "1 if this controller leads.", leading)
        yield GaugeMetricFamily("rowel_log_position", "The last entry applied.", state.position)
        if not leading:  # a sum over the controllers then counts each job once
            return
        counts = Counter({(name, each): 0 for name in list(state.partitions) for each in _ALWAYS})
        for job in list(state.jobs.values()):
            counts[job.partitions[0], job.state.lower()] += job.size
        jobs = GaugeMetricFamily("rowel_jobs", "Jobs and tasks.", labels=("partition", "state"))
        for labels, count in sorted(counts.items()):
            jobs.add_metric(labels, count)
        yield jobs
        yield GaugeMetricFamily("rowel_reservations", "Reservations.", len(state.reservations))
