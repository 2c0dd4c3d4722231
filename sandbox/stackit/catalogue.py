"""What STACKIT offers. The IDs are the same in every sandbox, so that examples can name them."""

from sandbox.stackit.errors import ApiError, Json

CLOUD = "stackit"
REGION = "eu01"
METRO_ZONE = "eu01-m"
ZONES = ("eu01-1", "eu01-2", "eu01-3", METRO_ZONE)
PROJECT_IDS = {
    "main": "5a4db0c5-0000-4000-8000-000000000001",
    "other": "5a4db0c5-0000-4000-8000-000000000002",
}
PERFORMANCE_CLASSES = tuple(f"storage_premium_perf{level}" for level in (0, 1, 2, 4, 6, 8, 10, 12))
QUOTAS = {
    "backupGigabytes": 5000,
    "backups": 100,
    "gigabytes": 100_000,
    "networks": 50,
    "nics": 2000,
    "publicIps": 50,
    "ram": 16_384_000,
    "securityGroupRules": 2000,
    "securityGroups": 200,
    "snapshots": 100,
    "vcpu": 4000,
    "volumes": 2000,
}

MACHINE_TYPES: dict[str, Json] = {
    name: {"name": name, "vcpus": vcpus, "ram": gigabytes * 1024, "disk": 1, "extraSpecs": {"cpu": "intel"}}
    for name, vcpus, gigabytes in (
        ("c2i.1", 1, 2),
        ("c2i.2", 2, 4),
        ("c2i.4", 4, 8),
        ("c2i.8", 8, 16),
        ("g2i.2", 2, 8),
        ("g2i.4", 4, 16),
    )
}


def _image(number: int, name: str) -> Json:
    return {
        "id": f"1a6e0000-0000-4000-8000-{number:012}",
        "name": name,
        "status": "AVAILABLE",
        "scope": "public",
        "diskFormat": "qcow2",
        "minDiskSize": 10,
        "minRam": 1024,
        "labels": {},
        "config": {"architecture": "x86", "operatingSystem": "linux", "uefi": True},
    }


IMAGES: dict[str, Json] = {
    image["id"]: image for image in (_image(1, "ubuntu-24.04"), _image(2, "talos-v1.12"), _image(3, "never-boots"))
}


def find(entries: dict[str, Json], kind: str, key: str) -> Json:
    if key not in entries:
        raise ApiError(404, f"{kind} {key} not found")
    return entries[key]
