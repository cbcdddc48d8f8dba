"""Boards as text and SVG, and heat maps over them."""
