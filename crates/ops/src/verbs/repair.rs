//! Checking, mending, adding and removing repair data.

use sivcrypt_format::{Error, Input, RepairReport, Repairer};
use sivcrypt_fs::{FileInfo, FileKind, FileWriter, Location, LockedFile};

use crate::failure::{About, Failure, cannot};
use crate::remedy::Remedy;
use crate::session::Session;
use crate::source::Source;
use crate::target::{Outputs, Sink, Target};
use crate::verdict;

/// What to do about one file. The default mends it in place.
#[derive(Default)]
pub struct RepairOptions {
    /// Only report.
    pub check: bool,
    /// The amount of repair data that it is to have.
    pub parity: Option<u8>,
    /// Other copies of it, to take good blocks from.
    pub copies: Vec<Source>,
    /// Where to write it instead.
    pub output: Option<Target>,
}

/// How far a repair got.
#[derive(Default)]
#[must_use]
pub struct Repaired {
    /// The state of the blocks before it.
    pub found: Option<RepairReport>,
    /// Whether the file was written anew.
    pub rewritten: bool,
    /// An output that is still to be committed.
    pub sink: Option<Sink>,
    /// Damage that remains, or anything else that went wrong.
    pub failure: Option<Failure>,
}

struct Repair<'a> {
    session: &'a Session,
    name: String,
    parity: Option<u8>,
    copies: Vec<Source>,
    copy_names: Vec<String>,
    done: Repaired,
}

impl Outputs {
    /// Repairs one file. It needs no key.
    pub fn repair(&self, source: Source, options: RepairOptions) -> Repaired {
        let RepairOptions { check, parity, copies, output } = options;
        let (name, copy_names) =
            (source.name.clone(), copies.iter().map(|copy| copy.name.clone()).collect());
        let mut repair = Repair {
            session: &self.session,
            name,
            parity,
            copies,
            copy_names,
            done: Repaired::default(),
        };
        let result = match output {
            _ if check => repair.check(source),
            Some(target) => repair.write_to(source, target, self),
            None => repair.in_place(source.location(), !self.options.no_sync),
        };
        Repaired { failure: result.err(), ..repair.done }
    }
}

impl Repair<'_> {
    fn repairer<'a>(&mut self, input: Input<'a>) -> Result<Repairer<'a>, Failure> {
        let mut repairer = Repairer::new(input).backend(self.session.backend);
        for copy in self.copies.drain(..) {
            repairer = repairer.copy(copy.input(self.session)?);
        }
        Ok(self.parity.into_iter().fold(repairer, Repairer::parity))
    }

    /// Notes what a pass found, also if it failed.
    fn settle(
        &mut self,
        result: Result<RepairReport, Error>,
        output: &str,
    ) -> Result<RepairReport, Failure> {
        self.done.found = match &result {
            Ok(report) => Some(report.clone()),
            Err(Error::BeyondRepair(report)) => Some(*report.clone()),
            Err(_) => None,
        };
        result.map_err(|error| match error {
            Error::NotACopy(index) => Failure::from(error).about(&self.copy_names[index]),
            _ => Failure::in_transfer(error, &self.name, output),
        })
    }

    fn check(&mut self, source: Source) -> Result<(), Failure> {
        let result = self.repairer(source.input(self.session)?)?.check();
        verdict::of_blocks(&self.settle(result, "")?).map_or(Ok(()), Err).about(&self.name)
    }

    fn write_to(
        &mut self,
        source: Source,
        target: Target,
        outputs: &Outputs,
    ) -> Result<(), Failure> {
        let repairer = self.repairer(source.input(self.session)?)?;
        let mut sink = outputs.create(target)?;
        let result = repairer.write(&mut sink);
        let report = self.settle(result, &sink.name)?;
        self.done.sink = Some(sink);
        self.conclude(&report);
        Ok(())
    }

    fn in_place(&mut self, location: Option<&Location>, sync: bool) -> Result<(), Failure> {
        let (session, name) = (self.session, self.name.clone());
        let kind = location.map(|it| FileInfo::at(it.path()).map(|info| info.kind)).transpose();
        let location = match (location, kind.map_err(cannot("open")).about(&name)?) {
            (Some(location), Some(FileKind::File)) => location,
            (_, Some(FileKind::Folder)) => {
                return Err(sivcrypt_fs::Error::InputIsFolder).about(name);
            }
            _ => {
                return Err(Failure::usage("only a regular file can be repaired in place")
                    .remedy(Remedy::RepairElsewhere)
                    .about(name));
            }
        };
        let source = || Source::file(name.clone(), location.clone());
        let present =
            || Some(source().container(session, false).ok()?.parity_percent().unwrap_or(0));
        match self.parity.and_then(|wanted| Some((wanted, present()?))) {
            Some((0, 0)) => return Ok(()),
            Some((wanted, present)) if wanted != present => return self.replace(location, sync),
            _ => {}
        }
        // The copies may be pipes, so they wait for the second pass.
        let report = self
            .settle(Repairer::new(source().input(session)?).backend(session.backend).check(), "")?;
        match verdict::of_blocks(&report) {
            None if report.holds_more() => {
                session.warn(format_args!(
                    "{name}: it is whole, and another sivcrypt file, or other data, follows it"
                ));
                Ok(())
            }
            None if !report.trailing_bytes => Ok(()),
            Some(damage) if !report.is_repairable() && self.copies.is_empty() => {
                Err(damage.about(name))
            }
            _ => self.replace(location, sync),
        }
    }

    fn replace(&mut self, location: &Location, sync: bool) -> Result<(), Failure> {
        let name = self.name.clone();
        let locked = LockedFile::open(location).about(&name)?;
        let replacement = locked.start_replacement().about(&name)?.keep_times().sync(sync);
        let result = self
            .repairer(Input::positioned(locked.file()))?
            .write(FileWriter::new(replacement.file()));
        let report = self.settle(result, &name)?;
        if report.holds_more() {
            return Err(Error::HoldsMore).about(name);
        }
        self.session.replace((locked, replacement), &name, "bytes").about(&name)?;
        self.conclude(&report);
        Ok(())
    }

    /// Damage says something about the medium, so even a script's log should have it.
    fn conclude(&mut self, report: &RepairReport) {
        let (name, damage) = (&self.name, verdict::describe_blocks(report));
        if !report.is_whole() {
            self.session.warn(format_args!("{name}: repaired; it had this damage: {damage}"));
        }
        if report.trailing_bytes {
            self.session.warn(format_args!("{name}: the bytes after its end were left out"));
        }
        self.done.rewritten = true;
    }
}
