---
scenario:
  name: openstack-rke2
