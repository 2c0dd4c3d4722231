"""The parts of Kubernetes that every distribution shares."""
