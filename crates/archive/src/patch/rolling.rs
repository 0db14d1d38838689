//! rsync's rolling checksum, with a second sum of 32 bits.

/// The sum of a window's bytes, and the sum of that after each byte.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rolling(u32, u32);

pub(super) const STORED: usize = 6;

impl Rolling {
    pub fn of(bytes: &[u8]) -> Self {
        Self::default().extended(bytes)
    }

    /// In lanes, which the compiler turns into vectors.
    pub fn extended(self, bytes: &[u8]) -> Self {
        const LANES: usize = 16;
        let (rows, rest) = bytes.as_chunks::<LANES>();
        let (mut sums, mut totals) = ([0u32; LANES], [0u32; LANES]);
        for row in rows {
            for lane in 0..LANES {
                sums[lane] = sums[lane].wrapping_add(row[lane].into());
                totals[lane] = totals[lane].wrapping_add(sums[lane]);
            }
        }
        let Self(mut sum, mut total) = self;
        total = total.wrapping_add(sum.wrapping_mul((LANES * rows.len()) as u32));
        for lane in 0..LANES {
            sum = sum.wrapping_add(sums[lane]);
            total = total.wrapping_add(totals[lane].wrapping_mul(LANES as u32));
            total = total.wrapping_sub(sums[lane].wrapping_mul(lane as u32));
        }
        rest.iter().fold(Self(sum, total), |it, &byte| it.rolled(0, byte, 0))
    }

    /// Moves a window of `len` bytes on by one.
    #[inline]
    pub fn rolled(self, leaving: u8, entering: u8, len: u32) -> Self {
        let sum = self.0.wrapping_add(u32::from(entering).wrapping_sub(leaving.into()));
        Self(sum, self.1.wrapping_add(sum.wrapping_sub(len.wrapping_mul(leaving.into()))))
    }

    /// It has [`STORED`] bytes.
    #[inline]
    pub fn value(self) -> u64 {
        u64::from(self.0 as u16) << 32 | u64::from(self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_and_rolling_give_the_plain_sums() {
        let bytes =
            Vec::from_iter((0..9000u32).map(|it| (it.wrapping_mul(2_654_435_761) >> 24) as u8));
        for len in [1, 16, 4096, 8191] {
            let mut rolling = Rolling::of(&bytes[..len / 3]).extended(&bytes[len / 3..len]);
            for start in 0..100 {
                let window = bytes[start..][..len].iter().map(|&byte| u64::from(byte));
                let total: u64 =
                    window.clone().rev().zip(1..).map(|(byte, times)| byte * times).sum();
                assert_eq!(rolling, Rolling(window.sum::<u64>() as u32, total as u32));
                rolling = rolling.rolled(bytes[start], bytes[start + len], len as u32);
            }
        }
    }
}
