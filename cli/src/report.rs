//! The parts that JSON reports share.

use std::ops::Range;

use serde::Serialize;
use sivcrypt_format::{Gap, Signer};
use sivcrypt_ops::{Failure, Status, redact};

use crate::plan::job::Origin;

#[derive(Serialize)]
pub struct SignerReport {
    pub fingerprint: String,
    name: Option<String>,
    trusted: bool,
}

impl SignerReport {
    /// A signer counts as trusted only if it is `listed`, and the file has `passed` every check.
    pub fn new(claimed: &Signer, listed: &[Signer], passed: bool) -> Self {
        let entry = listed.iter().find(|signer| signer.has_key_of(claimed));
        Self {
            fingerprint: claimed.fingerprint(),
            name: entry.and_then(Signer::name).map(String::from),
            trusted: entry.is_some() && passed,
        }
    }
}

#[derive(Serialize)]
pub struct GapReport {
    offset: u64,
    stored_offset: u64,
    torn_bytes: u64,
    lacks_signature: bool,
}

impl From<&Gap> for GapReport {
    fn from(gap: &Gap) -> Self {
        let Gap { offset, torn, lacks_signature, .. } = gap.clone();
        Self {
            offset,
            stored_offset: torn.start,
            torn_bytes: torn.end - torn.start,
            lacks_signature,
        }
    }
}

/// A report on a series, with its verdict.
#[derive(Serialize)]
pub struct SeriesLine<'a, T> {
    ok: bool,
    status: u8,
    error: Option<&'a str>,
    #[serde(flatten)]
    report: &'a T,
}

impl<'a, T> SeriesLine<'a, T> {
    pub fn new(report: &'a T, failure: &'a Option<Failure>) -> Self {
        let status = failure.as_ref().map_or(Status::Done, |it| it.status) as u8;
        Self {
            ok: failure.is_none(),
            status,
            error: failure.as_ref().map(|it| &it.message[..]),
            report,
        }
    }
}

/// The fields that every JSON report starts with.
#[derive(Serialize)]
pub struct Verdict {
    file: String,
    pub ok: bool,
    status: u8,
    error: Option<String>,
}

impl Verdict {
    pub fn new(origin: &Origin, failure: Option<&Failure>) -> Self {
        Self::of(if *origin == Origin::Stdin { "-".into() } else { origin.to_string() }, failure)
    }

    pub fn of(file: String, failure: Option<&Failure>) -> Self {
        Self {
            file,
            ok: failure.is_none(),
            status: failure.map_or(Status::Done, |failure| failure.status) as u8,
            error: failure.map(|failure| failure.message.clone()),
        }
    }
}

#[derive(Serialize)]
pub struct Span {
    offset: u64,
    length: u64,
}

impl From<&Range<u64>> for Span {
    fn from(range: &Range<u64>) -> Self {
        Self { offset: range.start, length: range.end - range.start }
    }
}

pub fn json_line(report: &impl Serialize) -> String {
    redact(&serde_json::to_string(report).expect("reports have only text and numbers")) + "\n"
}
