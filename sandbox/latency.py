"""How long requests and actions take, in seconds. The typical figures are assumed, not measured."""

from dataclasses import dataclass

from sandbox.settings import Latency


@dataclass(frozen=True)
class Profile:
    request: float
    action: float
    slow_actions: dict[str, float]
    boot: float = 0
    """From power-on until the distribution is installed and starts."""

    def duration(self, command: str) -> float:
        return self.slow_actions.get(command, self.action)


PROFILES: dict[Latency, Profile] = {
    "none": Profile(request=0, action=0.1, slow_actions={}),
    "typical": Profile(
        request=0.1,
        action=1,
        slow_actions={"create_server": 8, "start_server": 4, "delete_server": 5, "create_load_balancer": 3},
        boot=30,
    ),
}
