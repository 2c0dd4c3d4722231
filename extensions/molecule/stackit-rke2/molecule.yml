---
scenario:
  name: stackit-rke2
