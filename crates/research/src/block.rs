//! Small operations on 16-byte blocks and on secret memory.

pub(crate) type Block = [u8; 16];

#[inline]
pub(crate) fn xor(a: Block, b: Block) -> Block {
    (u128::from_ne_bytes(a) ^ u128::from_ne_bytes(b)).to_ne_bytes()
}

#[inline]
pub(crate) fn xor_all(blocks: &[Block]) -> Block {
    blocks.iter().fold([0; 16], |sum, block| xor(sum, *block))
}

/// Stops at the end of the shorter slice.
#[inline]
pub(crate) fn xor_into(data: &mut [u8], keystream: &[Block]) {
    for (byte, mask) in data.iter_mut().zip(keystream.as_flattened()) {
        *byte ^= mask;
    }
}

/// `short`, then a one bit and zeros.
pub(crate) fn pad<const N: usize>(short: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded[..short.len()].copy_from_slice(short);
    padded[short.len()] = 0x80;
    padded
}

/// Zeroes memory at the speed of `memset`. The barrier keeps the stores from being optimised away.
#[inline]
pub(crate) fn wipe(secret: &mut [u8]) {
    secret.fill(0);
    zeroize::optimization_barrier(secret);
}
