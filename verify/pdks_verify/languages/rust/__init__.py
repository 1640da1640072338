"""Rust: Cargo and `cargo test`."""
