---
scenario:
  name: hetzner-rke2
