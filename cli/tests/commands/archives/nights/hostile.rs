//! Patches that no writer of ours makes.

use super::super::forge::{self, file, folder, index, number, tar};
use super::*;

fn copy(from: u64, len: u64) -> Vec<u8> {
    [2].into_iter().chain(number(len)).chain(number(from)).collect()
}

#[test]
fn a_hostile_patch_is_refused_and_nothing_is_named() {
    let (home, members) = (Home::new(), [file("base"), folder("folder")]);
    forge::write(&home, &tar(&members), &index(&members));
    home.write("b/full.siv", home.read("forged.siv"));
    let hole = |len| Vec::from_iter([1].into_iter().chain(number(len)));
    for (names, size, steps, cause) in [
        (["base", "base"], 7, copy(0, 7), "does not give the file"),
        (["new", "new"], 7, copy(0, 7), "its base is missing"),
        (["new", "folder"], 7, copy(0, 7), "its base is missing"),
        (["new", "../base"], 7, copy(0, 7), "unsafe"),
        (["new", "base"], 7, copy(1, 7), "past its base"),
        (["new", "base"], 1 << 40, copy(0, 1 << 40), "past its base"),
        (["new", "base"], 7, copy(u64::MAX, 7), "steps of a patch"),
        (["new", "base"], 8, copy(0, 7), "steps of a patch"),
        (["new", "base"], 7 * 300_000, copy(0, 7).repeat(300_000), "steps of a patch"),
        (["new", "base"], 1 << 40, hole(1 << 40), "does not give the file"),
        (["new", "base"], 7, [hole(u64::MAX), hole(8)].concat(), "steps of a patch"),
        (["new", "base"], 7, vec![0, 9, 1], "steps of a patch"),
    ] {
        let [tar, index] = forge::patch(names, size, &steps);
        forge::write(&home, &tar, &index);
        home.write("b/patch.siv", home.read("forged.siv"));
        for line in ["unpack b/* -C out", "verify b", &format!("unpack b/* -c --only {}", names[0])]
        {
            home.shell(&format!("ulimit -d 32768 && sivcrypt {line} -k key -T1")).refuses(4, cause);
        }
    }
}

#[test]
fn the_public_key_does_not_continue_a_chain() {
    let home = Home::new();
    home.identity("id", "");
    home.write("t/secret", noise(1, 10_000));
    let pack = |state| {
        home.run("pack -R id.pub --trust-rng t --output-dir b --snapshot").arg(state).succeeds()
    };
    pack("state");
    // All that a header shows is right in this state. Only the id, which follows the label, is not.
    let mut state = home.read("state");
    let (label, end) =
        (home.read(&archives(&home)[0])[12 + 83 + 3 + 24..][..16].to_vec(), state.len() - 32);
    let id = state.windows(16).position(|it| it == label).unwrap() + 16 + 2;
    state[id] ^= 1;
    let start = end - 8 - u64::from_le_bytes(state[end - 8..end].try_into().unwrap()) as usize;
    let checksum = blake3::hash(&state[start..end]);
    home.write("stranger", [&state[..end], checksum.as_bytes()].concat());
    pack("stranger");
    home.run("history b").succeeds();
    home.run("unpack -i id b -C out").refuses(4, "does not belong");
}
