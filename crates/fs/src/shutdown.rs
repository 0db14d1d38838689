//! Temporary names, and how a program that catches signals gets rid of them.
//!
//! Its handler calls [`begin`]. Another thread then calls [`remove_temporary_names`], and ends the
//! process. Without that, a signal can leave a file for which [`is_temporary_name`] holds.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use crate::sys::folder::Folder;

const PREFIX: &str = ".sivcrypt-";
const RANDOM_CHARACTERS: usize = 10;

type Names = BTreeMap<OsString, Arc<Folder>>;
type Cleanups = BTreeMap<usize, Box<dyn FnOnce() + Send>>;

/// Names come and go only under this lock.
static NAMES: Mutex<Names> = Mutex::new(BTreeMap::new());
static CLEANUPS: Mutex<Cleanups> = Mutex::new(BTreeMap::new());
static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static CATCH_SIGNALS: OnceLock<fn()> = OnceLock::new();

fn names() -> MutexGuard<'static, Names> {
    NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has `catch_signals` called before each temporary name is made. Most runs never make one.
pub fn before_temporary_names(catch_signals: fn()) {
    let _ = CATCH_SIGNALS.set(catch_signals);
}

/// From now on no output gets its name, and no pipe seems to end. Safe in a signal handler.
pub fn begin() {
    HAS_BEGUN.store(true, Ordering::SeqCst);
}

/// Never returns after [`begin`], so that work cannot outrun the thread that ends the process.
pub fn halt_if_begun() {
    while HAS_BEGUN.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// No new name can be made until the result is dropped.
#[must_use]
pub fn remove_temporary_names() -> impl Sized {
    let (mut cleanups, names) = (cleanups(), names());
    std::mem::take(&mut *cleanups).into_values().for_each(|remove| remove());
    names.iter().for_each(|(name, folder)| drop(folder.remove(name)));
    (cleanups, names)
}

/// The same, for a thread that is about to abort the process, and may itself hold a lock.
pub fn remove_in_emergency() {
    begin();
    if let Some(mut cleanups) = soon(&CLEANUPS) {
        std::mem::take(&mut *cleanups).into_values().for_each(|remove| remove());
        std::mem::forget(cleanups);
    }
    if let Some(names) = soon(&NAMES) {
        names.iter().for_each(|(name, folder)| drop(folder.remove(name)));
        std::mem::forget(names);
    }
}

/// Waits about a second for a lock.
fn soon<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    let pause = |_: &_| std::thread::sleep(Duration::from_millis(1));
    (0..1000).find_map(|_| mutex.try_lock().inspect_err(pause).ok())
}

/// For a program in which a panic aborts, and so runs no destructor.
pub fn remove_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        remove_in_emergency();
        report(panic);
    }));
}

/// A name for which [`is_temporary_name`] holds. It may be taken.
pub fn temporary_name() -> OsString {
    let random: String = (0..RANDOM_CHARACTERS).map(|_| fastrand::alphanumeric()).collect();
    format!("{PREFIX}{random}").into()
}

fn cleanups() -> MutexGuard<'static, Cleanups> {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The removal of something temporary that the caller made. It runs when this is dropped, or in
/// [`remove_temporary_names`].
#[derive(Debug)]
pub struct Cleanup(usize);

impl Cleanup {
    /// `remove` must not use this module.
    pub fn new(remove: impl FnOnce() + Send + 'static) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        CATCH_SIGNALS.get().inspect(|catch_signals| catch_signals());
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        // Removing takes some memory, and the lack of that may be why it is called for.
        let reserve = std::hint::black_box(Vec::<u8>::with_capacity(256 << 10));
        let remove = Box::new(move || (drop(reserve), remove()).1);
        cleanups().insert(number, remove);
        Self(number)
    }

    /// Runs `first`, the removal, and `then`. A signal waits for all three.
    pub fn run_between<T, U>(self, first: impl FnOnce() -> T, then: impl FnOnce(T) -> U) -> U {
        halt_if_begun();
        let mut cleanups = cleanups();
        let result = first();
        cleanups.remove(&self.0).into_iter().for_each(|remove| remove());
        then(result)
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        if let Some(remove) = cleanups().remove(&self.0) {
            remove();
        }
    }
}

/// Whether a file is unfinished, or left over from a run that was killed. It may hold a seed.
pub fn is_temporary_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().strip_prefix(PREFIX.as_bytes()).is_some_and(|rest| {
        rest.len() == RANDOM_CHARACTERS && rest.iter().all(u8::is_ascii_alphanumeric)
    })
}

/// A file's name while it is not yet in its place. Dropping it removes the file.
pub(crate) struct TemporaryName(OsString);

impl TemporaryName {
    /// Calls `create` with new names until it finds one free.
    pub fn create<T>(
        folder: &Arc<Folder>,
        create: impl Fn(&OsStr) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        const TRIES: usize = 1 << 16;
        CATCH_SIGNALS.get().inspect(|catch_signals| catch_signals());
        let mut names = names();
        for _ in 0..TRIES {
            let name = temporary_name();
            match (!names.contains_key(&name)).then(|| create(&name)) {
                Some(Ok(created)) => {
                    names.insert(name.clone(), folder.clone());
                    return Ok((created, Self(name)));
                }
                Some(Err(error)) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        Err(io::Error::other("every temporary name is taken"))
    }

    /// Runs `step` where no clean-up can come between. If the flag that it returns is set, the name
    /// is gone or has to stay, and is not removed later.
    pub fn settle<T>(&self, step: impl FnOnce(&OsStr) -> (T, bool)) -> T {
        halt_if_begun();
        let mut names = names();
        let (result, is_settled) = step(&self.0);
        if is_settled {
            names.remove(&self.0);
        }
        result
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        let mut names = names();
        if let Some(folder) = names.remove(&self.0) {
            let _ = folder.remove(&self.0);
        }
    }
}
