//! `--deterministic`.

use crate::harness::*;

const ENCRYPT: &str = "encrypt -k key --deterministic";

#[test]
fn the_file_is_the_same_for_any_threads_backend_key_order_or_seed() {
    let len = 20 * SEGMENT + 3;
    let home = Home::with_data(len);
    home.run("keygen -o other").succeeds();
    home.run("keygen --seed -o seed").succeeds();
    let seed = home.read("seed");
    let line = "encrypt --deterministic -c data -k key -k other";
    let file = home.run(line).succeeds().stdout;
    home.run(&format!("{line} -T 1")).prints(&file);
    home.run(&format!("{line} -T 5")).prints(&file);
    home.run(line).env("SIVCRYPT_BACKEND", "portable").prints(&file);
    home.run(line).env("SIVCRYPT_SEED_FILE", "seed").prints(&file);
    home.run("encrypt --deterministic -c data -k other -k key -k other").prints(&file);
    #[cfg(unix)]
    home.shell("sivcrypt encrypt --deterministic -k key -k other <data").prints(&file);
    home.run("encrypt --deterministic -k key -k other").piping(pattern(len)).prints(&file);
    home.run("decrypt -k other").piping(file).prints(pattern(len));
    home.assert_holds("seed", seed);
}

#[test]
fn a_change_in_the_last_byte_changes_the_first_segment() {
    let home = Home::with_data(2 * SEGMENT);
    home.write("changed", flipped(&pattern(2 * SEGMENT), &[2 * SEGMENT - 1]));
    home.run(&format!("{ENCRYPT} data changed")).succeeds();
    assert_ne!(home.read("data.siv")[HEADER..][..32], home.read("changed.siv")[HEADER..][..32]);
}

#[test]
fn it_takes_only_keys() {
    let home = Home::with_data(10);
    home.identity("id", "");
    for (rest, cause) in [
        ("data -R id.pub", "keys only"),
        ("data -p", "keys only"),
        ("data --seed-file seed", "--seed-file"),
        ("--from-command -- true", "--from-command"),
    ] {
        home.run(&format!("{ENCRYPT} {rest}")).refuses(2, cause);
    }
}

#[cfg(unix)]
#[test]
fn a_change_between_the_two_reads_is_noticed_even_under_the_same_time() {
    let home = Home::with_data(8 << 20);
    // Output starts after the first read, and the full pipe then holds the second one back.
    let script = format!(
        "touch -r data time
        {{ sivcrypt {ENCRYPT} -T 1 -c data; echo $? >status; }} | {{
            dd bs=1 count=1
            printf changed | dd of=data bs=1 seek=8000000 conv=notrunc
            touch -r time data
            cat
        }} >out.siv 2>/dev/null"
    );
    home.shell(&script).finish().says("the input changed");
    home.assert_holds("status", "1\n");
    home.run("verify -k key out.siv").fails(4, "truncated");
}
