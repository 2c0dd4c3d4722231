"""The machines behind the sandbox's servers. `fleet.Fleet` is the way in."""
