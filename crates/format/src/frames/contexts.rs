//! zstd's contexts, in memory that is wiped: they keep literals, which are plaintext. No safe call
//! takes an allocator, so this is all the `unsafe` in the crate.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::Mutex;

use zstd::zstd_safe::zstd_sys::*;

use crate::base::buffer::Buffer;
use crate::base::threads::lock;

/// What one context has allocated. It is boxed, since the context holds its address.
type Heap = Mutex<Vec<Buffer>>;

unsafe extern "C" fn allocate(heap: *mut c_void, len: usize) -> *mut c_void {
    // SAFETY: zstd passes on the address of a heap that outlives its context.
    let mut buffers = lock(unsafe { &*heap.cast::<Heap>() });
    let Ok(buffer) = Buffer::new(len) else { return null_mut() };
    buffers.push(buffer);
    buffers.last_mut().map_or(null_mut(), |buffer| buffer.as_mut_ptr().cast())
}

unsafe extern "C" fn free(heap: *mut c_void, address: *mut c_void) {
    // SAFETY: as above.
    lock(unsafe { &*heap.cast::<Heap>() }).retain(|buffer| buffer.address() != address.addr());
}

/// Dropping it drops its heap, which is all that a context owns.
pub(super) struct Context<T> {
    raw: NonNull<T>,
    _heap: Box<Heap>,
}

// SAFETY: a context is tied to no thread, and every use takes `&mut self`.
unsafe impl<T> Send for Context<T> {}

pub(super) type Compressor = Context<ZSTD_CCtx>;
pub(super) type Decompressor = Context<ZSTD_DCtx>;

impl<T> Context<T> {
    fn create(create: unsafe extern "C" fn(ZSTD_customMem) -> *mut T) -> Option<Self> {
        let heap = Box::<Heap>::default();
        let opaque = std::ptr::from_ref::<Heap>(&heap).cast_mut().cast();
        let memory = ZSTD_customMem { customAlloc: Some(allocate), customFree: Some(free), opaque };
        // SAFETY: `allocate` gives aligned memory that stays in place until it is freed.
        Some(Self { raw: NonNull::new(unsafe { create(memory) })?, _heap: heap })
    }
}

fn unless_error(result: usize) -> Option<usize> {
    // SAFETY: it only compares the number.
    (unsafe { ZSTD_isError(result) } == 0).then_some(result)
}

impl Compressor {
    pub fn new() -> Option<Self> {
        Self::create(ZSTD_createCCtx_advanced)
    }

    /// What it comes to allocate for inputs of this length.
    pub fn memory(level: u8, len: usize) -> usize {
        // SAFETY: both calls only compute.
        unsafe { ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(level.into(), len as u64, 0)) }
    }

    pub fn run(&mut self, input: &[u8], level: u8, output: &mut [u8]) -> Option<usize> {
        let (to, from) = (output.as_mut_ptr().cast(), input.as_ptr().cast());
        // SAFETY: the context is live, and each pointer goes with its slice's length.
        unless_error(unsafe {
            ZSTD_compressCCtx(self.raw.as_ptr(), to, output.len(), from, input.len(), level.into())
        })
    }
}

impl Decompressor {
    pub fn new() -> Option<Self> {
        Self::create(ZSTD_createDCtx_advanced)
    }

    pub fn run(&mut self, input: &[u8], output: &mut [u8]) -> Option<usize> {
        let (to, from) = (output.as_mut_ptr().cast(), input.as_ptr().cast());
        // SAFETY: as above.
        unless_error(unsafe {
            ZSTD_decompressDCtx(self.raw.as_ptr(), to, output.len(), from, input.len())
        })
    }
}
