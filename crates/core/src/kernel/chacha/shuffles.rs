//! Rotations by whole bytes, as orders for x86's byte shuffle.
//!
//! The kernels apply them in assembly. Where the compiler can see an order, it splits the shuffle
//! in two, or moves it across an XOR and doubles it.

#[repr(C, align(32))]
pub(in crate::kernel) struct Order([u8; 32]);

const fn rotation(bytes: usize) -> Order {
    let (mut order, mut index) = ([0; 32], 0);
    while index < 32 {
        order[index] = (index % 16 / 4 * 4 + (index + 4 - bytes) % 4) as u8;
        index += 1;
    }
    Order(order)
}

/// By 16 bits, and by 8.
pub(in crate::kernel) static ROTATIONS: [Order; 2] = [rotation(2), rotation(1)];
