//! An adapter that threads share until it is closed. It must be used only without the GIL.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, mem, process};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::failure::About;

pub struct Handle<T> {
    pub name: String,
    adapter: Mutex<Option<T>>,
    process: u32,
}

fn closed() -> PyErr {
    PyValueError::new_err("I/O operation on closed file")
}

impl<T> Handle<T> {
    pub fn new(adapter: T, name: String) -> Self {
        Self { name, adapter: Some(adapter).into(), process: process::id() }
    }

    /// The adapters stay failed after a panic, so a poisoned lock needs no care.
    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.adapter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> io::Result<R>) -> PyResult<R> {
        let result = work(self.lock().as_mut().ok_or_else(closed)?);
        result.about(&self.name)
    }

    pub fn take(&self) -> PyResult<T> {
        self.lock().take().ok_or_else(closed)
    }

    pub fn close(&self) {
        if self.process == process::id() {
            *self.lock() = None;
        } else if let Ok(mut adapter) = self.adapter.try_lock() {
            // A child of `fork` would wait for threads that it lacks, and remove its parent's file.
            mem::forget(adapter.take());
        }
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        self.close();
    }
}
