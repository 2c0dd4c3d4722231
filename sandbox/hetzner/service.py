"""The Hetzner cloud as the daemon and the machines see it."""

from sandbox.fabric import Host, Transport
from sandbox.hetzner import service_balancers, ssh_keys, traffic
from sandbox.hetzner.accounts import Accounts
from sandbox.hetzner.errors import ApiError
from sandbox.hetzner.gateway import BASE_PATH, Gateway
from sandbox.hetzner.model import Server
from sandbox.hetzner.project import CLOUD, Project
from sandbox.simulator import Created, Facilities, Listen


class Hetzner:
    """Both a `Simulator` and a `fabric.Cloud`."""

    name = CLOUD

    def __init__(self, facilities: Facilities) -> None:
        main, other = Project(facilities, self), Project(facilities, self)
        ssh_keys.seed(main, "demo")
        self._accounts = Accounts(main, other, facilities.faults)
        self.gateway = Gateway(facilities, self._accounts)
        self.tokens = {token.purpose: token.secret for token in self._accounts.tokens}

    async def serve(self, listen: Listen) -> dict[str, str]:
        url = await listen(self.gateway.application())
        return {"HCLOUD_TOKEN": self.tokens["read_write"], "HCLOUD_ENDPOINT": url + BASE_PATH}

    def resources(self) -> list[Created]:
        return [
            {"cloud": CLOUD, "kind": resource.kind, "id": resource.id, "name": resource.name}
            for project in self._accounts.projects
            for resource in project.created_by_users()
        ]

    def set_remaining_requests(self, remaining: int) -> None:
        for project in self._accounts.projects:
            project.budget.set_remaining(remaining)

    def close(self) -> None:
        for project in self._accounts.projects:
            project.close()

    def route(self, source: Host, address: str, port: int, transport: Transport = "tcp") -> str | None:
        project = next((project for project in self._accounts.projects if int(source.id) in project.servers), None)
        if project is None:
            return None
        if address == source.address:
            return address
        server = project.servers.get(int(source.id))
        if peer := traffic.private_peer(project, server, address):
            return traffic.listening_address(peer, port, transport)
        sender = traffic.public_source(project, server)
        if sender is None:
            return None
        for other in self._accounts.projects:
            if peer := traffic.public_peer(other, address):
                leaves = traffic.firewalls_pass(project, sender, "out", address, port, transport)
                arrives = not isinstance(peer, Server) or traffic.firewalls_pass(
                    other, peer, "in", sender.host.address, port, transport
                )
                return traffic.listening_address(peer, port, transport) if leaves and arrives else None
        return None

    def hosts(self, credential: str) -> list[Host] | None:
        token = self._accounts.authenticate(credential)
        return [server.host for server in token.project.servers] if token else None

    async def ensure_service_balancer(self, credential: str, key: str, ports: dict[int, int], hosts: list[Host]) -> str:
        try:
            return service_balancers.ensure(self._writable(credential), key, ports, hosts)
        except ApiError as error:
            # Machines know no cloud's exceptions; they log an OSError and try again.
            raise OSError(f"Hetzner answered {error.code}: {error}") from error

    async def delete_service_balancer(self, credential: str, key: str) -> None:
        service_balancers.delete(self._writable(credential), key)

    def _writable(self, credential: str) -> Project:
        token = self._accounts.authenticate(credential)
        if token is None or not token.writes:
            raise PermissionError("Hetzner does not accept this token for writing")
        return token.project
