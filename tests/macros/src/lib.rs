//! Attributes, so that the tests of any package can use them with no build script of their own.

use proc_macro::{TokenStream, TokenTree};

/// Marks a test that reads `../shared/vectors`. Without that folder it counts as ignored.
///
/// It goes above `#[test]`, which does not see an `#[ignore]` that is added after it.
#[proc_macro_attribute]
pub fn needs_vectors(_arguments: TokenStream, test: TokenStream) -> TokenStream {
    ignored_if(cfg!(no_vectors), "needs ../shared/vectors", test)
}

/// Marks a test that traces a process, in the same way. Where that is forbidden it counts as ignored.
#[proc_macro_attribute]
pub fn needs_ptrace(_arguments: TokenStream, test: TokenStream) -> TokenStream {
    ignored_if(cfg!(no_ptrace), "needs ptrace", test)
}

/// Marks a test that only root can run, in the same way. It goes by who builds the test.
#[proc_macro_attribute]
pub fn needs_root(_arguments: TokenStream, test: TokenStream) -> TokenStream {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    ignored_if(!status.contains("\nUid:\t0\t0\t"), "needs root", test)
}

fn ignored_if(cannot_run: bool, reason: &str, test: TokenStream) -> TokenStream {
    let is_test = |token: TokenTree| token.to_string() == "[test]";
    assert!(test.clone().into_iter().any(is_test), "this attribute goes above #[test]");
    if !cannot_run {
        return test;
    }
    let ignore: TokenStream = format!("#[ignore = {reason:?}]").parse().unwrap();
    ignore.into_iter().chain(test).collect()
}

/// Marks a test that runs other programs: `#[needs_programs("zstd")]`, above `#[test]`.
///
/// If one is not in `PATH` when the test is built, it counts as ignored. With `CI` set it fails.
#[proc_macro_attribute]
pub fn needs_programs(names: TokenStream, test: TokenStream) -> TokenStream {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_missing =
        |name: &String| !std::env::split_paths(&path).any(|at| at.join(name).is_file());
    let names = names.into_iter().filter(|token| matches!(token, TokenTree::Literal(_)));
    let missing = names.map(|name| name.to_string().replace('"', "")).find(is_missing);
    let cannot_run = missing.is_some() && std::env::var_os("CI").is_none();
    ignored_if(cannot_run, &format!("needs {}", missing.unwrap_or_default()), test)
}
