//! Intel's ISA-L, loaded at run time: the library that `ISA_L` names, or else the system's.

use std::ffi::{CStr, c_char, c_int};

use libloading::Library;

type Version = unsafe extern "C" fn() -> *const c_char;
type Cauchy = unsafe extern "C" fn(*mut u8, c_int, c_int);
type InitTables = unsafe extern "C" fn(c_int, c_int, *const u8, *mut u8);
type Encode =
    unsafe extern "C" fn(c_int, c_int, c_int, *const u8, *const *const u8, *const *mut u8);

/// Its erasure code, for the Cauchy matrix that it makes itself.
pub struct Encoder {
    /// A row for each parity block, and a column for each source.
    pub matrix: Vec<u8>,
    /// Versions before 2.31 do not say, and have no GFNI.
    pub version: String,
    sources: usize,
    tables: Vec<u8>,
    encode: Encode,
    _library: Library,
}

impl Encoder {
    /// Panics if there is no ISA-L.
    pub fn new(sources: usize, rows: usize) -> Self {
        let name = std::env::var_os("ISA_L").unwrap_or("libisal.so.2".into());
        let (mut full, mut tables) =
            (vec![0; (sources + rows) * sources], vec![0; 32 * rows * sources]);
        // SAFETY: these are the signatures and the sizes in ISA-L's erasure_code.h.
        unsafe {
            let library = Library::new(name).expect("ISA-L is installed");
            let cauchy = library.get::<Cauchy>("gf_gen_cauchy1_matrix").unwrap();
            cauchy(full.as_mut_ptr(), (sources + rows) as c_int, sources as c_int);
            let matrix = full.split_off(sources * sources);
            let init = library.get::<InitTables>("ec_init_tables").unwrap();
            init(sources as c_int, rows as c_int, matrix.as_ptr(), tables.as_mut_ptr());
            let encode = *library.get::<Encode>("ec_encode_data").unwrap();
            let version = library.get::<Version>("isal_get_version_str");
            let version = version
                .map_or("before 2.31".into(), |get| CStr::from_ptr(get()).to_string_lossy().into());
            Self { matrix, version, sources, tables, encode, _library: library }
        }
    }

    /// Overwrites `parity`.
    pub fn encode(&self, sources: &[&[u8]], parity: &mut [&mut [u8]]) {
        let len = sources[0].len();
        assert!(sources.len() == self.sources && parity.len() * self.sources == self.matrix.len());
        assert!(sources.iter().all(|s| s.len() == len) && parity.iter().all(|s| s.len() == len));
        let inputs: Vec<_> = sources.iter().map(|source| source.as_ptr()).collect();
        let outputs: Vec<_> = parity.iter_mut().map(|row| row.as_mut_ptr()).collect();
        let [len, columns, rows] = [len, inputs.len(), outputs.len()].map(|count| count as c_int);
        // SAFETY: the counts are those of the tables, and every string has `len` bytes.
        unsafe {
            (self.encode)(
                len,
                columns,
                rows,
                self.tables.as_ptr(),
                inputs.as_ptr(),
                outputs.as_ptr(),
            )
        }
    }
}
