//! The loop over groups on ARMv7, where NEON needs assembly.

/// # Safety
///
/// The CPU has NEON.
pub(super) unsafe fn absorb(
    lanes: &mut [[u32; 2]; 5],
    factors: &[[u32; 9]; 2],
    groups: &[[[u8; 16]; 4]],
) {
    // SAFETY: the assembly follows the C calling convention.
    #[unsafe(naked)]
    unsafe extern "C" fn run(lanes: *mut u32, factors: *const u32, data: *const u8, count: usize) {
        core::arch::naked_asm!(include_str!("armv7.s"), options(raw));
    }

    if !groups.is_empty() {
        let (lanes, factors) = (lanes.as_mut_ptr().cast(), factors.as_ptr().cast());
        // SAFETY: it touches ten words of lanes, eighteen of factors, and this many groups.
        unsafe { run(lanes, factors, groups.as_ptr().cast(), groups.len()) }
    }
}
