"""Writes the conformance kit from the specification, with none of the Rust code."""
