/// Zeroes memory at the speed of `memset`.
#[inline]
pub(crate) fn wipe<T: Copy + Default>(secret: &mut [T]) {
    wipe_with(secret, T::default());
}

/// For a type with no default. The barrier keeps the stores from being optimised away.
#[inline]
pub(crate) fn wipe_with<T: Copy>(secret: &mut [T], zero: T) {
    secret.fill(zero);
    zeroize::optimization_barrier(secret);
}
