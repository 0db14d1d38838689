//! Client requests, as `valgrind.h` and `memcheck.h` define them. Outside Valgrind each gives 0.

const RUNNING_ON_VALGRIND: usize = 0x1001;
const COUNT_ERRORS: usize = 0x1201;
const MEMCHECK: usize = 0x4d43_0000;
const MAKE_MEM_UNDEFINED: usize = MEMCHECK + 1;
const MAKE_MEM_DEFINED: usize = MEMCHECK + 2;
const GET_VBITS: usize = MEMCHECK + 8;

fn request(code: usize, [first, second, third]: [usize; 3]) -> usize {
    let (words, mut answer) = ([code, first, second, third, 0, 0], 0);
    // SAFETY: The rotations add up to whole turns, so a CPU changes only flags. Valgrind reads
    // `words`, and writes to memory only for GET_VBITS, whose one caller passes room for that.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") answer, options(nostack),
        );
    }
    // SAFETY: As above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") words.as_ptr(), inout("x3") answer, options(nostack),
        );
    }
    // SAFETY: As above.
    #[cfg(target_arch = "arm")]
    unsafe {
        std::arch::asm!(
            "ror r12, r12, #3", "ror r12, r12, #13", "ror r12, r12, #29", "ror r12, r12, #19",
            "orr r10, r10, r10",
            in("r4") words.as_ptr(), inout("r3") answer, options(nostack),
        );
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "arm")))]
    let _ = (words, &mut answer);
    answer
}

/// The borrow is mutable so that the compiler reloads the value afterwards.
fn mark<T: ?Sized>(code: usize, value: &mut T) {
    let len = size_of_val(value);
    request(code, [std::ptr::from_mut(value).expose_provenance(), len, 0]);
}

pub fn is_running() -> bool {
    request(RUNNING_ON_VALGRIND, [0; 3]) > 0
}

/// From here on, a branch or an address that depends on `value` is an error.
pub fn make_secret<T: ?Sized>(value: &mut T) {
    mark(MAKE_MEM_UNDEFINED, value);
}

pub fn make_public<T: ?Sized>(value: &mut T) {
    mark(MAKE_MEM_DEFINED, value);
}

/// Whether any bit depends on a secret.
pub fn is_secret(bytes: &[u8]) -> bool {
    bytes.chunks(64).any(|chunk| {
        let mut undefined = [0u8; 64];
        let (from, to) =
            (chunk.as_ptr().expose_provenance(), undefined.as_mut_ptr().expose_provenance());
        request(GET_VBITS, [from, to, chunk.len()]) == 1 && undefined != [0; 64]
    })
}

/// The errors that `work` causes and no suppression covers, repeats included.
pub fn errors_in(work: impl FnOnce()) -> usize {
    let before = request(COUNT_ERRORS, [0; 3]);
    work();
    request(COUNT_ERRORS, [0; 3]) - before
}

#[cfg(feature = "container")]
pub fn unchecked<T>(work: impl FnOnce() -> T) -> T {
    const CHANGE_ERR_DISABLEMENT: usize = 0x1801;
    request(CHANGE_ERR_DISABLEMENT, [1, 0, 0]);
    let result = work();
    request(CHANGE_ERR_DISABLEMENT, [usize::MAX, 0, 0]);
    result
}
