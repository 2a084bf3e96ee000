import pytest

from rowel.model.errors import InvalidArgument


def test_with_etcd_every_controller_counts(load):
    config, ignored = load(
        "SlurmctldHost=a",
        "SlurmctldHost=b",
        "RowelEtcd=https://e1:2379/,http://[::1]:2379,http://localhost:1,https://e1:2379",
    )
    assert config.settings.etcd == ("https://e1:2379", "http://[::1]:2379", "http://localhost:1")
    assert (config.settings.controller_hosts, ignored) == (("a", "b"), [])


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("RowelEtcd=e1:2379", "is not https://HOST:PORT"),
        ("RowelEtcd=https://e1", "is not HOST:PORT"),
        ("RowelEtcd=https://e1:70000", "is not HOST:PORT"),
        ("RowelEtcd=https://e1:2379/v3", "is not HOST:PORT"),
        ("RowelEtcd=https://me@e1:2379", "is not HOST:PORT"),
        ("RowelEtcd=http://e1:2379", "plain text to another host"),
        ("RowelEtcd=http://127.0.0.1.example:2379", "plain text to another host"),
        ("RowelEtcd=https://e1:2379 RowelEtcdCert=/cert", "go together"),
        ("RowelEtcdCA=/ca", "RowelEtcd is missing"),
        ("RowelEtcdLease=1", "RowelEtcdLease"),
        ("RowelMetrics=9817", "is not HOST:PORT"),
        ("RowelMetrics=0.0.0.0:9817", "needs RowelMetricsCert"),
        ("RowelMetricsCert=/cert RowelMetricsKey=/key", "RowelMetrics is missing"),
    ],
)
def test_what_is_malformed_or_unsafe_is_refused(load, line, complaint):
    with pytest.raises(InvalidArgument, match=complaint):
        load(line)
