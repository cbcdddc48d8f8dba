"""The cards of the bundled checkpoints, which install with the package."""
