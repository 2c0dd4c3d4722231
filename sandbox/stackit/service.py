"""STACKIT as the daemon and the machines see it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.fabric import Host, Transport
from sandbox.security_groups import Packet
from sandbox.simulator import Created, Facilities, Listen
from sandbox.stackit import keypairs, security_groups, service_balancers, traffic
from sandbox.stackit.accounts import CONSOLE, Accounts
from sandbox.stackit.catalogue import CLOUD, PROJECT_IDS, REGION
from sandbox.stackit.errors import ApiError, Json
from sandbox.stackit.gateway import Gateway
from sandbox.stackit.project import Project

KEY_FILE = "stackit-key.json"


class Stackit:
    """Both a `Simulator` and a `fabric.Cloud`.

    A controller's credential is JSON: its key file as `key`, and its `cloud.yaml` as `config`.
    """

    name = CLOUD

    def __init__(self, facilities: Facilities) -> None:
        main, other = self._projects = [
            Project(each, facilities, self, security_groups.new_default_group()) for each in PROJECT_IDS.values()
        ]
        self._directory = facilities.directory
        self._accounts = Accounts(main, other, facilities.faults)
        keypairs.seed(self._accounts.operator, "demo")
        self._gateway = Gateway(facilities, self._accounts)
        self.tokens = {CONSOLE: self._accounts.console_token}

    async def serve(self, listen: Listen) -> dict[str, str]:
        url = await listen(self._gateway.application())
        self.tokens |= {key.purpose: key.file(f"{url}/token") for key in self._accounts.keys}
        key_file = self._directory / KEY_FILE
        key_file.write_text(self.tokens["read_write"])
        return {
            "STACKIT_SERVICE_ACCOUNT_KEY_PATH": str(key_file),
            "STACKIT_PROJECT_ID": PROJECT_IDS["main"],
            "STACKIT_REGION": REGION,
            "STACKIT_IAAS_ENDPOINT": f"{url}/iaas",
            "STACKIT_LOADBALANCER_ENDPOINT": f"{url}/loadbalancer",
            # The SDK ignores the key's own tokenEndpoint, and would dial the real one.
            "STACKIT_TOKEN_BASEURL": f"{url}/token",
        }

    def resources(self) -> list[Created]:
        found = [resource for project in self._projects for resource in project.everything()]
        found += [keypair for identity in self._accounts.identities for keypair in identity.keypairs]
        return [
            {"cloud": CLOUD, "kind": resource.kind, "id": resource.id, "name": resource.name or resource.id}
            for resource in found
            if not resource.implicit
        ]

    def set_remaining_requests(self, remaining: int) -> None:
        self._gateway.set_remaining_requests(remaining)

    def close(self) -> None:
        for project in self._projects:
            project.close()

    def route(self, source: Host, address: str, port: int, transport: Transport = "tcp") -> str | None:
        for project in self._projects:
            if server := project.servers.rows.get(source.id):
                return traffic.route(self._projects, project, server, address, Packet(port, transport))
        return None

    def hosts(self, credential: str) -> list[Host] | None:
        project = self._project_of(json.loads(credential), writing=False)
        return [server.host for server in project.servers] if project else None

    async def ensure_service_balancer(self, credential: str, key: str, ports: dict[int, int], hosts: list[Host]) -> str:
        given = json.loads(credential)
        with self._writing(given) as project:
            return service_balancers.ensure(project, given["config"]["loadBalancer"], key, ports, hosts)

    async def delete_service_balancer(self, credential: str, key: str) -> None:
        with self._writing(json.loads(credential)) as project:
            service_balancers.delete(project, key)

    def _project_of(self, credential: Json, writing: bool) -> Project | None:
        key, place = self._accounts.holder_of(credential["key"]), credential["config"]["global"]
        if key is None or place["region"] != REGION or (writing and not key.identity.writes):
            return None
        return next((project for project in key.identity.projects if project.id == place["projectId"]), None)

    @contextmanager
    def _writing(self, credential: Json) -> Iterator[Project]:
        project = self._project_of(credential, writing=True)
        if project is None:
            raise PermissionError("STACKIT does not accept this key for writing")
        try:
            yield project
        except ApiError as error:
            # Machines know no cloud's exceptions; they log an OSError and try again.
            raise OSError(f"STACKIT answered {error.status}: {error}") from error
