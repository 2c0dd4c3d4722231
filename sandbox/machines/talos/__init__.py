"""A stand-in for Talos. `image.boot` is the way in."""
