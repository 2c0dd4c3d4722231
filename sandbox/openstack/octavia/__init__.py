"""The load balancer service."""
