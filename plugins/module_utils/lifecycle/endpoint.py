"""The endpoint is in every certificate, so it is chosen once."""

from ..model.changes import KNOWN_AFTER_APPLY, Plan
from ..model.definition import Endpoint
from ..model.errors import InvalidDefinition, Refusal
from ..model.run import Run

CONDITION = "ControlPlaneEndpointSet"


def establish(run: Run, wanted: Endpoint, balancer: Plan) -> None:
    """Carry out the load balancer's plan, whose fact `address` is None if there is to be no load balancer."""
    record, address = run.record, balancer.facts["address"]
    if wanted.host is None and address is None:
        raise InvalidDefinition("slipway_endpoint.host: is required, as no load balancer gives a public address")
    # A name, or an address of the user's in front of ours, can be pointed at a new load balancer.
    movable = record.endpoint_is_in_front or (wanted.host and not wanted.address)
    lost = record.endpoint and address and record.endpoint[0] != address and not movable
    if record.endpoint and lost and record.machines and not record.awaits_restore:
        raise Refusal(
            "EndpointLost",
            f"the load balancer at {record.endpoint[0]} is gone, and a new one would have an address that no "
            "certificate or node knows. The machines are left running: run the restore playbook, which rebuilds the "
            "cluster on a new endpoint. Without a backup, copy your data off them and destroy the cluster. A DNS name "
            "in slipway_endpoint.host survives this",
            CONDITION,
        )
    run.carry_out(balancer)
    if wanted.host and address == KNOWN_AFTER_APPLY:
        advice = f"point {wanted.host} at the new load balancer, {balancer.facts['address']}"
        run.say(advice)
        run.warn(advice)
    host = wanted.host or balancer.facts["address"]
    balancer.facts["endpoint"] = f"https://{host}:{wanted.port}"
    if record.awaits_restore and record.endpoint != (host, wanted.port):
        record.give_up_control_plane("the endpoint has changed")
    if not run.read_only and record.endpoint != (host, wanted.port):
        record.endpoint, record.endpoint_is_in_front = (host, wanted.port), host != balancer.facts["address"]
    run.set_condition(CONDITION, True)
