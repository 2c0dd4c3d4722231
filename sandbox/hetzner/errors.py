"""Hetzner's error replies."""

from typing import Any

Json = dict[str, Any]

# Every other code comes with 422.
STATUSES = {
    "json_error": 400,
    "unauthorized": 401,
    "token_readonly": 401,
    "resource_limit_exceeded": 403,
    "not_found": 404,
    "firewall_resource_not_found": 404,
    "conflict": 409,
    "uniqueness_error": 409,
    "deprecated_api_endpoint": 410,
    "resource_unavailable": 412,
    "source_port_already_used": 412,
    "locked": 423,
    "protected": 423,
    "rate_limit_exceeded": 429,
    "server_error": 500,
    "timeout": 504,
}


class ApiError(Exception):
    def __init__(self, code: str, message: str, details: Json | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status or STATUSES.get(code, 422)
        self.reply: Json = {"error": {"code": code, "message": message, "details": details}}


def invalid(field: str, problem: str) -> ApiError:
    details = {"fields": [{"name": field, "messages": [problem]}]}
    return ApiError("invalid_input", f"invalid input in field '{field}': {problem}", details)


def taken(field: str) -> ApiError:
    return ApiError("uniqueness_error", f"{field} is already used", {"fields": [{"name": field}]})


def over_limit(limit: str) -> ApiError:
    return ApiError("resource_limit_exceeded", f"{limit} is reached", {"limits": [{"name": limit}]})
