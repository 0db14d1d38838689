//! The way into the assembly, which works on whole strides.

use core::mem::offset_of;
use core::slice;

use crate::kernel::chacha::{State, counter};
use crate::kernel::poly1305::element::Element;
use crate::wipe::wipe;

/// The ChaCha20 blocks that fit the vector registers.
const BLOCKS: usize = if cfg!(target_arch = "aarch64") { 6 } else { 4 };
pub(super) const STRIDE: usize = 64 * BLOCKS;

type Stride = [u8; STRIDE];
type Row = [u32; 4];

/// Everything that the assembly keeps in memory. Numbers have their low words first.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Frame {
    /// Room for the two vectors and three words that ARMv7 has no registers for. It comes first,
    /// since vector loads there take no offset.
    #[cfg(target_arch = "arm")]
    spill: [Row; 3],
    /// The three rows of the input that all blocks share.
    rows: [Row; 3],
    /// The fourth row, which starts with the counter, for each block of the next stride.
    last_rows: [Row; BLOCKS],
    r: Row,
    /// Clamping makes all words of `r` but the first multiples of 4, so such a word times `2^128`
    /// is exactly 5/4 of it.
    wrapped_r: Row,
    /// The hash. Its bits from 128 up are at most 4.
    h: [Row; 2],
}

/// A keystream that goes on from one call to the next.
pub(super) struct Job(Frame);

fn words(number: u128) -> Row {
    [0, 32, 64, 96].map(|shift| (number >> shift) as u32)
}

impl Job {
    /// # Safety
    ///
    /// The CPU has NEON.
    #[inline(always)]
    pub unsafe fn new(input: &State) -> Self {
        let mut job = Self(Frame::default());
        job.0.rows.as_flattened_mut().copy_from_slice(&input[..12]);
        for (block, row) in (0..).zip(&mut job.0.last_rows) {
            let counter = counter(input).wrapping_add(block);
            *row = [counter as u32, (counter >> 32) as u32, input[14], input[15]];
        }
        job
    }

    pub fn mask(&mut self, data: &mut [Stride]) {
        if !data.is_empty() {
            // SAFETY: a job proves NEON, the slice gives the bounds, and nothing is hashed.
            unsafe { run::<false>(&mut self.0, data.as_mut_ptr(), data.len(), core::ptr::null()) }
        }
    }

    pub fn mask_beside_hash(
        &mut self,
        data: &mut [Stride],
        r: &Element,
        state: &mut Element,
        other: &[Stride],
    ) {
        assert!(!data.is_empty() && data.len() == other.len());
        self.hashing(r, state, |frame| {
            // SAFETY: a job proves NEON, and both slices have this many strides.
            unsafe { run::<true>(frame, data.as_mut_ptr(), data.len(), other.as_ptr()) }
        });
    }

    /// Hashes each stride while it masks the next, so the last stays unhashed.
    pub fn mask_then_hash(&mut self, data: &mut [Stride], r: &Element, state: &mut Element) {
        assert!(data.len() >= 2);
        self.mask(&mut data[..1]);
        let (start, count) = (data.as_mut_ptr(), data.len() - 1);
        // SAFETY: a job proves NEON, and both ranges lie in `data`.
        self.hashing(r, state, |frame| unsafe { run::<true>(frame, start.add(1), count, start) });
    }

    fn hashing(&mut self, r: &Element, state: &mut Element, work: impl FnOnce(&mut Frame)) {
        let (frame, (low, high)) = (&mut self.0, state.split());
        frame.r = words(r.split().0);
        frame.wrapped_r = frame.r.map(|word| word + (word >> 2));
        frame.h = [words(low), words(high.into())];
        work(frame);
        let low = frame.h[0].iter().rfold(0, |high, &word| high << 32 | u128::from(word));
        *state = Element::new(low, frame.h[1][0]);
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        wipe(slice::from_mut(&mut self.0));
    }
}

/// XORs the keystream into `count` strides at `data`. With `HASHING`, it absorbs a stride from
/// `hashed` before it masks each.
///
/// # Safety
///
/// The CPU has NEON, `count` is not zero, and the pointers in use are valid for that many strides.
#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon")]
#[inline(never)]
unsafe fn run<const HASHING: bool>(
    frame: &mut Frame,
    data: *mut Stride,
    count: usize,
    hashed: *const Stride,
) {
    use core::arch::aarch64::uint8x16_t;

    use crate::kernel::memory;

    // SAFETY: it touches the frame, the caller's strides, and the registers that a call may.
    unsafe {
        core::arch::asm!(
            include_str!("weave.s"),
            include_str!("aarch64.s"),
            hashing = const HASHING as u8,
            rows = const offset_of!(Frame, rows),
            last_rows = const offset_of!(Frame, last_rows),
            r = const offset_of!(Frame, r),
            wrapped_r = const offset_of!(Frame, wrapped_r),
            h = const offset_of!(Frame, h),
            in("x0") frame, in("x1") data, in("x2") count, in("x3") hashed,
            in("v30") memory::cast::<u128, uint8x16_t>(0x0e0d0c0f_0a09080b_06050407_02010003),
            clobber_abi("C"),
            options(nostack),
        );
    }
}

/// As on aarch64. It is naked because it needs the registers that `asm!` withholds.
// SAFETY: the assembly follows the C calling convention.
#[cfg(target_arch = "arm")]
#[unsafe(naked)]
unsafe extern "C" fn run<const HASHING: bool>(
    frame: &mut Frame,
    data: *mut Stride,
    count: usize,
    hashed: *const Stride,
) {
    core::arch::naked_asm!(
        include_str!("weave.s"),
        include_str!("armv7.s"),
        hashing = const HASHING as u8,
        rows = const offset_of!(Frame, rows),
        last_rows = const offset_of!(Frame, last_rows),
        r = const offset_of!(Frame, r),
        wrapped_r = const offset_of!(Frame, wrapped_r),
        h = const offset_of!(Frame, h),
        spare = const offset_of!(Frame, spill) + 32,
    );
}
