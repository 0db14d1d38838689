//! `sivcrypt._native`, which the Python package wraps. `sivcrypt-ops` does the work.
//!
//! All work runs without the GIL, which is taken again for each call on a Python object.
//!
//! # Layers
//!
//! 1. `caller`, `raw`: exceptions, warnings, prompts and Ctrl-C; a Python buffer as a slice
//! 2. `places`, `credentials`, `handle`, `report`: inputs and outputs; keys and locks; shared adapters;
//!    findings
//! 3. `files`, `whole`, `archives`, `series`: file objects; work on whole files, on trees, and on folders of
//!    archives

mod archives;
mod caller;
mod credentials;
mod files;
mod handle;
mod places;
mod raw;
mod report;
mod series;
mod whole;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::archives::{list_archive, pack, unpack};
    #[pymodule_export]
    use crate::credentials::{Keys, Locks, keygen};
    #[pymodule_export]
    use crate::files::{Reader, Run, Writer};
    #[pymodule_export]
    use crate::series::{history, prune, verify_folder};
    #[pymodule_export]
    use crate::whole::{decrypt, encrypt, rekey, repair, verify};
}
