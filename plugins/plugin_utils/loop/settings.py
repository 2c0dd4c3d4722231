"""The event source's options."""

from ...module_utils.model.options.base import Number, Port, Section, Trimmed, option


class Settings(Section):
    inventory: Trimmed = option(..., "The inventory's folder: the one that the runs use.", min_length=1)
    hosts: Trimmed = option("clusters", "The pattern of the hosts that are clusters.", min_length=1)
    resync: Number = option(600, "Seconds from a cluster's last run to its next, plus up to a fifth.", ge=1)
    max_rollouts: Number = option(1, "How many clusters may replace outdated machines at a time.", ge=1)
    max_runs: Number = option(10, "How many runs may be in flight.", ge=1)
    run_deadline: Number = option(300, "Seconds after which a run that has left no receipt counts as failed.", ge=1)
    settle: float = option(0.3, "Seconds that the inventory's files must stay unchanged before they are read.", ge=0)
    metrics_port: Port | None = option(None, "The port of `/metrics` and `/healthz`. Without one, nothing listens.")
    metrics_address: Trimmed = option("127.0.0.1", "The address that this port is opened on.", min_length=1)
