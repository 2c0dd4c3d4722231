"""Keeping pods from the cloud's metadata service, which hands a machine's user data, keys and all, to whoever asks."""

# Pods' packets are forwarded, so they do not come from `lo`. Routing rules, unlike firewall rules, cannot be
# overtaken by those of a CNI. BusyBox needs the word `type`.
SHIELD_COMMANDS = [
    "ip rule add pref 10 iif lo to 169.254.169.254 lookup main",
    "ip rule add pref 11 to 169.254.169.254 type prohibit",
]
