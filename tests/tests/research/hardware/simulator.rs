//! Runs a core in `check/testbench.v`, under Icarus Verilog.

use std::fmt::Write;
use std::fs;
use std::marker::PhantomData;
use std::path::Path;
use std::process::Command;

use sivcrypt_tests::{Rng, random_bytes};
use tempfile::TempDir;

use super::cores::Core;
use super::request::{Answer, Request};

/// The cycles in which a request was first offered, and in which its last output was taken.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

pub struct Simulator<C> {
    folder: TempDir,
    core: PhantomData<C>,
}

/// A bus has byte 0 in its low bits, which Verilog prints last.
fn to_bus(bytes: &[u8]) -> String {
    hex::encode(bytes.iter().rev().copied().collect::<Vec<_>>())
}

fn from_bus(digits: &str) -> Result<Vec<u8>, String> {
    let bytes = hex::decode(digits).map_err(|_| format!("unknown bits in {digits}"))?;
    Ok(bytes.into_iter().rev().collect())
}

fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().expect("Icarus Verilog is installed");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    if output.status.success() && stderr.is_empty() {
        return Ok(stdout.into());
    }
    Err(stdout.lines().filter(|line| line.contains("FATAL")).chain(stderr.lines()).collect())
}

impl<C: Core> Simulator<C> {
    pub fn new() -> Self {
        Self::edited(|source| source)
    }

    /// The core with `edit` applied to the text of all modules.
    pub fn edited(edit: impl FnOnce(String) -> String) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/research/hardware");
        let source = ["common", "skinny", "aes", "check"]
            .iter()
            .flat_map(|name| fs::read_dir(root.join(name)).unwrap())
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "v"))
            .map(|path| format!("`line 1 {path:?} 0\n{}", fs::read_to_string(&path).unwrap()))
            .collect();
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("all.v"), edit(source)).unwrap();

        let mut compile = Command::new("iverilog");
        compile.current_dir(&folder).args(["-g2012", "-Wall", "-s", "testbench", "-o", "core"]);
        compile.arg("-I").arg(root).arg(format!("-DCORE={}", C::MODULE));
        for (name, bytes) in [("KEY", C::key_size()), ("NONCE", C::nonce_len()), ("BEAT", C::BEAT)]
        {
            compile.arg(format!("-D{name}_BYTES={bytes}"));
        }
        output_of(compile.arg("all.v")).unwrap();
        Self { folder, core: PhantomData }
    }

    /// Runs the requests one after another, with each stream stalled for `stalls` percent of the
    /// time, and compares every answer with the Rust scheme's.
    pub fn check(&self, requests: &[Request], stalls: u8) -> Result<Vec<Span>, String> {
        self.write_inputs(requests);
        let mut run = Command::new("vvp");
        let log =
            output_of(run.current_dir(&self.folder).arg("core").arg(format!("+stalls={stalls}")))?;
        let transfers = |stream: &'static str| {
            let lines = log.lines().filter_map(move |line| line.strip_prefix(stream));
            lines.map(|line| line.split_whitespace().collect::<Vec<_>>())
        };
        let [mut starts, mut beats, mut results] = ["request", "out", "result"].map(transfers);
        let cycle = |transfer: &[&str]| transfer[0].parse::<usize>().unwrap();

        let mut spans = Vec::new();
        for request in requests {
            let (start, result) = starts.next().zip(results.next()).ok_or("a result is missing")?;
            let mut span = Span { start: cycle(&start), end: cycle(&result) };
            let mut text = Vec::new();
            for beat in beats.by_ref().take(request.text.len().div_ceil(16)) {
                if request.tag.is_some() && cycle(&beat) <= cycle(&result) {
                    return Err("plaintext came before its verdict".into());
                }
                span.end = span.end.max(cycle(&beat));
                text.extend(from_bus(beat[1])?);
            }
            let authentic = from_bus(&format!("0{}", result[2]))? == [1];
            let answer = Answer { text, tag: from_bus(result[1])?, authentic };
            let expected = request.answer::<C>();
            if answer != expected {
                return Err(format!(
                    "wrong answer {answer:x?}, not {expected:x?}, to {request:x?}"
                ));
            }
            spans.push(span);
        }
        match beats.chain(results).next() {
            Some(extra) => Err(format!("output that nobody asked for: {extra:?}")),
            None => Ok(spans),
        }
    }

    /// What a core must ignore is random: the rest of a beat, and the tag when sealing.
    fn write_inputs(&self, requests: &[Request]) {
        let rng = &mut Rng::with_seed(6);
        let (mut lines, mut beats) = (String::new(), String::new());
        for Request { key, nonce, aad, text, tag } in requests {
            let open = tag.is_some();
            let tag = tag.clone().unwrap_or_else(|| random_bytes(rng, 16));
            let [key, nonce, tag] = [key, nonce, &tag].map(|bytes| to_bus(bytes));
            writeln!(lines, "{} {key} {nonce} {tag} {} {}", u8::from(open), aad.len(), text.len())
                .unwrap();

            let first_pass = if C::ONLINE && !open { &[] } else { &text[..] };
            for beat in aad.chunks(C::BEAT).chain(first_pass.chunks(C::BEAT)).chain(text.chunks(16))
            {
                let filled = [beat, &random_bytes(rng, C::BEAT - beat.len())].concat();
                writeln!(beats, "{}", to_bus(&filled)).unwrap();
            }
        }
        fs::write(self.folder.path().join("requests"), lines).unwrap();
        fs::write(self.folder.path().join("beats"), beats).unwrap();
    }
}
