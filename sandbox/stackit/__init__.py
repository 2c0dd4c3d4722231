"""STACKIT: the token service, the IaaS API and the load balancer API."""
