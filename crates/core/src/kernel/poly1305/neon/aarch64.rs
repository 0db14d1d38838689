//! The loop over groups on aarch64.

use core::arch::aarch64::*;

use crate::kernel::memory::{cast, load};

type Lanes = [uint32x2_t; 5];

/// The limbs of four blocks, with a block in each lane.
#[target_feature(enable = "neon")]
#[inline]
fn limbs(group: &[u8]) -> [uint32x4_t; 5] {
    let [a, b, c, d]: [uint32x4_t; 4] = load(group);
    let (front, back) = (vuzpq_u32(a, b), vuzpq_u32(c, d));
    let uint32x4x2_t(word0, word2) = vuzpq_u32(front.0, back.0);
    let uint32x4x2_t(word1, word3) = vuzpq_u32(front.1, back.1);
    let mask = vdupq_n_u32((1 << 26) - 1);
    [
        vandq_u32(word0, mask),
        vandq_u32(vsriq_n_u32::<26>(vshlq_n_u32::<6>(word1), word0), mask),
        vandq_u32(vsriq_n_u32::<20>(vshlq_n_u32::<12>(word2), word1), mask),
        vandq_u32(vsriq_n_u32::<14>(vshlq_n_u32::<18>(word3), word2), mask),
        vsriq_n_u32::<8>(vdupq_n_u32(1 << 24), word3),
    ]
}

/// Two chains of carries run side by side: from limb 3 to 4, 0 and 1, and from 0 to 4.
#[target_feature(enable = "neon")]
#[inline]
fn carry([sum0, sum1, sum2, sum3, sum4]: [uint64x2_t; 5]) -> Lanes {
    let mask = vdup_n_u32((1 << 26) - 1);
    let low = |sum| vand_u32(vmovn_u64(sum), mask);
    let (sum4, sum1) = (vsraq_n_u64::<26>(sum4, sum3), vsraq_n_u64::<26>(sum1, sum0));
    let sum2 = vsraq_n_u64::<26>(sum2, sum1);
    let sum0 = vmlal_n_u32(vmovl_u32(low(sum0)), vshrn_n_u64::<26>(sum4), 5);
    let limb3 = vadd_u32(low(sum3), vshrn_n_u64::<26>(sum2));
    [
        low(sum0),
        vadd_u32(low(sum1), vshrn_n_u64::<26>(sum0)),
        low(sum2),
        vand_u32(limb3, mask),
        vsra_n_u32::<26>(low(sum4), limb3),
    ]
}

#[target_feature(enable = "neon")]
pub(super) fn absorb(state: &mut [[u32; 2]; 5], factors: &[[u32; 9]; 2], groups: &[[[u8; 16]; 4]]) {
    // Each factor has r^4 in its low half and r^2 in its high half, as the limbs will need them.
    let mut both = [vdupq_n_u32(0); 9];
    for (index, factor) in both.iter_mut().enumerate() {
        *factor = vcombine_u32(vdup_n_u32(factors[1][index]), vdup_n_u32(factors[0][index]));
    }
    let mut lanes: Lanes = cast(*state);
    for group in groups {
        let (limbs, mut sums) = (limbs(group.as_flattened()), [vdupq_n_u64(0); 5]);
        let factor =
            |limb: usize, sum: usize| both[if sum < limb { 9 + sum - limb } else { sum - limb }];
        unroll!(limb in [0, 1, 2, 3, 4] {
            unroll!(sum in [3, 0, 4, 1, 2] {
                sums[sum] = vmlal_high_u32(sums[sum], limbs[limb], factor(limb, sum));
            });
        });
        unroll!(limb in [2, 3, 4, 0, 1] {
            let first = vadd_u32(vget_low_u32(limbs[limb]), lanes[limb]);
            unroll!(sum in [3, 0, 4, 1, 2] {
                sums[sum] = vmlal_u32(sums[sum], first, vget_low_u32(factor(limb, sum)));
            });
        });
        lanes = carry(sums);
    }
    *state = cast(lanes);
}
