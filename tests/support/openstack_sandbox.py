"""Builds OpenStack resources at a sandbox's console."""

import base64
from typing import Any

from tests.support.sandbox import Sandbox


class Tenant:
    """A network with a subnet, a security group without ingress rules, and a router unless it is `isolated`."""

    def __init__(self, sandbox: Sandbox, cidr: str = "10.6.0.0/24", isolated: bool = False) -> None:
        self.sandbox = sandbox
        self.public = sandbox.openstack("network", "GET", "/networks?name=public")["networks"][0]["id"]
        self.network = self.create("network", name="nodes")["id"]
        self.subnet = self.create("subnet", network_id=self.network, ip_version=4, cidr=cidr, enable_dhcp=False)["id"]
        self.group = self.create("security_group", name="nodes")["id"]
        if not isolated:
            self.router = self.create("router", external_gateway_info={"network_id": self.public})
            path = f"/routers/{self.router['id']}/add_router_interface"
            sandbox.openstack("network", "PUT", path, {"subnet_id": self.subnet})

    def create(self, kind: str, **fields: object) -> Any:
        return self.sandbox.openstack("network", "POST", f"/{kind.replace('_', '-')}s", {kind: fields})[kind]

    def admit(self, port: int | None = None, **remote: str) -> None:
        ports = {"protocol": "tcp", "port_range_min": port, "port_range_max": port} if port else {}
        self.create("security_group_rule", security_group_id=self.group, direction="ingress", **ports, **remote)

    def floating_ip(self, port_id: str) -> Any:
        return self.create("floatingip", floating_network_id=self.public, port_id=port_id)

    def order(self, name: str, image: str = "ubuntu-24.04", **fields: object) -> dict[str, Any]:
        flavor = self.sandbox.openstack("compute", "GET", "/flavors")["flavors"][0]["id"]
        image_id = self.sandbox.openstack("image", "GET", f"/images?name={image}")["images"][0]["id"]
        return {"name": name, "flavorRef": flavor, "imageRef": image_id, "networks": [{"uuid": self.network}], **fields}

    def server(self, name: str, user_data: str = "") -> Any:
        """Its port."""
        port = self.create("port", network_id=self.network, security_groups=[self.group])
        order = self.order(
            name, networks=[{"port": port["id"]}], user_data=base64.b64encode(user_data.encode()).decode()
        )
        self.sandbox.openstack("compute", "POST", "/servers", {"server": order})
        return self.sandbox.openstack("network", "GET", f"/ports/{port['id']}")["port"]

    def balancer_body(self, port: int, members: list[Any], **listener: object) -> dict[str, Any]:
        pool = {
            "protocol": "TCP",
            "lb_algorithm": "ROUND_ROBIN",
            "healthmonitor": {"type": "TCP", "delay": 5, "timeout": 2, "max_retries": 1, "max_retries_down": 1},
            "members": [{"address": address_of(member), "protocol_port": port} for member in members],
        }
        listeners = [{"protocol": "TCP", "protocol_port": port, "default_pool": pool, **listener}]
        return {"name": "api", "vip_subnet_id": self.subnet, "listeners": listeners}

    def balancer(self, port: int, members: list[Any], **listener: object) -> Any:
        body = {"loadbalancer": self.balancer_body(port, members, **listener)}
        return self.sandbox.openstack("load-balancer", "POST", "/lbaas/loadbalancers", body)["loadbalancer"]


def address_of(port: Any) -> str:
    return str(port["fixed_ips"][0]["ip_address"])
