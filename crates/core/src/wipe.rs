/// Zeroes memory at the speed of `memset`. The barrier keeps the stores from being optimised away.
#[inline]
pub(crate) fn wipe<T: Copy + Default>(secret: &mut [T]) {
    secret.fill(T::default());
    zeroize::optimization_barrier(secret);
}
