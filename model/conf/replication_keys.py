"""The keys of slurm.conf that name etcd and the metrics' port."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from rowel.model.conf.settings import Settings
from rowel.model.errors import InvalidArgument
from rowel.model.values import split_list, unique


def host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        plain = address.isascii() and address.isprintable() and not set(address) & set("@ ")
        if plain and parts.netloc == address and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InvalidArgument(f"{address!r} is not HOST:PORT")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parse_endpoints(text: str) -> tuple[str, ...]:
    endpoints = tuple(unique(each.removesuffix("/") for each in split_list(text)))
    for endpoint in endpoints:
        scheme, _, address = endpoint.partition("://")
        if scheme not in ("http", "https"):
            raise InvalidArgument(f"{endpoint!r} is not https://HOST:PORT")
        host, _ = host_and_port(address)
        if scheme == "http" and not is_loopback(host):
            raise InvalidArgument(f"{endpoint} is plain text to another host; use https")
    return endpoints


def parse_address(text: str) -> str:
    if text:
        host_and_port(text)
    return text


def check(settings: Settings) -> None:
    """The rules among the keys."""
    pairs = {
        "RowelEtcd": (settings.etcd_cert, settings.etcd_key),
        "RowelMetrics": (settings.metrics_cert, settings.metrics_key),
    }
    for name, (cert, key) in pairs.items():
        if bool(cert) != bool(key):
            raise InvalidArgument(f"{name}Cert and {name}Key go together")
    if (settings.etcd_ca or settings.etcd_cert) and not settings.etcd:
        raise InvalidArgument("etcd's certificates are given, and RowelEtcd is missing")
    if settings.metrics_cert and not settings.metrics:
        raise InvalidArgument("RowelMetricsCert is given, and RowelMetrics is missing")
    exposed = settings.metrics and not is_loopback(host_and_port(settings.metrics)[0])
    if exposed and not settings.metrics_cert:
        raise InvalidArgument(
            f"RowelMetrics={settings.metrics} is beyond loopback, which needs RowelMetricsCert"
        )
