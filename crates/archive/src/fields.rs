//! The fields of the index and of a snapshot: LEB128 numbers, and strings after their length.

pub(crate) fn put_number(output: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        output.push(number as u8 | 0x80);
        number >>= 7;
    }
    output.push(number as u8);
}

pub(crate) fn put_string(output: &mut Vec<u8>, string: &[u8]) {
    put_number(output, string.len() as u64);
    output.extend_from_slice(string);
}

/// The bytes that are left to read.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// Takes only the shortest form, of a value that fits.
    pub fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let mut number = 0u128;
        for shift in (0..70).step_by(7) {
            let &byte = self.0.split_off_first()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                let number = u64::try_from(number).ok().filter(|_| byte > 0 || shift == 0)?;
                return number.try_into().ok();
            }
        }
        None
    }

    pub fn string(&mut self) -> Option<&'a [u8]> {
        let len: usize = self.number()?;
        self.0.split_off(..len)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }
}
