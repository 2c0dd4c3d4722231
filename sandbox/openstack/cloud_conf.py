"""Reads the cloud controller's `cloud.conf` into the request that it would send to Keystone."""

import configparser

from sandbox.openstack.errors import Json


def sections(text: str) -> dict[str, dict[str, str]]:
    """Empty if the file is malformed. The names of sections and keys are in lower case."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters=("=",))
    try:
        parser.read_string("\n".join(line.strip() for line in text.splitlines()))
    except configparser.Error:
        return {}
    return {name.lower(): {key: value.strip('"') for key, value in parser[name].items()} for name in parser.sections()}


def auth(options: dict[str, str]) -> Json:
    def domain(*prefixes: str) -> Json:
        named = (
            {key: options[f"{prefix}domain-{key}"]}
            for prefix in (*prefixes, "")
            for key in ("id", "name")
            if f"{prefix}domain-{key}" in options
        )
        return next(named, {})

    def reference(id_key: str, name_key: str, *prefixes: str) -> Json:
        return (
            {"id": options[id_key]}
            if id_key in options
            else {"name": options.get(name_key), "domain": domain(*prefixes)}
        )

    user = reference("user-id", "username", "user-")
    if secret := options.get("application-credential-secret"):
        credential = reference("application-credential-id", "application-credential-name") | {
            "user": user,
            "secret": secret,
        }
        return {"identity": {"methods": ["application_credential"], "application_credential": credential}}
    return {
        "identity": {"methods": ["password"], "password": {"user": {**user, "password": options.get("password")}}},
        "scope": {"project": reference("tenant-id", "tenant-name", "tenant-")},
    }
