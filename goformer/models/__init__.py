"""The networks and the pattern weights, laid out as in transformers."""
