"""The controller's answers to "what would happen if"."""

from rowel.model.record import Record


class Estimate(Record, frozen=True):
    """When and where a job would start."""

    job_id: int
    start: int
    partition: str
    nodes: tuple[str, ...]
    cpus: int
    hint: str = ""
