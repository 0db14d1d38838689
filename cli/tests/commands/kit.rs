//! The conformance kit, against the command.

use std::fs;

use serde_json::Value;
use sivcrypt_tests::kit;
use sivcrypt_tests::vectors::Vector;

use crate::harness::*;

/// Adds the case's fields of these names as options.
fn with_options<'a>(mut call: Call<'a>, case: &Vector, names: &str) -> Call<'a> {
    for name in names.split_whitespace() {
        let option = format!("--{}", name.replace('_', "-"));
        call = match &case.0[name] {
            Value::Null => call,
            Value::Bool(_) => call.arg(option),
            Value::String(text) if name == "context" => call.arg(option).arg(text),
            Value::String(file) => call.arg(option).arg(kit::path(file)),
            number => call.arg(format!("{option}={number}")),
        };
    }
    call
}

fn ending_as_listed(call: Call, case: &Vector) -> Finished {
    let options = "key_file passphrase_file identity context signer offset length salvage";
    let (run, result) = (with_options(call, case, options).finish(), case.text("result"));
    let (name, said) = (case.text("name"), &run.stderr);
    assert_eq!(kit::index()["statuses"][result], run.status, "{name}: {said}");
    assert_eq!(said.contains("newer sivcrypt"), result == "newer", "{name}: {said}");
    run
}

fn each(task: &str, check: impl Fn(&Home, &Vector)) {
    let cases = kit::cases("readers");
    let chosen = cases.iter().filter(|case| case.text("task") == task);
    assert!(chosen.inspect(|case| check(&Home::new(), case)).count() > 0);
}

#[test]
fn reading_a_file_and_a_pipe() {
    each("read", |home, case| {
        let file = case.texts("files")[0];
        let mut calls = vec![home.run("decrypt -c").arg(kit::path(file))];
        // The results of ranges are those of a reader that can seek.
        if case.0["offset"].is_null() && case.0["length"].is_null() {
            calls.push(home.run("decrypt").piping(kit::read(file)));
        }
        for call in calls {
            let released = ending_as_listed(call, case).stdout;
            assert!(kit::allows(case, &released), "{}: {}", case.text("name"), released.len());
        }
    });
}

#[cfg(any(target_os = "linux", windows))]
#[test]
fn unpacking() {
    each("unpack", |home, case| {
        let (name, (tree, is_exact)) = (case.text("name"), kit::expected(case));
        for (place, file) in case.texts("files").into_iter().enumerate() {
            home.write(format!("in/{place}.siv"), kit::read(file));
        }
        ending_as_listed(home.run("unpack in -C out --no-sync"), case);
        let restored = Vec::from_iter(fs::read_dir(home.path("out")).into_iter().flatten());
        assert!(!is_exact || restored.len() == tree.as_object().unwrap().len(), "{name}");
        for entry in restored.into_iter().map(Result::unwrap) {
            let output = tree.get(entry.file_name().to_str().unwrap()).expect(name);
            assert!(fs::read(entry.path()).unwrap() == kit::expand(output, 0), "{name}");
        }
    });
}

#[test]
fn repairing() {
    each("repair", |home, case| {
        home.write("file", kit::read(case.texts("files")[0]));
        ending_as_listed(home.run("repair file --no-sync"), case);
        assert!(home.read("file") == kit::read(case.text("becomes")), "{}", case.text("name"));
    });
}

/// The binary has no switch that fixes its noise, so the library's tests have the other vectors.
#[test]
fn deterministic_writing() {
    let cases = kit::cases("writers");
    let chosen = Vec::from_iter(cases.iter().filter(|case| case.0["noise"].is_null()));
    assert!(!chosen.is_empty());
    for case in chosen {
        let home = Home::with_data(case.number("bytes") as usize);
        let cipher = CIPHERS[case.number("suite") as usize - 1];
        let call = home.run("encrypt --deterministic -c data --cipher").arg(cipher);
        with_options(call, case, "key_file context sign armor parity")
            .prints(kit::read(case.text("file")));
    }
}
