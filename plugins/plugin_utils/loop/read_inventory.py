"""A program: prints the fleet in the inventory that it is given, as JSON.

Ansible caches what it has read and replaces Python's import machinery, so it gets a process of its own.
"""

import sys
from contextlib import redirect_stdout

if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        from ansible.plugins.loader import init_plugin_loader

        collections, inventory, pattern = sys.argv[1:]
        init_plugin_loader([collections])

        from ansible_collections.slipway.cluster.plugins.plugin_utils.loop.definitions import fleet_in

        fleet = fleet_in(inventory, pattern)
    print(fleet.model_dump_json())
