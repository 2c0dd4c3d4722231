"""What servers are made with: flavors, zones, key pairs, server groups and limits."""

import base64
import hashlib
from functools import partial
from typing import Literal

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import Field

from sandbox.faults import LimitedResource
from sandbox.openstack.calls import Body, Call, Reply, Route
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.region import ZONES, Project

FLAVORS = {"small": (1, 1024, 10), "medium": (2, 4096, 20), "large": (4, 8192, 40)}
Policy = Literal["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"]


class Keypair(Body):
    name: str = Field(min_length=1, max_length=255)
    public_key: str
    type: Literal["ssh"] = "ssh"


class OldGroup(Body):
    name: str = Field(min_length=1, max_length=255)
    policies: tuple[Policy]


class Group(Body):
    name: str = Field(min_length=1, max_length=255)
    policy: Policy
    rules: dict[Literal["max_server_per_host"], int] = Field(default={})


def seed(operator: Project, demo: Project) -> None:
    for name, (vcpus, ram, disk) in FLAVORS.items():
        operator.add("flavor", {"name": name, "vcpus": vcpus, "ram": ram, "disk": disk, "_public": True})
    key = Ed25519PrivateKey.generate().public_key()
    text = key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
    _add_keypair(demo, Keypair(name="demo", public_key=text))["_seeded"] = True


def usage(flavors: list[Json]) -> dict[LimitedResource, int]:
    cores, ram = (sum(flavor[key] for flavor in flavors) for key in ("vcpus", "ram"))
    return {"instances": len(flavors), "cores": cores, "ram": ram}


def _flavor(call: Call, detailed: bool, flavor: Json) -> Json:
    shown = {"id": flavor["id"], "name": flavor["name"], "links": call.links(f"/compute/v2.1/flavors/{flavor['id']}")}
    if detailed:
        shown |= {key: flavor[key] for key in ("vcpus", "ram", "disk")}
        shown |= {"swap": 0 if call.microversion >= 75 else "", "rxtx_factor": 1.0, "OS-FLV-EXT-DATA:ephemeral": 0}
        shown |= {"OS-FLV-DISABLED:disabled": False, "os-flavor-access:is_public": True}
        shown |= {"extra_specs": {}} if call.microversion >= 61 else {}
    return shown | ({"description": None} if call.microversion >= 55 else {})


def _list_flavors(detailed: bool, call: Call) -> Reply:
    return Reply(200, call.page("flavors", call.project.rows("flavor"), partial(_flavor, call, detailed)))


def _zones(_: Call) -> Reply:
    zones = [{"zoneName": zone, "zoneState": {"available": True}, "hosts": None} for zone in ZONES]
    return Reply(200, {"availabilityZoneInfo": zones})


def _limits(call: Call) -> Reply:
    quota, used = call.project.region.quota, usage([server["_flavor"] for server in call.project.rows("server")])
    absolute = {
        "maxTotalInstances": quota("instances"),
        "maxTotalCores": quota("cores"),
        "maxTotalRAMSize": quota("ram"),
        "maxServerMeta": 128,
        "maxTotalKeypairs": 100,
        "maxServerGroups": quota("server_groups"),
        "maxServerGroupMembers": quota("server_group_members"),
        "totalInstancesUsed": used["instances"],
        "totalCoresUsed": used["cores"],
        "totalRAMUsed": used["ram"],
        "totalServerGroupsUsed": len(call.project.rows("server_group")),
    }
    return Reply(200, {"limits": {"rate": [], "absolute": absolute}})


def _add_keypair(project: Project, body: Keypair) -> Json:
    if project.rows("keypair", name=body.name):
        raise ApiError(409, f"Key pair '{body.name}' already exists.")
    try:
        serialization.load_ssh_public_key(body.public_key.encode())
    except (ValueError, UnsupportedAlgorithm) as error:
        raise ApiError(400, "Keypair data is invalid: failed to generate fingerprint") from error
    digest = hashlib.md5(base64.b64decode(body.public_key.split()[1]), usedforsecurity=False).digest()
    return project.add("keypair", {**body.fields(), "fingerprint": digest.hex(":")})


def _keypair(call: Call) -> Json:
    for keypair in call.project.rows("keypair", name=call.path["name"]):
        return keypair
    raise ApiError(404, f"Keypair {call.path['name']} not found for user {call.token.user.id}")


def _show_keypair(keypair: Json, **more: str) -> Json:
    return {"keypair": {key: keypair[key] for key in ("name", "public_key", "fingerprint", "type")} | more}


def _create_keypair(call: Call) -> Reply:
    keypair = _add_keypair(call.project, call.body("keypair", Keypair))
    return Reply(201 if call.microversion >= 2 else 200, _show_keypair(keypair, user_id=call.token.user.id))


def _delete_keypair(call: Call) -> Reply:
    call.project.region.remove("keypair", _keypair(call))
    return Reply(204 if call.microversion >= 2 else 202)


def _group(call: Call, group: Json) -> Json:
    members = [server["id"] for server in call.project.rows("server", _group=group["id"])]
    shown = {key: group[key] for key in ("id", "name", "project_id")} | {
        "members": members,
        "user_id": call.token.user.id,
    }
    if call.microversion >= 64:
        return {**shown, "policy": group["policy"], "rules": group["rules"]}
    return {**shown, "policies": [group["policy"]], "metadata": {}}


def _create_group(call: Call) -> Reply:
    if call.microversion >= 64:
        body = call.body("server_group", Group)
    else:
        old = call.body("server_group", OldGroup)
        body = Group(name=old.name, policy=old.policies[0])
    if body.policy.startswith("soft") and call.microversion < 15:
        raise ApiError(400, f"Invalid input for field/attribute 0. Value: {body.policy}.")
    if call.project.region.exceeds("server_groups", len(call.project.rows("server_group")) + 1):
        raise ApiError(403, "Quota exceeded, too many server groups.")
    return Reply(200, {"server_group": _group(call, call.project.add("server_group", body.fields()))})


def _list_groups(call: Call) -> Reply:
    return Reply(200, call.page("server_groups", call.project.rows("server_group"), partial(_group, call)))


def _delete_group(call: Call) -> Reply:
    call.project.region.remove("server_group", call.target("server_group"))
    return Reply(204)


ROUTES: list[Route] = [
    ("GET", "/flavors", partial(_list_flavors, False)),
    ("GET", "/flavors/detail", partial(_list_flavors, True)),
    ("GET", "/flavors/{id}", lambda call: Reply(200, {"flavor": _flavor(call, True, call.target("flavor"))})),
    ("GET", "/os-availability-zone", _zones),
    ("GET", "/limits", _limits),
    ("GET", "/os-keypairs", lambda call: Reply(200, {"keypairs": [*map(_show_keypair, call.project.rows("keypair"))]})),
    ("POST", "/os-keypairs", _create_keypair),
    ("GET", "/os-keypairs/{name}", lambda call: Reply(200, _show_keypair(_keypair(call), user_id=call.token.user.id))),
    ("DELETE", "/os-keypairs/{name}", _delete_keypair),
    ("GET", "/os-server-groups", _list_groups),
    ("POST", "/os-server-groups", _create_group),
    (
        "GET",
        "/os-server-groups/{id}",
        lambda call: Reply(200, {"server_group": _group(call, call.target("server_group"))}),
    ),
    ("DELETE", "/os-server-groups/{id}", _delete_group),
]
