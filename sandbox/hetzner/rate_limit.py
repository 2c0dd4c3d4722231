"""A project's budget of requests."""

import math
import time

LIMIT = 3600
REFILL_PER_SECOND = 1


class RequestBudget:
    def __init__(self) -> None:
        self.set_remaining(LIMIT)

    def set_remaining(self, remaining: float) -> None:
        self._remaining = remaining
        self._counted_at = time.monotonic()

    def spend(self) -> bool:
        remaining = self._available()
        if remaining >= 1:
            self.set_remaining(remaining - 1)
        return remaining >= 1

    def headers(self) -> dict[str, str]:
        remaining = self._available()
        full_at = time.time() + (LIMIT - remaining) / REFILL_PER_SECOND
        return {
            "RateLimit-Limit": str(LIMIT),
            "RateLimit-Remaining": str(math.floor(remaining)),
            "RateLimit-Reset": str(math.ceil(full_at)),
        }

    def _available(self) -> float:
        return min(LIMIT, self._remaining + (time.monotonic() - self._counted_at) * REFILL_PER_SECOND)
