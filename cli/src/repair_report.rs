//! What the commands say of a file's repair blocks.

use std::fmt::Display;

use sivcrypt_format::{Error, RepairReport};

use crate::failure::{Failure, Status};
use crate::ui;

/// The damage in a file that can be mended.
pub fn describe(report: &RepairReport) -> String {
    let blocks = match report.lost_blocks {
        0 => return "bytes were inserted or moved".into(),
        1 => "1 block of 4 KiB is lost".into(),
        count => format!("{count} blocks of 4 KiB are lost"),
    };
    let moved = if report.displaced { " and others are out of place" } else { "" };
    format!("{blocks}{moved}, which uses {}% of the repair margin", report.margin_used_percent)
}

/// The verdict of a command that only reads.
pub fn damage(report: &RepairReport) -> Option<Failure> {
    if !report.is_repairable() {
        return Some(Error::BeyondRepair(Box::new(report.clone())).into());
    }
    (!report.is_whole()).then(|| {
        Failure::new(Status::Damaged, format!("the file is damaged: {}", describe(report)))
            .hint("`sivcrypt repair` mends all of it, and needs no key")
    })
}

/// For a command that got all it needed from a damaged file.
pub fn warn_if_mended(report: &RepairReport, name: impl Display) {
    if report.lost_blocks > 0 || report.displaced {
        let damage = describe(report);
        ui::warn(format_args!("{name}: the output is whole, but {damage}; run `sivcrypt repair`"));
    }
}
