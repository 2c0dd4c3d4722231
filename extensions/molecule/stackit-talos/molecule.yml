---
scenario:
  name: stackit-talos
