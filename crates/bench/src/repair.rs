//! Repair data at 5%: the kernel, what it costs a file, and par2.

use sivcrypt_core::Backend;
use sivcrypt_core::gf256::Multiplier;
use sivcrypt_tests::isa_l::Encoder;

use crate::measure::{Work, fastest, race, timed};
use crate::programs::{race_to_file, with_a_gibibyte};
use crate::report::{Report, Target};
use crate::shell::{MIB, Scratch, scaled};

/// One column of a full group.
const SOURCES: usize = 128;
const ROWS: usize = 7;
const BLOCK: usize = 4096;

/// Both sides get blocks that start on cache lines, and overwrite the parity.
fn column(mut encode: impl FnMut(&[&[u8]], &mut [&mut [u8]]) + 'static) -> Work {
    let len = (SOURCES + ROWS) * BLOCK;
    let memory = sivcrypt_tests::pattern(len + 64).leak();
    let start = memory.as_ptr().align_offset(64);
    let (data, parity) = memory[start..][..len].split_at_mut(SOURCES * BLOCK);
    let (sources, mut rows) =
        (Vec::from_iter(data.chunks(BLOCK)), Vec::from_iter(parity.chunks_mut(BLOCK)));
    Box::new(move || timed(SOURCES * BLOCK, || encode(&sources, &mut rows)))
}

pub fn kernel(report: &mut Report) {
    report.table("Parity of 128 blocks in 7 rows, on one core", "GB/s");
    let (multiplier, peer) = (Multiplier::new(Backend::detect()), Encoder::new(SOURCES, ROWS));
    let (matrix, name) = (peer.matrix.clone(), format!("ISA-L {}", peer.version));
    let ours = column(move |sources, rows| {
        rows.iter_mut().for_each(|row| row.fill(0));
        multiplier.multiply_add(&matrix, sources, rows);
    });
    let pair = race(ours, column(move |sources, rows| peer.encode(sources, rows)));
    let work = format!("Parity at 5%, `{}` kernel", multiplier.name());
    report.publish(&work, &name, pair, Target::AtLeast(1.0));
}

pub fn files(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    scratch.shell("sivcrypt repair --parity plain.siv -o whole.siv; sivcrypt decrypt -k key -c whole.siv | cmp - plain");
    report.table("1 GiB with 5% of repair data, tmpfs to tmpfs", "GB/s");
    let (encrypt, decrypt) =
        ("sivcrypt encrypt -k key plain -o out", "sivcrypt decrypt -k key -o out");
    for (name, ours, peer) in [
        ("encrypting", format!("{encrypt} --parity"), encrypt.into()),
        ("decrypting", format!("{decrypt} whole.siv"), format!("{decrypt} plain.siv")),
    ] {
        let pair = race_to_file(&scratch, 7, &ours, &peer);
        report.publish(
            &format!("`--parity`, {name}"),
            "no repair data",
            pair,
            Target::AtLeast(0.8),
        );
    }

    // par2 would need half a minute for the whole GiB, at the same speed.
    let len = scaled(128 * MIB);
    scratch.shell(&format!("head -c {len} plain | sivcrypt encrypt -k key >part.siv"));
    let speed = |seconds: f64| len as f64 / seconds / 1e9;
    let ours = || speed(scratch.seconds("sivcrypt repair --parity=5 part.siv -o out"));
    let par2 =
        || speed(scratch.shell("mkdir out; par2 create -qq -r5 -B $PWD out/part.par2 part.siv"));
    report.publish(
        "`repair --parity=5` of 128 MiB",
        "`par2 create -r5`",
        fastest(3, ours, par2),
        Target::AtLeast(30.0),
    );

    // A lost block in each group keeps the mending readers at their most.
    scratch.shell(
        "cp whole.siv damaged.siv; size=$(stat -c %s damaged.siv)
         for ((block = 50; block * 4096 < size; block += 4320)); do
             dd if=/dev/zero of=damaged.siv bs=4096 seek=$block count=1 conv=notrunc status=none
         done",
    );
    report.line("");
    for (line, limit) in [
        (format!("{encrypt} --parity"), 16.0),
        (format!("{decrypt} whole.siv"), 48.0),
        (format!("{decrypt} damaged.siv"), 48.0),
        ("sivcrypt repair damaged.siv -o out".into(), 48.0),
    ] {
        let peak = scratch.usage(&format!("{line} -q -T 2")).peak_mib;
        let verdict = if peak <= limit { "" } else { ", **missed**" };
        println!("Peak memory of `{line}`: {peak:.1} MiB (at most {limit}{verdict})");
    }
}
