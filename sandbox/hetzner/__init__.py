"""The Hetzner Cloud API, after its OpenAPI document."""
