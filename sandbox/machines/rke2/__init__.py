"""A stand-in for RKE2."""
