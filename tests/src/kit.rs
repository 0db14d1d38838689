//! The conformance kit in `fixtures/kit`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::vectors::Vector;

/// A file that the index names.
pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)
}

/// The bytes of that file.
pub fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

/// The whole index.
pub fn index() -> Value {
    serde_json::from_slice(&read("kit/index.json")).unwrap()
}

/// Its `readers` or its `writers`.
pub fn cases(list: &str) -> Vec<Vector> {
    index()[list].as_array().unwrap().iter().cloned().map(Vector).collect()
}

/// The bytes that an *output* stands for, when it starts at `offset` of the plaintext.
pub fn expand(output: &Value, offset: usize) -> Vec<u8> {
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let mut bytes = crate::pattern(offset + number(&output["bytes"])).split_off(offset);
    for zeros in output["zeros"].as_array().into_iter().flatten() {
        bytes[number(&zeros[0])..][..number(&zeros[1])].fill(0);
    }
    bytes
}

/// What a case expects, and whether it must all come.
pub fn expected(case: &Vector) -> (&Value, bool) {
    case.0.get("gives").map_or((&case.0["at_most"], false), |all| (all, true))
}

/// Whether a reader may give this for a case.
pub fn allows(case: &Vector, released: &[u8]) -> bool {
    let (most, is_exact) = expected(case);
    let most = expand(most, case.0["offset"].as_u64().unwrap_or(0) as usize);
    if is_exact { most == released } else { most.starts_with(released) }
}
