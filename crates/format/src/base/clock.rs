use std::time::SystemTime;

/// Like [`SystemTime::now`], which on 32-bit musl panics after 2038.
pub fn now() -> SystemTime {
    #[cfg(all(target_env = "musl", target_pointer_width = "32"))]
    #[allow(unsafe_code)]
    {
        // SAFETY: this is musl's signature. Its `timespec` pads the nanoseconds to 64 bits.
        unsafe extern "C" {
            safe fn __clock_gettime64(clock: i32, time: &mut [i64; 2]) -> i32;
        }
        const REALTIME: i32 = 0;
        let mut time = [0; 2];
        __clock_gettime64(REALTIME, &mut time);
        SystemTime::UNIX_EPOCH + std::time::Duration::new(time[0].max(0) as u64, time[1] as u32)
    }
    #[cfg(not(all(target_env = "musl", target_pointer_width = "32")))]
    SystemTime::now()
}
