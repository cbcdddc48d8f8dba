"""The file formats. They read and write `BaseGame`, so that `Game` can build on them."""
