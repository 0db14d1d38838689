//! The known answers in `../shared/vectors`, read where they are.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// The path of a file of known answers. A test that calls this is marked
/// [`#[needs_vectors]`](crate::needs_vectors).
///
/// # Panics
///
/// If the file is missing.
pub fn path(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/vectors").join(name);
    assert!(path.exists(), "../shared/vectors/{name} is missing");
    path
}

/// The entries of one list in `NAME.json`, of which there is at least one.
pub fn list(name: &str, list: &str) -> Vec<Vector> {
    let path = path(&format!("{name}.json"));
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
