"""What the Makefile runs to set up, generate and check the collection."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
