"""A general-purpose Linux image: cloud-init, a shell and systemd."""
