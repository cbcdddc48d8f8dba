"""Cards, export, push and pipelines."""
