"""Generated graphs on which `zooscan fix` is held against the real runtime."""
