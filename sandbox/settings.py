"""The choices made when a sandbox starts."""

from dataclasses import dataclass
from typing import Literal

Timing = Literal["fast", "slow"]
Latency = Literal["none", "typical"]


@dataclass(frozen=True)
class Settings:
    timing: Timing = "fast"
    latency: Latency = "none"
    machines: bool = True
