"""The tables of supported Cluster API fields in docs/cluster-api-fields.md, from the field maps."""

import json
from collections.abc import Iterator

from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.kinds import KINDS
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.rules import (
    Fields,
    Moot,
    Nested,
    Only,
    Refused,
    Rule,
    rules_of,
)

_HEAD = """<!-- Written by `make generate` from the maps in plugins/module_utils/cluster_api/fields. -->
# Supported Cluster API fields

Paths start at `spec`, and any other field is an error. A kind's table has the spellings of all its versions. `pool.`
stands for `slipway_control_plane.` or `slipway_workers.NAME.`; [definition.md](definition.md) explains the variables,
and [cluster-api.md](cluster-api.md) the rest.
"""
# What the translation does with the targets that are no variables.
_FOLLOWED = {
    "infrastructure": "`slipway_cloud`, and that object",
    "control_plane": "`slipway_distribution`, and that object",
    "cluster": "The Cluster that it belongs to",
    "machine": "The pool's machine template",
    "bootstrap": "The pool's config template",
    "rollout_paused": "`pool.strategy: OnDelete`",
    "unhealthy_after": "`slipway_health.unhealthy_after`",
    "startup_timeout": "`slipway_health.startup_timeout`",
    "placement_groups": "The names that `placementGroupName` may have",
    "placement_group": "`slipway_hetzner.placement_groups`, for every pool",
    "rescue_secret": "Only held by a finalizer, as there is no bare metal",
    "credentials": "The credentials",
    "keys": "The credentials",
    "skip_secret": "No `slipway_addons.cloud_secret_copy`",
    "ports": "The first is the cluster's own; the others are `openstack.ports`",
    "zone": "`pool.zones`, unless `failureDomain` is set",
    "multus": "`slipway_rke2.config.cni`, with Multus first",
}


def as_code(value: object) -> str:
    """A value as one writes it in YAML."""
    return "`{}`".format(json.dumps(value).strip('"'))


def _choices(rule: Only) -> str:
    return " or ".join(map(as_code, rule.values))


def _meaning(rule: Rule) -> str:
    if isinstance(rule, Moot):
        return f"No effect. {rule.why}"
    if isinstance(rule, Refused):
        return f"An error. {rule.advice}"
    if isinstance(rule, Only):
        return f"Only {_choices(rule)}"
    first, _, rest = rule.target.rstrip("+").partition(".")
    if first == "ref":
        return _FOLLOWED[rest.partition(".")[0]]
    special = {"identity": "The credentials", "alike": f"`{rest}`; the same for all machines"}
    return special.get(first) or (f"`{rule.target.rstrip('+')}`" if first else "Turns it on")


def _keys(fields: Fields, prefix: str = "") -> Iterator[str]:
    for path, rule in fields.items():
        if isinstance(rule, Nested):
            yield from _keys(rule.fields, f"{prefix}{path}.")
        elif isinstance(rule, Only):
            yield f"`{prefix}{path}` (only {_choices(rule)})"
        else:
            yield f"`{prefix}{path}`" + (" (no effect)" if isinstance(rule, Moot) else "")


def _rows(fields: Fields) -> Iterator[str]:
    paths: dict[str, list[str]] = {}
    for path, entry in fields.items():
        meaning = " and ".join(map(_meaning, rules_of(entry)))
        keys = f". Its keys: {', '.join(_keys(entry.fields))}" if isinstance(entry, Nested) else ""
        paths.setdefault(meaning + keys, []).append(f"`{path}`")
    return (f"| {', '.join(some)} | {meaning} |\n" for meaning, some in paths.items())


def field_tables() -> str:
    return _HEAD + "".join(
        f"\n## {kind.name}\n\n`{kind.group}`: {', '.join(sorted(kind.versions))}\n\n| Field | Becomes |\n|---|---|\n"
        + "".join(_rows(kind.field_map.fields))
        for kind in KINDS.values()
        if kind.field_map
    )
