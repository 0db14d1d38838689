//! Unpacking with little memory and few descriptors.

use super::forge::{self, Member, file, folder, index, tar};
use super::tree::*;
use crate::harness::*;

/// 32 MiB, and 200 bytes for each entry.
fn capped<'a>(home: &'a Home, entries: usize, line: &str) -> Call<'a> {
    let kib = 32 * 1024 + entries / 5;
    home.shell(&format!("ulimit -d {kib} && {line} -k key -T1"))
}

fn in_both_ways(home: &Home, entries: usize, options: &str) -> [Finished; 2] {
    ["sivcrypt unpack -C one forged.siv", "cat forged.siv | sivcrypt unpack -C two"]
        .map(|line| capped(home, entries, &format!("{line} --no-sync {options}")).finish())
}

#[test]
fn folders_with_large_attributes_are_not_held_in_memory() {
    let (home, value) = (Home::new(), "v".repeat(500_000));
    let names = Vec::from_iter((1..200).map(|depth| "d/".repeat(depth) + "d"));
    let members =
        Vec::from_iter(names.iter().map(|name| Member { attribute: &value, ..folder(name) }));
    forge::write(&home, &tar(&members), &index(&members));
    for options in ["", &format!("-f --only {}", names[198])] {
        // No file system takes so long a value.
        in_both_ways(&home, 200, options)
            .into_iter()
            .for_each(|run| drop(run.ended(6).says("extended attributes")));
    }
}

#[test]
fn long_names_that_are_refused_are_not_held_in_memory() {
    let (home, tail) = (Home::new(), "n".repeat(32_000));
    let names = Vec::from_iter((1000..3000).map(|number| format!("{number}{tail}")));
    let members = Vec::from_iter(names.iter().map(|name| file(name)));
    forge::write(&home, &tar(&members), &index(&members));
    in_both_ways(&home, 2000, "2>/dev/null").into_iter().for_each(|run| drop(run.ended(6)));
}

#[test]
fn many_folders_fit_and_where_they_do_not_nothing_is_left() {
    const COUNT: usize = 40_000;
    let (home, names) =
        (Home::new(), Vec::from_iter((0..COUNT).map(|number| format!("{number:06}"))));
    let members = Vec::from_iter(names.iter().map(|name| folder(name)));
    forge::write(&home, &tar(&members), &index(&members));
    capped(&home, COUNT, "cat forged.siv | sivcrypt unpack --no-sync -C all").succeeds();
    let mut refusals = 0;
    for mib in [5, 7, 9] {
        let script = format!(
            "cat forged.siv | (ulimit -d {} && sivcrypt unpack -k key -T1 --no-sync -C {mib})",
            mib << 10
        );
        let run = home.shell(&script).finish();
        refusals += usize::from(run.status != 0);
        assert!(
            run.status == 0 || run.status == 5 && !home.path(mib.to_string()).exists(),
            "{mib}: {}",
            run.stderr
        );
    }
    assert!(refusals > 0);
}

#[test]
fn depth_takes_no_descriptors_and_a_lack_of_them_leaves_nothing() {
    let home = home_with(&[&format!("t/{}file", "d/".repeat(400))]);
    home.shell(
        "ulimit -n 32 && sivcrypt pack -k key t -o t.siv && sivcrypt unpack -k key t.siv -C out",
    )
    .succeeds();
    assert_same(&home, "t", "out/t");
    for most in [13, 15] {
        home.shell(&format!("ulimit -n {most} && sivcrypt unpack -k key t.siv -C none"))
            .refuses(1, "open files");
    }
}
