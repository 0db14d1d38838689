//! Slow, plain versions of the schemes, shaped like their papers. They share no code with the product.

pub mod psiv;
