"""STACKIT's error replies. Each of its services has its own shape."""

from typing import Any, Literal

Json = dict[str, Any]
Service = Literal["token", "iaas", "loadbalancer"]

GRPC_CODES = {400: 3, 403: 7, 404: 5, 409: 6, 429: 8, 503: 14, 504: 4}
GRPC_INTERNAL = 13


class ApiError(Exception):
    def __init__(self, status: int, message: str, code: str = "server_error") -> None:
        """Only the token service names a `code`."""
        super().__init__(message)
        self.status = status
        self.code = code

    def reply(self, service: Service) -> Json | str:
        if service == "token":
            return {"error": self.code, "error_description": str(self)}
        if service == "iaas":
            return {"code": self.status, "msg": str(self)}
        if self.status == 401:
            return str(self)
        return {"code": GRPC_CODES.get(self.status, GRPC_INTERNAL), "message": str(self), "details": []}


def invalid(field: str, problem: str) -> ApiError:
    return ApiError(400, f"request invalid: {field}: {problem}")
