use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::base::error::{Error, ErrorKind};
use crate::base::repair_report::RepairReport;
use crate::base::threads::lock;

/// A view of the repairs that a reader makes, which outlives the reader.
#[derive(Clone, Debug)]
pub struct RepairMonitor(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    report: Mutex<RepairReport>,
    checks_parity: AtomicBool,
}

impl RepairMonitor {
    pub(super) fn new(parity_percent: u8) -> Self {
        let report = Mutex::new(RepairReport { parity_percent, ..RepairReport::default() });
        Self(Arc::new(Shared { report, checks_parity: AtomicBool::new(false) }))
    }

    /// What has been found so far.
    pub fn report(&self) -> RepairReport {
        self.update(|report| report.clone())
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut RepairReport) -> T) -> T {
        change(&mut lock(&self.0.report))
    }

    /// Fails if anything that was read could not be mended.
    pub(crate) fn require_repairable(&self) -> Result<(), Error> {
        self.update(|report| match report.is_repairable() {
            true => Ok(()),
            false => Err(Error::BeyondRepair(Box::new(report.clone()))),
        })
    }

    /// Names the true cause when the zeros of lost blocks made a header fail.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let cause = self.require_repairable().err();
        cause.filter(|_| error.kind() == ErrorKind::Damaged).unwrap_or(error)
    }

    /// Makes a positional reader check parity blocks too, which is for reads of the whole file.
    pub(crate) fn check_parity(&self) {
        self.0.checks_parity.store(true, Ordering::Relaxed);
    }

    pub(super) fn checks_parity(&self) -> bool {
        self.0.checks_parity.load(Ordering::Relaxed)
    }
}
