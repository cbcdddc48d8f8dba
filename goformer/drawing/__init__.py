"""Boards as text and SVG, with heat maps or numbered moves over them."""
