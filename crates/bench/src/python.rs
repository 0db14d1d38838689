//! The Python package, beside the command and the Rust reader.

use std::fs::{self, File};
use std::io::Read;
use std::time::Instant;

use sivcrypt_format::{Decryptor, Key};

use crate::measure::{fastest, paired};
use crate::programs::{JOBS, Job, speed, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::{self, AtLeast};
use crate::shell::{MIB, Scratch};

/// GB/s by Python's own clock, since a server does not start an interpreter for each file.
fn in_python(scratch: &Scratch, statement: &str) -> f64 {
    let script = format!(
        "import sys, time, sivcrypt\nstart = time.perf_counter()\n{statement}\n\
         print(time.perf_counter() - start, file=sys.stderr)"
    );
    speed(scratch.reported_number(["python3", "-c", &script]))
}

fn in_rust(scratch: &Scratch) -> f64 {
    let start = Instant::now();
    let key = Key::parse(&fs::read(scratch.path("key")).unwrap()).unwrap();
    let file = File::open(scratch.path("plain.siv")).unwrap();
    let mut reader = Decryptor::new().key(key).reader(file).unwrap();
    let mut piece = vec![0; MIB as usize];
    while reader.read_exact(&mut piece).is_ok() {}
    assert_eq!(reader.read(&mut piece).unwrap(), 0);
    speed(start.elapsed().as_secs_f64())
}

pub fn package(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    report.table("Python, 1 GiB on tmpfs", "GB/s");
    for Job { name, ours, input, .. } in JOBS {
        let function = name.trim_end_matches("ing");
        let call = |output| format!("sivcrypt.{function}('{input}', '{output}', key_file='key')");
        let command = |output| speed(scratch.seconds(&format!("{ours} {input} -o {output}")));
        let pair = fastest(6, || in_python(&scratch, &call("out")), || command("out"));
        report.publish(&format!("Python, file to file, {name}"), "the command", pair, AtLeast(0.9));
        let pair = paired(11, || in_python(&scratch, &call("/dev/null")), || command("/dev/null"));
        report.row(&format!("To `/dev/null`, {name}"), "the command", pair, AtLeast(0.9));
    }
    let reading = |source| {
        let statement = format!(
            "with sivcrypt.open({source}, key_file='key') as file:\n  while file.read({MIB}): pass"
        );
        paired(11, || in_python(&scratch, &statement), || in_rust(&scratch))
    };
    let (work, peer) = ("Python's `read`, 1 MiB at a time", "the Rust reader");
    report.publish(&format!("{work}, reading"), peer, reading("'plain.siv'"), AtLeast(0.7));
    let pair = reading("open('plain.siv', 'rb')");
    report.row(&format!("{work}, from a file object"), peer, pair, Target::None);
}
