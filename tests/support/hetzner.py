"""Steps that tests on the sandbox's Hetzner share."""

PARTS = ("hetzner_network", "hetzner_load_balancer", "hetzner_firewall", "hetzner_placement_groups")


def succeeded(result):
    assert not result.get("failed"), result
    return result


def build(cluster, servers=False):
    """The infrastructure, and if asked the first servers, whose API never answers."""
    for module in PARTS:
        succeeded(cluster.call(module))
    if servers:
        result = cluster.call("cluster_bootstrap", timeout=1)
        assert result["reason"] == "Unfinished", result
    return cluster


def listed(cluster, kind):
    return cluster.sandbox.hetzner("GET", f"/{kind}?per_page=50")[kind]


def only(cluster, kind):
    (resource,) = listed(cluster, kind)
    return resource


def act(cluster, kind, action, body):
    return cluster.sandbox.hetzner("POST", f"/{kind}/{only(cluster, kind)['id']}/actions/{action}", body)


def writes(cluster):
    return [(each["method"], each["path"]) for each in cluster.sandbox.requests() if each["method"] != "GET"]


def foreign_server(cluster, name, **more):
    body = {"name": name, "server_type": "cx23", "image": "debian-12", "location": "fsn1", **more}
    return cluster.sandbox.hetzner("POST", "/servers", body)["server"]
