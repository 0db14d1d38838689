//! `sivcrypt._native`, which the Python package wraps. It holds no format logic.
//!
//! All work runs without the GIL, which is taken again for each call on a Python object.
//!
//! # Layers
//!
//! 1. `failure`, `raw`: exceptions and warnings; a Python buffer as a slice
//! 2. `source`, `sink`, `handle`, `report`, `plugin`: inputs, outputs, shared adapters, findings, and a
//!    plugin's session
//! 3. `secrets`, `keys`, `locks`: reading credentials; those that open files, and that lock them
//! 4. `files`, `log`, `whole`, `repair`, `archives`: file objects, and work on whole files

mod archives;
mod failure;
mod files;
mod handle;
mod keys;
mod locks;
mod log;
mod plugin;
mod raw;
mod repair;
mod report;
mod secrets;
mod sink;
mod source;
mod whole;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::archives::{list_archive, unpack};
    #[pymodule_export]
    use crate::files::{Reader, Writer};
    #[pymodule_export]
    use crate::keys::Keys;
    #[pymodule_export]
    use crate::locks::Locks;
    #[pymodule_export]
    use crate::log::Run;
    #[pymodule_export]
    use crate::repair::{check_blocks, parity_of, repair_in_place, repair_to};
    #[pymodule_export]
    use crate::whole::{decrypt, encrypt, verify};
}
