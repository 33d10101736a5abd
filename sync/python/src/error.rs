//! Failures, as the exceptions of `namecast/_errors.py`.

use namecast::collection::{CollectionError, ParseInviteError};
use namecast::{CallError, Error};
use pyo3::prelude::*;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Failure {
    class: &'static str,
    message: String,
}

impl Failure {
    pub(crate) fn new(class: &'static str, message: impl ToString) -> Self {
        Self { class, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl ToString) -> Self {
        Self::new("InvalidError", message)
    }

    pub(crate) fn other(message: impl ToString) -> Self {
        Self::new("NamecastError", message)
    }

    /// A handler's reason arrives as it was given. Any other message gains the service's name.
    pub(crate) fn of_call(name: &str, error: Error) -> Self {
        match error {
            Error::Call(CallError::Failed(reason)) => Self::new("FailedError", reason),
            Error::Call(error) => Self::new(call_class(&error), format!("{name}: {error}")),
            error => error.into(),
        }
    }

    pub(crate) fn closed() -> Self {
        Self::new("ClosedError", "it was closed before the call was done")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let class = match &error {
            Error::ValueTooLarge { .. } | Error::PacketTooLarge(_) => "TooLargeError",
            Error::Address { .. } | Error::Root(_) | Error::UnknownScheme(_) => "InvalidError",
            Error::PrivatePattern | Error::RetainedName(_) | Error::ServiceName => "InvalidError",
            Error::NotAMember => "NotAllowedError",
            Error::NotJoined(_) => {
                return Self::new("ClosedError", "the collection has been forgotten");
            }
            Error::Stopped => "ClosedError",
            Error::Download(_) | Error::NotRetained(_) => "UnreachableError",
            Error::Home(_) | Error::Store(_) | Error::Input(_) => "StorageError",
            Error::Collection(error) => collection_class(error),
            _ => "NamecastError",
        };
        Self::new(class, error)
    }
}

impl From<ParseInviteError> for Failure {
    fn from(error: ParseInviteError) -> Self {
        Self::invalid(error)
    }
}

impl From<Failure> for PyErr {
    fn from(Failure { class, message }: Failure) -> Self {
        Python::attach(|py| {
            let error =
                py.import("namecast._errors").and_then(|it| it.call_method1(class, (message,)));
            error.map_or_else(|error| error, Self::from_value)
        })
    }
}

fn collection_class(error: &CollectionError) -> &'static str {
    use CollectionError as E;
    match error {
        E::ValueTooLarge(_) => "TooLargeError",
        E::NotAWriter(_) | E::NotTheOwner(_) | E::NotTheTrimmer(_) => "NotAllowedError",
        E::NoGrant | E::Private(_) | E::NoKey => "NotAllowedError",
        E::Full(_) | E::AuthorFull(_) | E::ObjectsFull(_) => "StorageError",
        E::Damaged | E::Unreadable => "StorageError",
        E::NeedsNewer(_) => "NamecastError",
        _ => "InvalidError",
    }
}

fn call_class(error: &CallError) -> &'static str {
    match error {
        CallError::NoServer | CallError::NoLink => "NoServerError",
        CallError::Timeout => "CallTimeoutError",
        CallError::NotAllowed(_) => "NotAllowedError",
        CallError::Busy => "BusyError",
        CallError::Lost => "LostError",
        _ => "CallError",
    }
}
