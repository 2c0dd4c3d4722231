---
extensions:
  - args:
      ext_dir: eda/plugins/event_source
  - args:
      ext_dir: eda/rulebooks
