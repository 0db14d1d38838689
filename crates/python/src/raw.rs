//! The only unsafe code: `readinto` fills the caller's buffer without a copy.

#![allow(unsafe_code)]

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

pub fn as_slice(buffer: &mut PyBuffer<u8>) -> PyResult<&mut [u8]> {
    if buffer.readonly() || !buffer.is_c_contiguous() {
        return Err(PyTypeError::new_err("the buffer must be writable and contiguous"));
    }
    Ok(match buffer.len_bytes() {
        0 => &mut [][..],
        // SAFETY: The memory is writable, contiguous and of this length, and its owner can neither
        // move nor free it while `buffer` lives. As with every `readinto`, the caller lends it to
        // us alone until we return.
        len => unsafe { std::slice::from_raw_parts_mut(buffer.buf_ptr().cast::<u8>(), len) },
    })
}
