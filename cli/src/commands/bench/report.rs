//! The results: a table that is printed while it grows, and the same figures for JSON.

use std::io::{self, Write};

use serde::Serialize;
use sivcrypt_core::Backend;

use super::measure::{SEGMENT, Speed};

/// What `--json` prints.
#[derive(Serialize)]
pub struct Summary {
    backend: &'static str,
    auto: &'static str,
    results: Vec<Measurement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    internet_performance_index: Vec<Index>,
}

#[derive(Serialize)]
struct Measurement {
    algorithm: &'static str,
    operation: &'static str,
    bytes: usize,
    backend: &'static str,
    bytes_per_second: f64,
}

#[derive(Serialize)]
struct Index {
    algorithm: &'static str,
    operation: &'static str,
    backend: &'static str,
    bytes_per_second: f64,
}

type Pick = fn(Speed) -> f64;

const OPERATIONS: [(&str, Pick); 2] = [("seal", |speed| speed.seal), ("open", |speed| speed.open)];

fn megabytes(bytes_per_second: f64) -> String {
    format!("{:>10.1}", bytes_per_second / 1e6)
}

pub struct Report<'a> {
    summary: Summary,
    table: Option<&'a mut dyn Write>,
}

impl<'a> Report<'a> {
    pub fn new(backend: Backend, auto: &'static str, table: Option<&'a mut dyn Write>) -> Self {
        let (results, internet_performance_index) = (Vec::new(), Vec::new());
        let summary =
            Summary { backend: backend.name(), auto, results, internet_performance_index };
        Self { summary, table }
    }

    pub fn suites_heading(&mut self) -> io::Result<()> {
        self.line("MB/s on one core, for a chain of 64 KiB segments in cache\n")?;
        self.line(&format!("{:<24}{:<10}{:>10}{:>10}", "cipher", "kernel", "seal", "open"))
    }

    pub fn suite(&mut self, algorithm: &'static str, kernel: &str, speed: Speed) -> io::Result<()> {
        self.record(algorithm, SEGMENT, speed);
        let (seal, open) = (megabytes(speed.seal), megabytes(speed.open));
        self.line(&format!("{algorithm:<24}{kernel:<10}{seal}{open}"))
    }

    pub fn schemes_heading(&mut self, sizes: &[usize]) -> io::Result<()> {
        self.line("MB/s on one core, by bytes in a message, with 16 bytes of associated data")?;
        self.line("IPI is the Internet Performance Index: a mix of 44 to 1500 bytes\n")?;
        let sizes: String = sizes.iter().map(|size| format!("{size:>10}")).collect();
        self.line(&format!("{:<28}{sizes}{:>10}", "scheme", "IPI"))
    }

    pub fn scheme(
        &mut self,
        algorithm: &'static str,
        speeds: &[(usize, Speed)],
        index: Speed,
    ) -> io::Result<()> {
        for &(bytes, speed) in speeds {
            self.record(algorithm, bytes, speed);
        }
        for (operation, pick) in OPERATIONS {
            let (backend, bytes_per_second) = (self.summary.backend, pick(index).round());
            let entry = Index { algorithm, operation, backend, bytes_per_second };
            self.summary.internet_performance_index.push(entry);
            let cells: String = speeds.iter().map(|(_, speed)| megabytes(pick(*speed))).collect();
            self.line(&format!("{algorithm:<24}{operation}{cells}{}", megabytes(pick(index))))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Summary> {
        let Summary { backend, auto, .. } = self.summary;
        self.line(&format!("\nBackend: {backend}\n--cipher auto picks {auto}"))?;
        Ok(self.summary)
    }

    fn record(&mut self, algorithm: &'static str, bytes: usize, speed: Speed) {
        let backend = self.summary.backend;
        self.summary.results.extend(OPERATIONS.map(|(operation, pick)| Measurement {
            algorithm,
            operation,
            bytes,
            backend,
            bytes_per_second: pick(speed).round(),
        }));
    }

    fn line(&mut self, line: &str) -> io::Result<()> {
        let Some(table) = &mut self.table else { return Ok(()) };
        writeln!(table, "{line}")?;
        table.flush()
    }
}
