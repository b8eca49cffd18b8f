//! Zoos in archives and behind URLs.
