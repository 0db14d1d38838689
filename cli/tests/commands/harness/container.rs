//! Where things lie in a container, and ways to spoil one.

use sha2::{Digest, Sha256};

pub const SEGMENT: usize = 65_536;
pub const SEALED: usize = SEGMENT + 16;

/// The size of a header with one key slot.
pub const HEADER: usize = 111;

pub fn flipped(file: &[u8], offsets: &[usize]) -> Vec<u8> {
    let mut file = file.to_vec();
    offsets.iter().for_each(|&offset| file[offset] ^= 1);
    file
}

/// Changes a header of one slot, and gives it a good checksum again.
pub fn with_header_bytes(file: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let checksum_at = 15 + usize::from(u16::from_le_bytes([file[13], file[14]])) + 32;
    let mut file = file.to_vec();
    file[offset..][..bytes.len()].copy_from_slice(bytes);
    let digest = Sha256::digest(&file[..checksum_at]);
    file[checksum_at..][..4].copy_from_slice(&digest[..4]);
    file
}
