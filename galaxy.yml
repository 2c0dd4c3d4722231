---
namespace: slipway
name: cluster
version: 0.1.0
readme: README.md
authors:
  - Slipway maintainers
description: Create, scale, upgrade, heal and delete Kubernetes clusters, without a management cluster
license:
  - GPL-3.0-or-later
tags: [cloud, infrastructure, kubernetes, hetzner, stackit, rke2]
repository: https://github.com/slipway/cluster
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - benchmarks
  - pyproject.toml
  - requirements-dev.*
  - sandbox
  - tests
  - tools
