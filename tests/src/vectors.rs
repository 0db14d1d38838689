//! The known answers in `../shared/vectors`, read where they are.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// The path of a file of known answers, or `None` after saying that the test is skipped.
///
/// # Panics
///
/// If the file is missing and `CI` is set.
pub fn path(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/vectors").join(name);
    if path.exists() {
        return Some(path);
    }
    assert!(
        std::env::var_os("CI").is_none(),
        "../shared/vectors/{name} is missing, and CI needs it"
    );
    // Straight to the descriptor: the test harness hides `eprintln!` in a test that passes.
    let _ = writeln!(std::io::stderr(), "SKIPPED: ../shared/vectors/{name} is missing");
    None
}

/// The entries of one list in `NAME.json`. There are none if the file is skipped.
pub fn list(name: &str, list: &str) -> Vec<Vector> {
    let Some(path) = path(&format!("{name}.json")) else { return Vec::new() };
    let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let entries: Vec<_> = file[list].as_array().unwrap().iter().cloned().map(Vector).collect();
    assert!(!entries.is_empty(), "{name}.json has no {list}");
    entries
}

/// The main list of `NAME.json`.
pub fn load(name: &str) -> Vec<Vector> {
    list(name, "vectors")
}

/// One known answer.
#[derive(Debug)]
pub struct Vector(pub Value);

impl Vector {
    /// A hex field.
    pub fn bytes(&self, field: &str) -> Vec<u8> {
        hex::decode(self.text(field)).unwrap()
    }

    /// A hex field of known length.
    pub fn array<const N: usize>(&self, field: &str) -> [u8; N] {
        self.bytes(field).try_into().unwrap()
    }

    /// A string field.
    pub fn text(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_else(|| panic!("no text in {field}"))
    }

    /// A field that lists strings.
    pub fn texts(&self, field: &str) -> Vec<&str> {
        self.0[field].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
    }

    /// An integer field.
    pub fn number(&self, field: &str) -> u64 {
        self.0[field].as_u64().unwrap()
    }
}
