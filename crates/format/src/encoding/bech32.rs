//! Bech32 (BIP 173) without a length limit. The `bech32` crate looks characters up in tables and
//! branches on checksum bits, which will not do for secret keys.

use subtle::{Choice, ConditionallySelectable, ConstantTimeEq, ConstantTimeGreater};
use zeroize::Zeroizing;

use crate::base::credential_error::CredentialError;

const ALPHABET: &[u8; 32] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const GENERATOR: [u32; 5] = [0x3b6a_57b2, 0x2650_8e6d, 0x1ea1_19fa, 0x3d42_33dd, 0x2a14_62b3];
pub(crate) const CHECKSUM_LEN: usize = 6;

fn checksum(prefix: &str, digits: &[u8]) -> u32 {
    let prefix = prefix.to_ascii_lowercase();
    let expanded =
        prefix.bytes().map(|byte| byte >> 5).chain([0]).chain(prefix.bytes().map(|byte| byte & 31));
    expanded.chain(digits.iter().copied()).fold(1, |state, digit| {
        let shifted = (state & 0x01ff_ffff) << 5 ^ u32::from(digit);
        (25..).zip(GENERATOR).fold(shifted, |next, (bit, term)| {
            next ^ u32::conditional_select(&0, &term, Choice::from((state >> bit & 1) as u8))
        })
    })
}

/// The alphabet in the prefix's letter case.
fn alphabet(upper_case: bool) -> impl Iterator<Item = (u8, u8)> {
    (0..).zip(ALPHABET.map(|letter| if upper_case { letter.to_ascii_uppercase() } else { letter }))
}

/// Regroups bits. Any that are left over go into a last, zero-padded group.
fn regroup(input: &[u8], from: u32, to: u32) -> Zeroizing<Vec<u8>> {
    let mut output = Zeroizing::new(Vec::with_capacity(2 * input.len() + CHECKSUM_LEN));
    let (mut held, mut bits, mask) = (0u32, 0, (1 << to) - 1);
    for &value in input {
        (held, bits) = (held << from | u32::from(value), bits + from);
        while bits >= to {
            bits -= to;
            output.push((held >> bits & mask) as u8);
        }
    }
    if bits > 0 {
        output.push((held << (to - bits) & mask) as u8);
    }
    output
}

/// Writes in the letter case of `prefix`.
pub(crate) fn encode(prefix: &str, bytes: &[u8]) -> Zeroizing<String> {
    let mut digits = regroup(bytes, 8, 5);
    digits.extend([0; CHECKSUM_LEN]);
    let sum = checksum(prefix, &digits) ^ 1;
    for (place, digit) in digits.iter_mut().rev().take(CHECKSUM_LEN).enumerate() {
        *digit = (sum >> (5 * place) & 31) as u8;
    }
    let upper_case = prefix.starts_with(|first: char| first.is_ascii_uppercase());
    let mut text = Zeroizing::new(String::with_capacity(prefix.len() + 1 + digits.len()));
    text.extend([prefix, "1"]);
    for digit in digits.iter() {
        let letter = alphabet(upper_case).fold(0, |found, (value, letter)| {
            u8::conditional_select(&found, &letter, value.ct_eq(digit))
        });
        text.push(char::from(letter & 0x7f));
    }
    text
}

/// Reads the part after the separator, in either letter case, as exactly `len` bytes.
pub(crate) fn decode(
    prefix: &str,
    data: &str,
    len: usize,
) -> Result<Zeroizing<Vec<u8>>, CredentialError> {
    let data_digits = (8 * len).div_ceil(5);
    if data.len() != data_digits + CHECKSUM_LEN {
        return Err(if data.is_ascii() {
            CredentialError::WrongLength
        } else {
            CredentialError::Mistyped
        });
    }
    let (mut digits, mut valid) = (Zeroizing::new(Vec::with_capacity(data.len())), Choice::from(1));
    for character in data.as_bytes() {
        let digit = alphabet(false).chain(alphabet(true)).fold(32, |found, (value, letter)| {
            u8::conditional_select(&found, &value, letter.ct_eq(character))
        });
        valid &= 32.ct_gt(&digit);
        digits.push(digit & 31);
    }
    let mut bytes = regroup(&digits[..data_digits], 5, 8);
    valid &= checksum(prefix, &digits).ct_eq(&1) & bytes.get(len).unwrap_or(&0).ct_eq(&0);
    bytes.truncate(len);
    if valid.into() { Ok(bytes) } else { Err(CredentialError::Mistyped) }
}
