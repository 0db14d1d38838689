//! Bytes as aligned words, for CPUs on which any other load takes several instructions.

use crate::wipe::wipe;

/// Room for bytes that are not aligned, or fill no block.
#[repr(align(4))]
pub(super) struct Aligned([u8; 256]);

impl Aligned {
    /// Shows `look` the words of `bytes`, in pieces that are whole blocks of 64 bytes but for the last.
    #[inline(always)]
    pub fn read(bytes: &[u8], mut look: impl FnMut(&[u32])) {
        // SAFETY: any four bytes make a word.
        let words = |bytes| unsafe { <[u8]>::align_to::<u32>(bytes) };
        if let ([], all, []) = words(bytes) {
            return look(all);
        }
        let mut copy = [0; 64];
        for piece in bytes.chunks(size_of_val(&copy)) {
            for (word, bytes) in copy.iter_mut().zip(piece.as_chunks().0) {
                *word = u32::from_ne_bytes(*bytes);
            }
            look(&copy[..piece.len() / 4]);
        }
        wipe(&mut copy);
    }

    /// Has `change` work on `bytes` as blocks. The last is filled up with anything.
    #[inline(always)]
    pub fn change(mut bytes: &mut [u8], mut change: impl FnMut(&mut [[u32; 16]])) {
        fn blocks(bytes: &mut [u8]) -> (&mut [u8], &mut [[u32; 16]], &mut [u8]) {
            // SAFETY: any four bytes make a word, and the other way round.
            unsafe { bytes.align_to_mut() }
        }
        if bytes.as_ptr().cast::<u32>().is_aligned() {
            let (_, whole, rest) = blocks(bytes);
            change(whole);
            bytes = rest;
        }
        if !bytes.is_empty() {
            let mut copy = Self([0; 256]);
            for piece in bytes.chunks_mut(size_of::<Self>()) {
                copy.0[..piece.len()].copy_from_slice(piece);
                change(blocks(&mut copy.0[..piece.len().next_multiple_of(64)]).1);
                piece.copy_from_slice(&copy.0[..piece.len()]);
            }
            wipe(&mut copy.0);
        }
    }
}
