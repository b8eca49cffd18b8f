//! Which files a search finds, and their names.
