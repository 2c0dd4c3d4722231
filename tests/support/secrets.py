"""Every secret that a run on a cluster can know, and whether a text gives one away."""

import base64
import json
import re
from pathlib import Path

import yaml


def secrets_of(cluster):
    keys, env = cluster.state["keys"], cluster.env
    pems = [each["key"] for each in keys["authorities"].values()]
    pems.append(json.loads(cluster.sandbox.stackit_keys["read_write"])["credentials"]["privateKey"])
    found = [*keys["tokens"].values(), env["HCLOUD_TOKEN"], *(pem.splitlines()[1] for pem in pems)]
    for cloud in yaml.safe_load(Path(env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"].values():
        found += [value for key, value in cloud["auth"].items() if key.endswith(("password", "secret"))]
    for client_file in cluster.state_folder.glob("*config"):
        found += re.findall(r"key(?:-data)?\"?: \"?([\w+/=]{40,})", client_file.read_text())
    # Access tokens, and credentials that were made for the cluster.
    replies = json.dumps([each["reply"] for each in cluster.sandbox.requests()])
    return found + re.findall(r'"(?:access_token|secret|root_password)": "([^"]{12,})"', replies)


def shown_in(text, secrets):
    """As they are, or inside something base64-encoded, such as user data or a Secret."""

    def forms(secret):
        return [secret, *(base64.b64encode(bytes(shift) + secret.encode()).decode()[4:-4] for shift in range(3))]

    return [secret for secret in secrets if any(form in text for form in forms(secret))]
