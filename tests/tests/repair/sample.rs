//! Files with repair data, and what every reader must make of them.

use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::sync::LazyLock;

use sivcrypt_format::{
    Container, Decryptor, Encryptor, EncryptorBuilder, Error, ErrorKind, Input, Key, RepairReport,
    Repairer, Unlocked,
};
use sivcrypt_tests::pattern;

use crate::model::{BLOCK, GROUP};

/// At 5%, the blocks of a full group, and how many in a row can be lost.
pub const GROUP_BLOCKS: usize = 4096 + LIMIT;
pub const LIMIT: usize = 7 * 32;

static KEY: LazyLock<Key> = LazyLock::new(|| Key::generate().unwrap());

/// A full group, and a last one of 100 data blocks.
pub static LARGE: LazyLock<Sample> = LazyLock::new(|| Sample::new(GROUP + 400_000, 5));

pub fn builder() -> EncryptorBuilder {
    Encryptor::builder().key(KEY.clone())
}

pub fn decryptor() -> Decryptor {
    Decryptor::new().key(KEY.clone())
}

pub fn unlock(input: Input<'_>) -> Result<Unlocked<'_>, Error> {
    decryptor().unlock(Container::open(input)?)
}

/// As a file, and as a pipe.
pub fn inputs(file: &[u8]) -> [Input<'_>; 2] {
    [Input::positioned(file), Input::stream(file)]
}

pub fn written(repairer: Repairer<'_>) -> Result<Vec<u8>, Error> {
    let mut output = Vec::new();
    repairer.write(&mut output).map(|_| output)
}

pub fn check(file: &[u8]) -> RepairReport {
    Repairer::new(Input::positioned(file)).check().unwrap()
}

pub fn blocks(range: Range<usize>) -> Range<usize> {
    range.start * BLOCK..range.end * BLOCK
}

pub struct Sample {
    pub plaintext: Vec<u8>,
    pub file: Vec<u8>,
}

impl Sample {
    pub fn new(len: usize, percent: u8) -> Self {
        let (plaintext, mut file) = (pattern(len), Vec::new());
        let encryptor = builder().parity(percent).build().unwrap();
        encryptor.encrypt(Input::positioned(&plaintext[..]), &mut file).unwrap();
        Self { plaintext, file }
    }

    pub fn blocks(&self) -> usize {
        self.file.len() / BLOCK
    }

    pub fn edited(&self, edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut file = self.file.clone();
        edit(&mut file);
        file
    }

    pub fn zeroed(&self, run: Range<usize>) -> Vec<u8> {
        self.edited(|file| file[blocks(run)].fill(0))
    }

    /// Every reader gives everything, and they agree on how many blocks were lost.
    #[track_caller]
    pub fn survives(&self, file: &[u8], lost_blocks: usize) {
        for input in inputs(file) {
            let mut output = Vec::new();
            let findings = unlock(input).unwrap().copy_to(&mut output).unwrap();
            assert!(output == self.plaintext && findings.is_intact());
            let report = findings.repair().unwrap();
            assert!(
                report.is_repairable() && report.lost_blocks == lost_blocks as u64,
                "{report:?}"
            );
        }
        let mut output = Vec::new();
        let report = Repairer::new(Input::stream(file)).write(&mut output).unwrap();
        assert!(output == self.file);
        assert!(
            report.lost_blocks == lost_blocks as u64 && report.margin_used_percent <= 100,
            "{report:?}"
        );
    }

    /// No reader succeeds, and none gives a wrong byte.
    #[track_caller]
    pub fn is_past_the_limit(&self, file: &[u8]) {
        for input in inputs(file) {
            let mut output = Vec::new();
            let error = unlock(input).and_then(|file| file.decrypt(&mut output)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
            assert!(self.plaintext.starts_with(&output));
        }
        let mut output = Vec::new();
        let read = |mut reader: sivcrypt_format::Reader| reader.read_to_end(&mut output);
        assert!(
            decryptor().reader(Cursor::new(file)).map_err(io::Error::from).and_then(read).is_err()
        );
        assert!(self.plaintext.starts_with(&output));

        output.clear();
        let error = Repairer::new(Input::positioned(file)).write(&mut output).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
        assert!(self.file.starts_with(&output));
    }
}
