//! Random trees, changes, faults and pruning. After each night, restores are held against the truth.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::PathBuf;

use sivcrypt_tests::needs_programs;

use super::super::tree::*;
use super::*;

type Truth = BTreeMap<PathBuf, String>;

struct Model {
    home: Home,
    rng: Rng,
    /// What each night must give, and the name that it has a mark on.
    nights: BTreeMap<u64, (Truth, Option<PathBuf>)>,
    states: Vec<Vec<u8>>,
    is_clock_frozen: bool,
    /// The uploader has lost a night that it had confirmed.
    is_broken: bool,
}

impl Model {
    fn name(&mut self) -> PathBuf {
        let name = format!(
            "t/{}{}",
            ["", "d/", "d/e/"][self.rng.usize(..3)],
            ["a", "b", "c", "e"][self.rng.usize(..4)]
        );
        self.home.path(name)
    }

    fn file(&mut self) -> Option<PathBuf> {
        let files =
            files_in(&self.home, "t").into_iter().map(|it| self.home.path(format!("t/{it}")));
        self.rng.choice(Vec::from_iter(files.filter(|it| !it.is_symlink())))
    }

    /// Repeats and zeros are what a matcher can get wrong.
    fn bytes(&mut self) -> Vec<u8> {
        let len = [
            self.rng.usize(..5000),
            4096 * self.rng.usize(1..9),
            self.rng.usize(..150_000),
            self.rng.usize(..600_000),
        ][self.rng.usize(..4)];
        match self.rng.usize(..5) {
            0 => vec![0; len],
            1 => noise(self.rng.u64(..2), 4096).into_iter().cycle().take(len).collect(),
            _ => noise(self.rng.u64(..), len),
        }
    }

    /// Many of these fail, as where a folder is in the way, and that is a change like any other.
    fn change(&mut self) -> std::io::Result<()> {
        let (name, bytes) = (self.name(), self.bytes());
        fs::create_dir_all(name.parent().unwrap())?;
        let Some(file) = self.file() else { return fs::write(name, bytes) };
        let (mut content, open) =
            (fs::read(&file)?, || fs::File::options().write(true).open(&file));
        let (at, other) = (self.rng.usize(..=content.len()), self.rng.usize(..=content.len()));
        match self.rng.usize(..15) {
            0 | 1 if !name.is_symlink() => fs::write(name, bytes),
            2 => open()?.write_all_at(&bytes, content.len() as u64),
            3 | 4 => open()?.write_all_at(
                &bytes[..bytes.len().min(9000)],
                (at - at % [1, 4096][other % 2]) as u64,
            ),
            5 => open()?.write_all_at(&bytes, (content.len() + other + 20_000) as u64),
            6 => open()?.set_len((at + other) as u64),
            7 => fs::write(
                &file,
                [&content[..at], &bytes[..bytes.len().min(other)], &content[at..]].concat(),
            ),
            8 => {
                content.rotate_left(at);
                fs::write(self.home.path("next"), &content[other / 8..])
                    .and_then(|()| fs::rename(self.home.path("next"), file))
            }
            9 => fs::rename(file, name),
            10 => fs::hard_link(file, name),
            11 => {
                fs::set_permissions(file, fs::Permissions::from_mode(0o600 | self.rng.u32(..0o200)))
            }
            12 => std::os::unix::fs::symlink("nowhere", name),
            13 => fs::remove_file(&name).or_else(|_| fs::remove_dir_all(name)),
            _ => fs::rename(self.home.path("t/d/e"), name),
        }
    }

    fn pack(&self, options: &str) -> Finished {
        let clock = if self.is_clock_frozen { "faketime -f '2020-01-01 00:00:00'" } else { "" };
        self.home
            .shell(&format!(
                "{clock} \"$BINARY\" pack -k key t --snapshot state --no-sync {options}; exit $?"
            ))
            .finish()
    }

    fn numbers(&self) -> Vec<u64> {
        archives(&self.home).iter().map(|name| name[11..19].parse().unwrap()).collect()
    }

