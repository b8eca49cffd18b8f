"""The right results of the `cases` and `faults` zoos, as tests: a module for each topic."""
