"""SSH keys."""

from pydantic import Field

from sandbox import ssh
from sandbox.hetzner.calls import Body, Call, Collection, Name
from sandbox.hetzner.errors import Json, invalid, taken
from sandbox.hetzner.labels import Labels
from sandbox.hetzner.model import SshKey
from sandbox.hetzner.project import Project


class Create(Body):
    name: Name
    public_key: str
    labels: Labels = Field(default={})


def seed(project: Project, name: str) -> None:
    public_key = ssh.new_public_key()
    project.ssh_keys.add(
        SshKey(name=name, labels={}, public_key=public_key, fingerprint=_fingerprint(public_key), seeded=True)
    )


def show(_: Project, key: SshKey) -> Json:
    return key.common_fields() | {"public_key": key.public_key, "fingerprint": key.fingerprint}


def create(call: Call) -> Json:
    body, keys = call.body(Create), call.project.ssh_keys
    fingerprint = _fingerprint(body.public_key)
    keys.require_unused(body.name)
    if any(key.fingerprint == fingerprint for key in keys):
        raise taken("public_key")
    key = keys.add(SshKey(name=body.name, labels=body.labels, public_key=body.public_key, fingerprint=fingerprint))
    return {"ssh_key": show(call.project, key)}


def delete(call: Call) -> None:
    call.project.ssh_keys.remove(SSH_KEYS.deletable(call))


def _fingerprint(public_key: str) -> str:
    if fingerprint := ssh.fingerprint(public_key):
        return fingerprint
    raise invalid("public_key", "not an OpenSSH public key")


SSH_KEYS = Collection("ssh_key", lambda project: project.ssh_keys, show)
ROUTES = SSH_KEYS.routes(create, delete)
