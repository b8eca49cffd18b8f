//! Seeded property tests on random graphs.
