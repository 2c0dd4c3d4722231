"""Services of type LoadBalancer, whose cloud load balancers carry the Service's UID and not the cluster's."""

from ..model.record import Record
from .api import KubernetesApi


def note_services(api: KubernetesApi, record: Record) -> bool:
    """Whether there are new ones. Old ones stay on record, as the controller may have failed to clean up."""
    uids = {each["metadata"]["uid"] for each in api.items("/api/v1/services") if each["spec"]["type"] == "LoadBalancer"}
    new = uids.difference(record.service_uids)
    record.service_uids += sorted(new)
    return bool(new)
