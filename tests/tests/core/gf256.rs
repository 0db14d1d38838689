//! The field arithmetic of repair data.

use sivcrypt_core::Backend;
use sivcrypt_core::gf256::{Multiplier, invert, multiply};
use sivcrypt_tests::reference::gf256 as reference;
use sivcrypt_tests::{Rng, isa_l, random_bytes};

fn check(matrix: &[u8], sources: &[Vec<u8>], before: &[Vec<u8>], after: &[Vec<u8>]) {
    let sources: Vec<_> = sources.iter().map(Vec::as_slice).collect();
    for kernel in Multiplier::available(Backend::detect()) {
        let mut sums = before.to_vec();
        kernel.multiply_add(
            matrix,
            &sources,
            &mut Vec::from_iter(sums.iter_mut().map(Vec::as_mut_slice)),
        );
        assert!(
            sums == after,
            "{kernel:?}, {} x {}, {} bytes",
            sums.len(),
            sources.len(),
            sums[0].len()
        );
    }
}

fn check_with_reference(matrix: &[u8], sources: &[Vec<u8>], before: &[Vec<u8>]) {
    let mut after = before.to_vec();
    for (index, &factor) in matrix.iter().enumerate() {
        reference::multiply_add(
            factor,
            &sources[index % sources.len()],
            &mut after[index / sources.len()],
        );
    }
    check(matrix, sources, before, &after);
}

fn strings(rng: &mut Rng, count: usize, len: usize) -> Vec<Vec<u8>> {
    (0..count).map(|_| random_bytes(rng, len)).collect()
}

#[test]
fn every_product_and_inverse_is_right() {
    let all: Vec<u8> = (0..=255).collect();
    check_with_reference(&all, std::slice::from_ref(&all), &vec![vec![0; 256]; 256]);
    for a in 1..=255 {
        assert_eq!(reference::multiply(a, invert(a)), 1);
        assert!(all.iter().all(|&b| multiply(a, b) == reference::multiply(a, b)));
    }
}

#[test]
fn every_kernel_agrees_on_both_sides_of_each_stride() {
    let mut rng = Rng::with_seed(13);
    let lengths =
        [0, 1, 7, 8, 15, 16, 31, 32, 33, 127, 128, 129, 255, 256, 4064].map(|len| (3, 2, len));
    let shapes =
        (1..=17).flat_map(|rows| [0, 1, 15, 16, 17, 33].map(|sources| (rows, sources, 131)));
    for (rows, sources, len) in lengths.into_iter().chain(shapes) {
        let matrix = random_bytes(&mut rng, rows * sources);
        check_with_reference(
            &matrix,
            &strings(&mut rng, sources, len),
            &strings(&mut rng, rows, len),
        );
    }
}

#[test]
fn a_cap_holds_for_the_field_too() {
    assert_eq!(Multiplier::new(Backend::capped("portable").unwrap()).name(), "portable");
}

#[test]
#[ignore = "needs ISA-L"]
fn every_kernel_agrees_with_isa_l_on_the_matrix_of_the_format() {
    let mut rng = Rng::with_seed(14);
    for rows in [1, 7, 128] {
        let (peer, sources) = (isa_l::Encoder::new(128, rows), strings(&mut rng, 128, 4064));
        let ours = (0..rows as u8).flat_map(|row| (0..128).map(move |j| invert((128 + row) ^ j)));
        assert_eq!(ours.collect::<Vec<_>>(), peer.matrix);

        let mut parity = vec![vec![0; 4064]; rows];
        let inputs: Vec<_> = sources.iter().map(Vec::as_slice).collect();
        peer.encode(&inputs, &mut Vec::from_iter(parity.iter_mut().map(Vec::as_mut_slice)));
        check(&peer.matrix, &sources, &vec![vec![0; 4064]; rows], &parity);
    }
}
