//! `sivcrypt bench`: the shape of its output and the names in it, never the timing.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use sivcrypt_core::Backend;

const SUITES: [&str; 2] = ["aes-256-gcm-siv", "chacha20-poly1305-psiv"];
const SCHEMES: [&str; 16] = [
    "aes-128-gcm-siv",
    "aes-256-gcm-siv",
    "chacha20-poly1305-psiv",
    "aes-128-gcm",
    "aes-256-gcm",
    "chacha20-poly1305",
    "gcm-siv-1key",
    "gcm-siv-2key",
    "gcm-siv-3key",
    "llsiv",
    "pllsiv",
    "llsiv-polyval-ice2",
    "lldfv",
    "lldfv-direct",
    "dfv3",
    "sct-2k",
];
const OPERATIONS: [&str; 2] = ["seal", "open"];

fn bench(flags: &[&str]) -> String {
    let mut command = cargo_bin_cmd!("sivcrypt");
    command.env_remove("SIVCRYPT_BACKEND").args(["bench", "--quick"]).args(flags);
    String::from_utf8(command.assert().success().stderr("").get_output().stdout.clone()).unwrap()
}

fn auto() -> &'static str {
    if Backend::detect().has_aes_hardware() { SUITES[0] } else { SUITES[1] }
}

/// Checks that the list has one entry for each algorithm, operation and size, and nothing else.
fn check_list(list: &Value, algorithms: &[&str], sizes: &[Option<u64>]) {
    let mut found = Vec::new();
    for entry in list.as_array().unwrap() {
        let bytes = entry.get("bytes").map(|bytes| bytes.as_u64().unwrap());
        assert_eq!(entry.as_object().unwrap().len(), if bytes.is_some() { 5 } else { 4 });
        assert_eq!(entry["backend"], Backend::detect().name());
        assert!(entry["bytes_per_second"].as_f64().unwrap() > 0.0);
        let [algorithm, operation] = ["algorithm", "operation"].map(|f| entry[f].as_str().unwrap());
        found.push((algorithm, operation, bytes));
    }
    let mut expected = Vec::new();
    for &algorithm in algorithms {
        for operation in OPERATIONS {
            expected.extend(sizes.iter().map(|&size| (algorithm, operation, size)));
        }
    }
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

/// How many figures follow these words, on the line that starts with them.
fn figures_after(text: &str, words: [&str; 2]) -> usize {
    let mut rows = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let row =
        rows.find(|row| row.starts_with(&words)).unwrap_or_else(|| panic!("{words:?}: {text}"));
    row[2..].iter().filter(|cell| cell.parse::<f64>().is_ok()).count()
}

#[test]
fn the_default_shows_both_suites_their_kernels_and_the_automatic_choice() {
    let (text, backend) = (bench(&[]), Backend::detect());
    assert_eq!(figures_after(&text, [SUITES[0], backend.aes_kernel()]), 2);
    assert_eq!(figures_after(&text, [SUITES[1], backend.chacha_kernel()]), 2);
    assert!(text.contains(&format!("auto picks {}", auto())), "{text}");
}

#[test]
fn json_lists_both_suites() {
    let json: Value = serde_json::from_str(&bench(&["--json"])).unwrap();
    check_list(&json["results"], &SUITES, &[Some(65536)]);
    assert_eq!(json["auto"], auto());
}

#[test]
#[cfg_attr(not(feature = "research"), ignore = "needs the research feature")]
fn all_shows_five_sizes_and_the_index_for_every_scheme() {
    let text = bench(&["--all"]);
    for scheme in SCHEMES {
        for operation in OPERATIONS {
            assert_eq!(figures_after(&text, [scheme, operation]), 6);
        }
    }
}

#[test]
#[cfg_attr(not(feature = "research"), ignore = "needs the research feature")]
fn all_in_json_keeps_the_index_apart_from_the_results() {
    let json: Value = serde_json::from_str(&bench(&["--all", "--json"])).unwrap();
    check_list(&json["results"], &SCHEMES, &[16, 64, 1024, 8192, 65536].map(Some));
    check_list(&json["internet_performance_index"], &SCHEMES, &[None]);
}
