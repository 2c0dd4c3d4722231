"""SSH key pairs. They belong to whoever uploaded them, and to no project."""

from pydantic import Field

from sandbox import ssh
from sandbox.stackit.accounts import Identity
from sandbox.stackit.bodies import Labelled, Relabel
from sandbox.stackit.calls import Call, Collection
from sandbox.stackit.errors import ApiError, Json, invalid
from sandbox.stackit.model import Keypair


class Create(Labelled):
    name: str = Field(default="", max_length=127, pattern=r"^[A-Za-z0-9@._-]*$")
    public_key: str


def seed(identity: Identity, name: str) -> None:
    _add(identity, name, ssh.new_public_key()).implicit = True


def _add(identity: Identity, name: str, public_key: str) -> Keypair:
    fingerprint = ssh.fingerprint(public_key)
    if fingerprint is None:
        raise invalid("publicKey", "not an OpenSSH public key")
    name = name or fingerprint.replace(":", "")
    if name in identity.keypairs.rows:
        raise ApiError(409, f"key pair {name} already exists")
    return identity.keypairs.add(Keypair(id=name, name=name, public_key=public_key, fingerprint=fingerprint))


def _show(_: Call, keypair: Keypair) -> Json:
    fields = keypair.common_fields() | {"publicKey": keypair.public_key, "fingerprint": keypair.fingerprint}
    del fields["id"]
    return fields


def _create(call: Call) -> Json:
    body = call.body(Create)
    keypair = _add(call.caller.identity, body.name, body.public_key)
    keypair.labels = body.labels
    return _show(call, keypair)


def _delete(call: Call) -> None:
    KEYPAIRS.table(call).remove(KEYPAIRS.target(call))


KEYPAIRS = Collection("/v2/keypairs", lambda call: call.caller.identity.keypairs, _show)
ROUTES = KEYPAIRS.reading() + KEYPAIRS.writing(_create, KEYPAIRS.patcher(Relabel), _delete)
