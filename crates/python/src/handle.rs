//! An adapter that threads share until it is closed. It must be used only without the GIL.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, mem, process};

use sivcrypt_ops::{About, Failure};

pub struct Handle<T> {
    pub name: String,
    adapter: Mutex<Option<T>>,
    process: u32,
}

/// It becomes a `ValueError`, as with any file.
fn closed() -> Failure {
    Failure::usage("I/O operation on closed file")
}

impl<T> Handle<T> {
    pub fn new(adapter: T, name: String) -> Self {
        Self { name, adapter: Some(adapter).into(), process: process::id() }
    }

    /// The adapters stay failed after a panic, so a poisoned lock needs no care.
    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.adapter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> io::Result<R>) -> Result<R, Failure> {
        let result = work(self.lock().as_mut().ok_or_else(closed)?);
        result.about(&self.name)
    }

    pub fn take(&self) -> Result<T, Failure> {
        self.lock().take().ok_or_else(closed)
    }

    pub fn is_inherited(&self) -> bool {
        self.process != process::id()
    }

    pub fn close(&self) {
        if !self.is_inherited() {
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
