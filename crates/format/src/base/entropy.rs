//! What the system offers: noise that is never trusted or waited for, and randomness that is both.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use portable_atomic::AtomicU64;
use zeroize::Zeroizing;

use super::clock;
use super::error::Error;
use super::secret::{Extractor, Secret};
use super::variation::{self, Jitter};

/// Random bytes if they come at once, the clocks, what tells this process from others, and a draw
/// from the CPU's generator or else the timer's jitter.
pub(crate) fn noise() -> Zeroizing<Vec<u8>> {
    // Keeps the files of one run apart when every other source is dead.
    static DRAWS: AtomicU64 = AtomicU64::new(0);
    static MACHINE: OnceLock<Vec<u8>> = OnceLock::new();

    let mut random = Zeroizing::new([0; 32]);
    let random: &[u8] = if fill_without_waiting(&mut *random) { &*random } else { &[] };
    let moment = format!(
        "{:?} {:?} {} {}",
        clock::now(),
        Instant::now(),
        std::process::id(),
        DRAWS.fetch_add(1, Ordering::Relaxed)
    );
    let from_cpu = variation::cpu_random();
    let hardware = from_cpu.as_ref().unwrap_or_else(|| &Jitter::of_process().digest).expose();
    Zeroizing::new([random, moment.as_bytes(), MACHINE.get_or_init(machine), hardware].concat())
}

#[cfg(unix)]
fn machine() -> Vec<u8> {
    let id = std::fs::read("/etc/machine-id").unwrap_or_default();
    [rustix::system::uname().nodename().to_bytes(), &id].concat()
}

#[cfg(not(unix))]
fn machine() -> Vec<u8> {
    std::env::var_os("COMPUTERNAME").unwrap_or_default().into_encoded_bytes()
}

#[cfg(target_os = "linux")]
fn fill_without_waiting(bytes: &mut [u8]) -> bool {
    use rustix::rand::{GetRandomFlags, getrandom};
    use std::io::Read;

    // INSECURE came with Linux 5.6. Before that, only the device gives bytes from an unready pool.
    let len = bytes.len();
    [GetRandomFlags::INSECURE, GetRandomFlags::NONBLOCK]
        .into_iter()
        .any(|flags| getrandom(&mut *bytes, flags) == Ok(len))
        || std::fs::File::open("/dev/urandom")
            .and_then(|mut device| device.read_exact(bytes))
            .is_ok()
}

/// macOS and Windows seed their generators before any program runs.
#[cfg(not(target_os = "linux"))]
fn fill_without_waiting(bytes: &mut [u8]) -> bool {
    getrandom::fill(bytes).is_ok()
}

/// Whether making a key would go ahead at once. Early in boot, Linux makes it wait for entropy.
pub fn entropy_is_ready() -> bool {
    #[cfg(target_os = "linux")]
    return rustix::rand::getrandom(&mut [0; 1], rustix::rand::GetRandomFlags::NONBLOCK)
        != Err(rustix::io::Errno::AGAIN);
    #[cfg(not(target_os = "linux"))]
    true
}

/// The randomness for one new key, seed, identity or signing key, each of which is made `From` it.
pub struct NewSecret(pub(crate) Secret);

impl NewSecret {
    /// Waits for the system's generator, and refuses one that is visibly stuck. One that replays
    /// cannot be seen, so the CPU's generator and the timer's jitter are mixed in, and one of
    /// them must work unless the caller trusts the system's.
    pub fn draw(trusts_generator: bool) -> Result<Self, Error> {
        let (system, from_cpu) = (random_secret()?, variation::cpu_random());
        let jitter = Jitter::measure();
        if !trusts_generator && from_cpu.is_none() && !jitter.is_healthy() {
            return Err(Error::OnlySystemGenerator);
        }
        let sources = [system, from_cpu.unwrap_or_default(), jitter.digest];
        let start = Extractor::new("sivcrypt/v1 new secret");
        Ok(Self(sources.iter().fold(start, |all, source| all.field(&[source.expose()])).finish()))
    }
}

/// Waits for the system's generator.
pub(crate) fn random_secret() -> Result<Secret, Error> {
    draw_checked(|bytes| fill_when_ready(bytes).map_err(|error| Error::Entropy(Arc::new(error))))
}

/// The `getrandom` crate looks the system call up with `dlsym`. In a static binary that fails, and
/// it turns to `/dev`, which a container may lack. So it serves only where the call is refused.
pub(crate) fn fill_when_ready(bytes: &mut [u8]) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::rand::{GetRandomFlags, getrandom};
        let draw = || getrandom(&mut *bytes, GetRandomFlags::empty());
        if rustix::io::retry_on_intr(draw) == Ok(bytes.len()) {
            return Ok(());
        }
    }
    Ok(getrandom::fill(bytes)?)
}

/// The statistics run on spare draws from before and after, so that none depends on the secret.
/// A generator that replays the same good-looking stream on every run cannot be seen from here.
fn draw_checked(mut fill: impl FnMut(&mut [u8]) -> Result<(), Error>) -> Result<Secret, Error> {
    let mut draws: [Secret; 3] = Default::default();
    draws.iter_mut().try_for_each(|draw| fill(draw.expose_mut()))?;
    let [before, secret, after] = draws;
    let repeats = secret.equals(&before) | secret.equals(&after) | before.equals(&after);
    if repeats || is_patterned(before.expose()) || is_patterned(after.expose()) {
        return Err(Error::StuckGenerator);
    }
    Ok(secret)
}

/// Catches constants, counters and short cycles. Random bytes fail about once in 2^78 draws.
fn is_patterned(bytes: &[u8; 32]) -> bool {
    let mut steps: Vec<u8> = bytes.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
    steps.sort_unstable();
    steps.dedup();
    steps.len() < 12
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw_from(mut byte: impl FnMut(usize) -> u8) -> Result<Secret, Error> {
        let mut positions = 0..;
        draw_checked(|bytes| {
            bytes
                .iter_mut()
                .zip(&mut positions)
                .for_each(|(slot, position)| *slot = byte(position));
            Ok(())
        })
    }

    #[test]
    fn a_visibly_stuck_generator_is_refused() {
        let good = |position: usize| blake3::hash(&(position as u64).to_le_bytes()).as_bytes()[0];
        assert!(draw_from(good).is_ok());
        for period in [1, 4, 7, 32, 64] {
            assert!(
                matches!(draw_from(|position| good(position % period)), Err(Error::StuckGenerator)),
                "{period}"
            );
        }
        assert!(matches!(draw_from(|position| position as u8), Err(Error::StuckGenerator)));
    }
}
