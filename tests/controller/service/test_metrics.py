import socket
import ssl
from http.client import HTTPSConnection

from prometheus_client.parser import text_string_to_metric_families

from rowel.model.job_spec import JobSpec

from support.controller import Controller
from support.etcd import free_ports, self_signed


def test_the_queue_the_times_and_the_lead_are_served(tmp_path, monkeypatch):
    (port,), (cert, key) = free_ports(1), self_signed(tmp_path, ["127.0.0.1"])
    controller = Controller(tmp_path, monkeypatch)
    lines = f"RowelMetrics=127.0.0.1:{port}\nRowelMetricsCert={cert}\nRowelMetricsKey={key}\n"
    controller.conf.write_text(controller.conf.read_text() + lines)
    connection = HTTPSConnection("127.0.0.1", port, context=ssl.create_default_context(cafile=cert))
    with controller, socket.create_connection(("127.0.0.1", port)):  # a caller that says nothing
        for _ in range(3):
            controller.client.submit(JobSpec(name="job", batch=True, work_dir="/"), b"#!/bin/sh\n")
        connection.request("GET", "/metrics")
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    samples = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert samples["rowel_jobs", "batch", "pending"] == 3
    assert samples["rowel_jobs", "batch", "running"] == 0
    assert samples["rowel_leader",] == samples["rowel_terms_total",] == 1
    assert samples["rowel_commit_seconds_count",] == 3
    assert samples["rowel_pass_seconds_count",] > 0
