---
scenario:
  name: openstack-talos
