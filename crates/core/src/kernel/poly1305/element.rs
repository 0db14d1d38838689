//! Arithmetic modulo `2^130 - 5` with 32-bit multiplications. It is the form in which the kernels
//! exchange values.

const LIMB_MASK: u64 = (1 << 26) - 1;

/// Five limbs of 26 bits. A limb may run over, but stays below `2^28`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Element(pub(in crate::kernel) [u32; 5]);

impl Element {
    /// The value `low + high 2^128`, where `high` is below 8.
    #[inline]
    pub(in crate::kernel) fn new(low: u128, high: u32) -> Self {
        let limb = |index: u32| (low >> (26 * index)) as u32 & LIMB_MASK as u32;
        Self([limb(0), limb(1), limb(2), limb(3), limb(4) | high << 24])
    }

    #[inline]
    pub fn from_block(block: &[u8; 16]) -> Self {
        Self::new(u128::from_le_bytes(*block), 1)
    }

    /// Carries limbs of up to 63 bits, and wraps the top around: `2^130` is 5.
    #[inline]
    pub(in crate::kernel) fn carried(mut limbs: [u64; 5]) -> Self {
        for index in 0..4 {
            limbs[index + 1] += limbs[index] >> 26;
            limbs[index] &= LIMB_MASK;
        }
        limbs[0] += (limbs[4] >> 26) * 5;
        limbs[4] &= LIMB_MASK;
        limbs[1] += limbs[0] >> 26;
        limbs[0] &= LIMB_MASK;
        Self(limbs.map(|limb| limb as u32))
    }

    /// The arguments that [`Element::new`] would take. `high` is at most 4.
    #[inline]
    pub(in crate::kernel) fn split(self) -> (u128, u32) {
        let Self(limbs) = Self::carried(self.0.map(u64::from));
        let lower = (0..4).map(|index| u128::from(limbs[index]) << (26 * index)).sum::<u128>();
        let top = limbs[4] + (lower >> 104) as u32;
        (lower & ((1 << 104) - 1) | u128::from(top) << 104, top >> 24)
    }

    /// Does not carry, so only products and blocks may be added, and only two.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self(core::array::from_fn(|index| self.0[index] + other.0[index]))
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        let mut sums = [0; 5];
        unroll!(i in [0, 1, 2, 3, 4] {
            unroll!(j in [0, 1, 2, 3, 4] {
                let factor = if i + j < 5 { other.0[j] } else { other.0[j] * 5 };
                sums[(i + j) % 5] += u64::from(self.0[i]) * u64::from(factor);
            });
        });
        Self::carried(sums)
    }

    /// The low 128 bits of the fully reduced value.
    pub(in crate::kernel) fn reduced(self) -> u128 {
        let (low, high) = self.split();
        // The value is below 2p, and at least p exactly when adding 5 reaches 2^130. Subtracting
        // p then adds 5 to the low bits.
        let mut carry = 5;
        for word in 0..4 {
            carry = (carry + u64::from((low >> (32 * word)) as u32)) >> 32;
        }
        let excess = (u64::from(high) + carry) >> 2;
        low.wrapping_add(u128::from(excess * 5))
    }
}
