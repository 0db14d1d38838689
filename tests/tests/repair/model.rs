//! A slow writer of repair data, made from the specification alone.

use std::sync::LazyLock;

use sha2::{Digest, Sha256};
use sivcrypt_tests::reference::gf256::multiply;

pub const BLOCK: usize = 4096;
pub const BODY: usize = 4064;
pub const GROUP: usize = 4096 * BODY;

static PRODUCTS: LazyLock<Vec<[u8; 256]>> =
    LazyLock::new(|| (0..=255).map(|a| std::array::from_fn(|b| multiply(a, b as u8))).collect());

static CRC_STEPS: LazyLock<[u32; 256]> = LazyLock::new(|| {
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78);
    std::array::from_fn(|byte| (0..8).fold(byte as u32, step))
});

/// Gives a block its checksum.
pub fn seal(block: &mut [u8]) {
    let steps = &*CRC_STEPS;
    let crc = block[..4092]
        .iter()
        .fold(!0, |crc, &byte| (crc >> 8) ^ steps[usize::from(crc as u8 ^ byte)]);
    block[4092..BLOCK].copy_from_slice(&(!crc).to_le_bytes());
}

pub fn wrap(stream: &[u8], percent: u8) -> Vec<u8> {
    let (id, mut file) = (Sha256::digest(&stream[..stream.len().min(BODY)]), Vec::new());
    for group in 0..=stream.len() / GROUP {
        let bytes = &stream[group * GROUP..stream.len().min((group + 1) * GROUP)];
        let n = 4096.min(bytes.len() / BODY + 1);
        let k = if group == 0 { n } else { 4096 };
        let (c, m) = (k.min(32), (k.div_ceil(32) * usize::from(percent)).div_ceil(100));
        let mut bodies = bytes.to_vec();
        bodies.resize((n + m * c) * BODY, 0);
        let (data, parity) = bodies.split_at_mut(n * BODY);
        for (index, sum) in parity.chunks_mut(BODY).enumerate() {
            for p in ((n + index) % c..n).step_by(c) {
                let divisor = (128 + index / c) ^ (p / 32);
                let inverse = PRODUCTS[divisor].iter().position(|&product| product == 1).unwrap();
                let products = &PRODUCTS[inverse];
                for (sum, &byte) in sum.iter_mut().zip(&data[p * BODY..]) {
                    *sum ^= products[usize::from(byte)];
                }
            }
        }
        for (p, body) in bodies.chunks(BODY).enumerate() {
            let count = bytes.len().min((p + 1) * BODY) as u32;
            let place = [
                &(p as u16).to_le_bytes()[..],
                &(group as u32).to_le_bytes(),
                &count.to_le_bytes(),
            ]
            .concat();
            let mut block =
                [b"\x89SIV\r\n\x1a\n\x81", &[percent][..], &place, &id[..8], body, &[0; 4]]
                    .concat();
            seal(&mut block);
            file.extend(block);
        }
    }
    file
}
