//! Work on whole files, on all cores. `None` means that the output was skipped.

use pyo3::prelude::*;
use sivcrypt_format::{Offset, OldSlots};
use sivcrypt_fs::Location;
use sivcrypt_ops::{Content, Failure, OutputOptions, Part, Rekeying, RepairOptions, Source};

use crate::caller::{Caller, calling, run};
use crate::credentials::{Keys, Locking, Locks, Opening};
use crate::places::{Input, InputPlace, Output, Rules, sources};
use crate::report::{Blocks, Judged, Payload, judged};

#[pyfunction]
pub fn encrypt(
    py: Python<'_>,
    input: Input,
    output: Output,
    rules: Rules,
    locks: &Locks,
) -> PyResult<Option<u64>> {
    run(py, || {
        let (Locks(locks), threads, source) =
            (locks, input.threads(locks.0.session()), Source::from(input));
        let outputs = locks.session().outputs(rules.into(), locks.content(), source.id());
        let transfer = locks.encrypt(source, output.into(), &outputs, threads)?;
        // The Ctrl-C that ended a producer must not pass for the end of its data.
        calling(|py| py.check_signals())?;
        transfer.commit()
    })
}

/// `part` is the offset, the length, and whether to salvage.
#[pyfunction]
pub fn decrypt<'py>(
    py: Python<'py>,
    input: Input,
    output: Output,
    rules: Rules,
    keys: &Keys,
    part: (Option<i64>, Option<u64>, bool),
) -> PyResult<Judged<'py, (Option<u64>, Option<Payload>)>> {
    let offset = part.0.map(|at| {
        if at < 0 { Offset::FromEnd(at.unsigned_abs()) } else { Offset::FromStart(at as u64) }
    });
    let part = Part { offset, length: part.1, salvage: part.2 };
    let (found, loss) = run(py, || {
        let (Keys(keys), threads, source) =
            (keys, input.threads(keys.0.session()), Source::from(input));
        let outputs = keys.session().outputs(rules.into(), Content::Plaintext, source.id());
        let mut transfer = keys.decrypt(source, output.into(), &outputs, part, threads)?;
        let (payload, loss) = (transfer.findings.as_ref().map(Payload::from), transfer.loss.take());
        Ok(((transfer.commit()?, payload), loss))
    })?;
    judged(py, found, loss)
}

#[pyfunction]
pub fn verify<'py>(
    py: Python<'py>,
    input: Input,
    keys: &Keys,
) -> PyResult<Judged<'py, Option<Payload>>> {
    let threads = input.threads(keys.0.session());
    let seen = run(py, || Ok(keys.0.verify(input.into(), false, threads)))?;
    let mut payload = seen.findings.as_ref().map(Payload::from);
    payload.iter_mut().for_each(|payload| payload.plaintext_bytes = seen.plaintext_bytes());
    judged(py, payload, seen.failure)
}

#[derive(FromPyObject)]
pub struct Repairing {
    check: bool,
    parity: Option<u8>,
    copies: Vec<Input>,
    output: Option<Output>,
    rules: Rules,
}

/// Gives the state of the blocks, and whether the file was written anew.
#[pyfunction]
pub fn repair(
    py: Python<'_>,
    caller: Caller,
    input: Input,
    options: Repairing,
) -> PyResult<Judged<'_, (Option<Blocks>, bool)>> {
    let (found, failure) = run(py, || {
        let Repairing { check, parity, copies, output, rules } = options;
        let (source, copies) = (Source::from(input), sources(copies));
        let inputs = copies.iter().chain([&source]).filter_map(Source::id);
        let outputs = caller.session()?.outputs(rules.into(), Content::Binary, inputs);
        let done = outputs.repair(
            source,
            RepairOptions { check, parity, copies, output: output.map(Into::into) },
        );
        done.sink.map(|sink| sink.commit()).transpose()?;
        Ok(((done.found.as_ref().map(Blocks::from), done.rewritten), done.failure))
    })?;
    judged(py, found, failure)
}

#[derive(FromPyObject)]
pub struct KeyChanging {
    keys: Opening,
    locks: Locking,
    add: bool,
    remove: bool,
    keep_payload: bool,
    output: Option<Output>,
    rules: Rules,
}

/// Gives the slots added, those dropped, and whether the payload was kept.
#[pyfunction]
pub fn rekey(
    py: Python<'_>,
    caller: Caller,
    input: Input,
    options: KeyChanging,
) -> PyResult<(usize, usize, bool)> {
    let change = run(py, || {
        let old_slots = OldSlots::chosen(options.add, options.remove, options.keep_payload);
        let rekeying = Rekeying::read(
            options.keys.into(),
            options.locks.options()?,
            old_slots,
            &caller.session()?,
        )?;
        let rules = OutputOptions::from(options.rules);
        match (options.output, &input.place) {
            (Some(output), _) => {
                let source = Source::from(input);
                let id = source.id();
                let (sink, change) = rekeying.to(source, output.into(), |content| {
                    rekeying.session().outputs(rules, content, id)
                })?;
                sink.commit().map(|_| change)
            }
            (None, InputPlace::Path(path)) => {
                let file = Location::named(path);
                rekeying
                    .check(&input.name, &file)
                    .and_then(|()| rekeying.in_place(&input.name, &file, rules.no_sync))
            }
            _ => Err(Failure::usage("only a path can be changed in place").hint("give an output")),
        }
    })?;
    Ok((change.slots_added, change.slots_dropped, change.payload_kept))
}
