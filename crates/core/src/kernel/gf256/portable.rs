//! The bytes of a machine word at a time: each bit of a byte selects one multiple of the factor.

use super::field::multiply;
use super::{Elements, Gf256Kernel, matrix};

const EACH_BYTE: usize = usize::MAX / 0xff;

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Gf256Kernel for Portable {
    fn name(&self) -> &'static str {
        "portable"
    }

    fn multiply_add(&self, factors: &[u8], sources: &[&[u8]], sums: &mut [&mut [u8]]) {
        matrix::multiply_add::<_, 1>(*self, factors, sources, sums);
    }
}

impl Elements for Portable {
    type Vector = usize;
    type Operand = [usize; 8];
    type Factor = [usize; 8];
    const BYTES: usize = size_of::<usize>();

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> usize {
        usize::from_ne_bytes(bytes.as_chunks().0[0])
    }

    #[inline(always)]
    fn store(self, word: usize, bytes: &mut [u8]) {
        bytes.as_chunks_mut().0[0] = word.to_ne_bytes();
    }

    #[inline(always)]
    fn operand(self, word: usize) -> [usize; 8] {
        core::array::from_fn(|bit| ((word >> bit) & EACH_BYTE) * 0xff)
    }

    fn factor(self, element: u8) -> [usize; 8] {
        core::array::from_fn(|bit| usize::from(multiply(element, 1 << bit)) * EACH_BYTE)
    }

    #[inline(always)]
    fn multiply_add(self, sum: usize, masks: [usize; 8], multiples: &[usize; 8]) -> usize {
        masks.iter().zip(multiples).fold(sum, |sum, (mask, multiple)| sum ^ (mask & multiple))
    }
}