    fn night(&mut self) {
        (0..self.rng.usize(..7)).for_each(|_| drop(self.change()));
        let upload = |script: &str| format!("--to-command -- sh -c '{script}'");
        let (mut options, mut marked, mut statuses) = (upload("cat >b/{}"), None, vec![0]);
        let fault = if self.nights.is_empty() { 0 } else { self.rng.usize(..14) };
        match fault {
            _ if self.is_broken => {
                options = ["--output-dir b".into(), format!("--full {options}")]
                    [self.rng.usize(..2)]
                .clone()
            }
            0 | 1 => {
                options = format!(
                    "--output-dir b {}",
                    ["", "--recheck", "--whole-files", "--solid"][self.rng.usize(..4)]
                )
            }
            2 => options = upload("cat >/dev/null"),
            3 => (options, statuses) = (upload("cat >b/{}; exit 1"), vec![1]),
            4 => (options, statuses) = (upload("head -c 300 >b/{}; kill -9 $PPID"), vec![1, 137]),
            5 => {
                self.home.write("state", self.rng.choice(&self.states).unwrap());
                options = "--output-dir b".into();
            }
            6 => {
                marked = self.file().filter(|it| {
                    std::os::unix::fs::MetadataExt::nlink(&it.metadata().unwrap()) == 1
                });
            }
            7 => {
                self.home.write("t/0", noise(self.rng.u64(..), 9_000_000));
                marked = Some(self.home.path("t/0"));
                options = format!(
                    "-T1 {}",
                    upload("(head -c 1; echo x | dd of=t/0 conv=notrunc status=none; cat) >b/{}")
                );
            }
            8 => {
                options = upload(
                    "cat >b/{}.partial; \"$BINARY\" prune -q -k key b --keep-last 1 2>/dev/null; mv b/{}.partial b/{}",
                )
            }
            _ => {}
        }
        let (truth, before) = (describe(&self.home.path("t")), self.numbers().last().copied());
        let set_mode = |mode| {
            marked
                .iter()
                .for_each(|it| fs::set_permissions(it, fs::Permissions::from_mode(mode)).unwrap())
        };
        set_mode(if fault == 6 { 0 } else { 0o644 });
        let run = self.pack(&options);
        set_mode(0o644);
        let is_all = marked.is_some() && truth.len() == 2 && run.stderr.contains("nothing to pack");
        assert!(
            is_all
                || if marked.is_some() { run.status == 6 } else { statuses.contains(&run.status) },
            "{options}: {}",
            run.stderr
        );
        self.is_broken = fault == 2 && !self.is_broken;
        self.states.push(self.home.read("state"));
        let _ = fs::File::options()
            .write(true)
            .open(self.home.path("t/0"))
            .map(|it| it.set_len(50_000));

        match self.numbers().last().copied().filter(|it| Some(*it) != before) {
            Some(_) if options.contains("kill") => {
                drop(self.home.run("unpack -k key b -C out2").refuses(4, "the newest whole night"))
            }
            Some(number) => {
                let marked = marked.map(|it| it.strip_prefix(self.home.path("t")).unwrap().into());
                self.nights.insert(number, (truth, marked));
                self.check(number, "");
            }
            None if self.is_broken && self.pack(&upload("cat >b/{}")).status == 0 => {
                self.home.run("unpack -k key b -C out2").refuses(4, "is missing");
            }
            None => {}
        }
    }

    #[track_caller]
    fn check(&self, number: u64, options: &str) {
        let (mut truth, marked) = self.nights[&number].clone();
        let _ = fs::remove_dir_all(self.home.path("out"));
        self.home
            .run("unpack -k key b -C out -q --no-sync")
            .args(options)
            .finish()
            .ended(if marked.is_some() { 6 } else { 0 });
        let mut restored = describe(&self.home.path("out/t"));
        for tree in [&mut truth, &mut restored] {
            tree.retain(|name, _| marked.as_ref().is_none_or(|marked| !name.starts_with(marked)));
        }
        assert_eq!(restored, truth, "night {number}");
    }

    fn check_all(&mut self) {
        let numbers = self.numbers();
        self.nights.retain(|number, _| numbers.contains(number));
        self.nights.keys().for_each(|&number| self.check(number, &format!("--at {number}")));
    }

    fn prune(&mut self) {
        let rules = format!(
            "--keep-last {} --keep-daily {}",
            self.rng.usize(1..5),
            self.rng.usize(..4) / 3
        );
        let is_whole = self.home.run("history b").finish().status == 0;
        let run = self.home.run("prune -q -k key b").args(&rules).finish();
        assert!(
            run.status == if is_whole { 0 } else { 4 } || run.stderr.contains("do not ascend"),
            "{}",
            run.stderr
        );
        self.check_all();
    }
}

/// `SIVCRYPT_TEST_SEEDS` asks for more.
#[needs_programs("faketime")]
#[test]
fn no_night_is_ever_wrong() {
    let seeds = std::env::var("SIVCRYPT_TEST_SEEDS").map_or(4, |it| it.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let (home, (nights, states, is_broken)) = (Home::new(), Default::default());
        let mut model = Model {
            home,
            rng: Rng::with_seed(seed),
            nights,
            states,
            is_clock_frozen: seed % 3 == 2,
            is_broken,
        };
        model.home.write("t/keep", "");
        (0..12).for_each(|_| drop(model.change()));
        for _ in 0..24 {
            model.night();
            if model.rng.usize(..7) == 0 {
                model.prune();
            }
        }
        model.check_all();
    }
}
