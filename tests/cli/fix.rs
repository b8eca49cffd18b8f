//! `zooscan fix`.
