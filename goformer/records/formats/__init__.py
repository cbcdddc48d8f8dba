"""The file formats, one a module."""
