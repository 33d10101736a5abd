//! Failures, as the package's `NamecastError`.

use std::cell::OnceCell;
use std::io::ErrorKind;

use js_sys::{Array, Function, Reflect};
use namecast::collection::{CollectionError, ParseInviteError};
use namecast::{CallError, Error, StoreError};
use wasm_bindgen::prelude::*;

pub type Result<T> = std::result::Result<T, Failure>;

pub struct Failure {
    /// One of `ErrorCode`, in `error.ts`.
    code: &'static str,
    message: String,
}

thread_local! {
    static CLASS: OnceCell<Function> = const { OnceCell::new() };
}

#[wasm_bindgen(js_name = setErrorClass)]
pub fn set_error_class(class: Function) {
    CLASS.with(|cell| _ = cell.set(class));
}

impl Failure {
    pub fn new(code: &'static str, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new("invalid", message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::ValueTooLarge { .. } | Error::PacketTooLarge(_) => "too-large",
            Error::Address { .. } | Error::Root(_) | Error::UnknownScheme(_) => "invalid",
            Error::PrivatePattern | Error::RetainedName(_) | Error::ServiceName => "invalid",
            Error::NotAMember => "not-a-writer",
            Error::NotJoined(_) => return Self::new("closed", "the collection has been forgotten"),
            Error::Stopped => return Self::new("closed", "the node is closed"),
            Error::Download(_) | Error::NotRetained(_) => "unreachable",
            Error::Call(error) => call_code(error),
            Error::Collection(error) => collection_code(error),
            Error::Store(StoreError::Newer { .. }) => "needs-newer",
            Error::Store(StoreError::Io { cause, .. })
                if cause.kind() == ErrorKind::QuotaExceeded =>
            {
                "storage-full"
            }
            Error::Store(_) => "storage",
            _ => "failed",
        };
        Self::new(code, error)
    }
}

impl From<ParseInviteError> for Failure {
    fn from(error: ParseInviteError) -> Self {
        match error {
            ParseInviteError::NeedsNewer(_) => Self::new("needs-newer", error),
            _ => Self::invalid(error),
        }
    }
}

impl From<Failure> for JsValue {
    fn from(Failure { code, message }: Failure) -> Self {
        let class = CLASS.with(|cell| cell.get().cloned()).expect("loading sets the class");
        Reflect::construct(&class, &Array::of2(&code.into(), &message.into()))
            .unwrap_or_else(|thrown| thrown)
    }
}

fn call_code(error: &CallError) -> &'static str {
    match error {
        CallError::NoServer => "no-server",
        CallError::NoLink => "unreachable",
        CallError::Timeout => "timeout",
        CallError::NotAllowed(_) => "not-allowed",
        CallError::Busy => "busy",
        CallError::Failed(_) => "server-failed",
        CallError::Lost => "server-lost",
        _ => "failed",
    }
}

fn collection_code(error: &CollectionError) -> &'static str {
    use CollectionError as E;
    match error {
        E::Name(_) | E::Path(_) | E::Retention(_) | E::NoGrant => "invalid",
        E::NoOwner | E::NotPrivate | E::BadKey(_) => "invalid",
        E::NotTrimmable | E::TrimmedAndRetained | E::ForeignCursor | E::NoWriters => "invalid",
        E::Private(_) | E::NoKey => "private",
        E::ValueTooLarge(_) => "too-large",
        E::NotAWriter(_) => "not-a-writer",
        E::NotTheOwner(_) | E::NotTheTrimmer(_) => "not-the-owner",
        E::Full(_) | E::AuthorFull(_) | E::ObjectsFull(_) => "full",
        E::NeedsNewer(_) => "needs-newer",
        E::Damaged => "storage",
        _ => "failed",
    }
}
