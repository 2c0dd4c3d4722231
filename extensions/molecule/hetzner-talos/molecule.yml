---
scenario:
  name: hetzner-talos
