//! Whatever a plugin says, or its slot holds, gives an error or a file that opens.
#![no_main]

use std::io::{self, Cursor, Read, Write};
use std::sync::{Arc, Mutex};

use arbitrary::Arbitrary;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use sha2::{Digest, Sha256};
use sivcrypt_format::{Decryptor, Encryptor, Error, Input, Plugin, PluginRunner, PluginSession};
use sivcrypt_fuzz::edit::{self, Edit};
use zeroize::Zeroizing;

const IDENTITY: &[u8] = b"AGE-PLUGIN-MOCK-1VYS8XETRWFJHGGR0VCS8G6R9YPKK7CMT88UVCE";
const PLAINTEXT: &[u8] = b"a backup";
/// The header's start, the slot's type and length, its nonce and its wrap.
const BEFORE_STANZAS: usize = 12 + 3 + 60;

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    line: &'a [u8],
    body: &'a [u8],
    wrapping: Vec<Edit<'a>>,
    stored: Vec<(u8, u8)>,
    unwrapping: Vec<Edit<'a>>,
}

type Heard = Arc<Mutex<Vec<u8>>>;

struct Scripted(Cursor<Vec<u8>>, Heard);

impl Read for Scripted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Scripted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PluginSession for Scripted {
    fn show(&mut self, message: &str) {
        assert!(!message.contains(char::is_control));
    }

    fn ask(&mut self, question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>> {
        self.show(question);
        is_secret.then(|| b"123456".to_vec().into())
    }

    fn confirm(&mut self, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        [question, yes].into_iter().chain(no).for_each(|text| self.show(text));
        no.map(str::is_empty)
    }
}

/// A plugin that says `answer` after some talk, and what it hears.
fn plugin(answer: &str, edits: &[Edit]) -> (Plugin, Heard) {
    let talk = "-> msg\naGk\n-> request-secret\nUElO\n-> confirm R28 Tm8\nPw\n-> grease\n\n";
    let mut script = format!("{talk}{answer}-> done\n\n").into_bytes();
    edit::apply(edits, &mut script, 32);
    let heard = Heard::default();
    let shared = heard.clone();
    let plugin = PluginRunner::new(move |_, _| {
        Ok(Box::new(Scripted(Cursor::new(script.clone()), shared.clone())))
    });
    (plugin.parse(IDENTITY).unwrap(), heard)
}

fn text(heard: Heard) -> String {
    String::from_utf8(heard.lock().unwrap().clone()).unwrap()
}

/// The lines of a body, with the short one that ends it.
fn lines(body: &[u8]) -> String {
    let chunks = body.chunks(48).chain(body.len().is_multiple_of(48).then_some(&[][..]));
    chunks.map(|chunk| STANDARD_NO_PAD.encode(chunk) + "\n").collect()
}

fn check_line(line: &[u8]) {
    let start = |name: &str, _: &str| {
        assert!(name.starts_with("age-plugin-") && !name.contains(['/', '\\', ':', '\0']));
        Err(io::ErrorKind::NotFound.into())
    };
    if let Ok(plugin) = PluginRunner::new(start).parse(line) {
        let encryptor = Encryptor::builder().plugin(plugin).trust_rng(true).build().unwrap();
        let result = encryptor.encrypt(Input::stream(PLAINTEXT), io::sink());
        assert!(matches!(result, Err(Error::Plugin { .. })));
    }
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    check_line(case.line);
    let stanza = format!("-> recipient-stanza 0 mock argument\n{}", lines(case.body));
    let (wrapper, heard) = plugin(&stanza, &case.wrapping);
    let encryptor = Encryptor::builder().plugin(wrapper).trust_rng(true).build().unwrap();
    let mut file = Vec::new();
    if let Err(error) = encryptor.encrypt(Input::stream(PLAINTEXT), &mut file) {
        assert!(matches!(error, Error::Plugin { .. }) && file.is_empty());
        assert!(!case.wrapping.is_empty() || case.body.len() > 2048);
        return;
    }

    let (original, stanzas) =
        (file.clone(), usize::from(u16::from_le_bytes([file[13], file[14]])) - 60);
    for (at, byte) in &case.stored {
        file[BEFORE_STANZAS + usize::from(*at) % stanzas] = *byte;
    }
    let checksum_at = BEFORE_STANZAS + stanzas + 32;
    let digest = Sha256::digest(&file[..checksum_at]);
    file[checksum_at..][..4].copy_from_slice(&digest[..4]);

    let heard = text(heard);
    let secret = heard.lines().skip_while(|line| *line != "-> wrap-file-key").nth(1).unwrap();
    let (opener, heard) = plugin(&format!("-> file-key 0\n{secret}\n"), &case.unwrapping);
    let mut plaintext = Vec::new();
    match Decryptor::new().plugin(opener).decrypt(Input::stream(&file[..]), &mut plaintext) {
        Ok(_) => {
            assert!(file == original && plaintext == PLAINTEXT);
            assert!(!case.wrapping.is_empty() || text(heard).contains(&stanza));
        }
        Err(Error::NoMatch | Error::Plugin { .. }) => {
            assert!(file != original || !case.unwrapping.is_empty())
        }
        Err(error) => panic!("{error}"),
    }
});
