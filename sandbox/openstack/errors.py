"""Refusals, and the envelope that each service puts them in."""

from http.client import responses
from typing import Any

Json = dict[str, Any]

FAULT_NAMES = {400: "badRequest", 403: "forbidden", 404: "itemNotFound", 409: "conflictingRequest", 413: "overLimit"}
MISSING = {
    "application_credential": "Could not find Application Credential: {}.",
    "floatingip": "Floating IP {} could not be found",
    "healthmonitor": "Health Monitor {} not found.",
    "image": "No image found with ID {}",
    "listener": "Listener {} not found.",
    "loadbalancer": "Load Balancer {} not found.",
    "member": "Member {} not found.",
    "pool": "Pool {} not found.",
    "security_group": "Security group {} does not exist",
    "security_group_rule": "Security group rule {} does not exist",
    "server": "Instance {} could not be found.",
    "server_group": "Instance group {} could not be found.",
}


class ApiError(Exception):
    def __init__(self, status: int, message: str, type: str = "HTTPBadRequest") -> None:
        """Only Neutron shows `type`."""
        super().__init__(message)
        self.status = status
        self.type = type

    def envelope(self, service: str) -> Json | str:
        message, title = str(self), responses.get(self.status, "Error")
        # Keystone's middleware answers for every service.
        if service == "identity" or self.status == 401:
            return {"error": {"code": self.status, "title": title, "message": message}}
        if service == "network":
            return {"NeutronError": {"type": self.type, "message": message, "detail": ""}}
        if service == "load-balancer":
            return {"faultcode": "Client" if self.status < 500 else "Server", "faultstring": message, "debuginfo": None}
        if service == "image":
            return f"<html><body><h1>{self.status} {title}</h1>{message}</body></html>"
        return {FAULT_NAMES.get(self.status, "computeFault"): {"code": self.status, "message": message}}


def not_found(kind: str, identifier: object) -> ApiError:
    title = "FloatingIP" if kind == "floatingip" else kind.title().replace("_", "")
    message = MISSING.get(kind, title + " {} could not be found.")
    return ApiError(404, message.format(identifier), f"{title}NotFound")


def unauthorized() -> ApiError:
    return ApiError(401, "The request you have made requires authentication.")
