use crate::base::error::Error;

/// A value that refuses all work once any has failed.
pub(super) struct Sticky<T> {
    value: T,
    failure: Option<Error>,
}

impl<T> Sticky<T> {
    pub fn new(value: T) -> Self {
        Self { value, failure: None }
    }

    pub fn run<R>(&mut self, step: impl FnOnce(&mut T) -> Result<R, Error>) -> Result<R, Error> {
        if let Some(earlier) = &self.failure {
            return Err(earlier.clone());
        }
        // Set meanwhile too, in case the input or output panics and the caller goes on.
        self.failure = Some(Error::Truncated);
        let result = step(&mut self.value);
        self.failure = result.as_ref().err().cloned();
        result
    }

    pub fn into_inner(self) -> Result<T, Error> {
        self.failure.map_or(Ok(self.value), Err)
    }
}
