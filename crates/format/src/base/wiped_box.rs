use std::ops::{Deref, DerefMut};

use zeroize::Zeroize;

/// A box whose every byte is wiped on drop. A value's padding and unused variants are copied from
/// the stack, where the kernels spill keys and plaintext, and the value cannot wipe them itself.
#[derive(Clone)]
pub(crate) struct WipedBox<T>(Vec<T>);

impl<T> WipedBox<T> {
    pub fn new(value: T) -> Self {
        Self(vec![value])
    }

    pub fn into_inner(mut self) -> T {
        self.0.pop().expect("it holds one value")
    }
}

impl<T> Deref for WipedBox<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0[0]
    }
}

impl<T> DerefMut for WipedBox<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0[0]
    }
}

impl<T> Drop for WipedBox<T> {
    fn drop(&mut self) {
        self.0.clear();
        self.0.spare_capacity_mut().zeroize();
    }
}
