//! The kernel for every other CPU, on the constant-time `aes` crate.

use aes::Aes128Enc;
use aes::cipher::{BlockCipherEncrypt, KeyInit};

use super::batch::{BATCH, Ice2Kernel, Masks, double};
use crate::block::{Block, xor};

pub(super) struct Portable;

impl Ice2Kernel for Portable {
    fn encrypt(&self, masks: Masks, input: &Block, output: &mut [Block], count: usize) {
        for (index, block) in output[..count].iter_mut().enumerate() {
            *block = xor(*input, masks.whitening[index]);
            Aes128Enc::new((&masks.keys[index]).into()).encrypt_block(block.into());
            *block = xor(*block, masks.whitening[index]);
        }
    }

    fn advance(&self, masks: &mut [Block; BATCH]) {
        let mut element = u128::from_le_bytes(masks[BATCH - 1]);
        for mask in masks {
            element = double(element);
            *mask = element.to_le_bytes();
        }
    }
}
