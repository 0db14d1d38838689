//! An allocator that keeps a copy of what is freed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// So many bytes in a row count as a copy of a secret.
const FRAGMENT: usize = 16;

/// The log cannot grow from inside the allocator.
const LOG_CAPACITY: usize = 128 << 20;

/// The allocator refuses a block of this size, as a small machine would.
pub const TOO_LARGE: usize = 256 << 20;

static RECORDING: AtomicBool = AtomicBool::new(false);
static OVERFLOWED: AtomicBool = AtomicBool::new(false);
static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Recorder;

#[global_allocator]
static ALLOCATOR: Recorder = Recorder;

// SAFETY: The system allocator does the work. The default `realloc` goes through both methods, so
// the block that growth leaves behind is seen too.
unsafe impl GlobalAlloc for Recorder {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= TOO_LARGE {
            return std::ptr::null_mut();
        }
        // SAFETY: The caller's contract is the same. Zeroing keeps out an earlier owner's bytes.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if RECORDING.load(SeqCst) {
            // SAFETY: The block is still live, and `alloc` initialised all of it. Padding may have
            // been copied over that since; `black_box` keeps the compiler from knowing where.
            record(unsafe {
                std::slice::from_raw_parts(std::hint::black_box(block), layout.size())
            });
        }
        // SAFETY: The block came from `alloc` above, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn record(block: &[u8]) {
    let Some(last) = block.iter().rposition(|&byte| byte != 0) else { return };
    let (block, mut log) = (&block[..block.len().min(last + FRAGMENT)], lock(&LOG));
    if block.len() <= log.capacity() - log.len() {
        log.extend_from_slice(block);
    } else if RECORDING.load(SeqCst) {
        OVERFLOWED.store(true, SeqCst);
    }
}

/// Tests free their own copies of secrets, so each holds this from start to end.
pub struct Inspection {
    _turn: MutexGuard<'static, ()>,
}

impl Inspection {
    pub fn begin() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _turn: lock(&TURN) }
    }

    /// What any thread frees while `work` runs.
    pub fn freed_by(&self, work: impl FnOnce()) -> Freed {
        *lock(&LOG) = Vec::with_capacity(LOG_CAPACITY);
        RECORDING.store(true, SeqCst);
        work();
        RECORDING.store(false, SeqCst);
        assert!(!OVERFLOWED.swap(false, SeqCst), "the log is too small");
        Freed(std::mem::take(&mut lock(&LOG)))
    }
}

/// Stops a recording that a panic cut short.
impl Drop for Inspection {
    fn drop(&mut self) {
        RECORDING.store(false, SeqCst);
    }
}

pub struct Freed(Vec<u8>);

impl Freed {
    pub fn holds(&self, secret: &[u8]) -> bool {
        assert!(secret.len() >= FRAGMENT);
        let fragments: HashSet<_> = secret.windows(FRAGMENT).collect();
        self.0.windows(FRAGMENT).any(|window| fragments.contains(window))
    }

    #[track_caller]
    pub fn assert_free_of(&self, secrets: &[impl AsRef<[u8]>]) {
        let found = secrets.iter().position(|secret| self.holds(secret.as_ref()));
        assert_eq!(found, None, "the secret at this index was freed unwiped");
    }
}
