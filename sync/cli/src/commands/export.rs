//! `collection export`: a collection as the JSON Lines that `collection import` takes.

use anyhow::Result;
use data_encoding::BASE64;
use namecast::PublicKey;
use serde::Serialize;

use crate::control::Records;
use crate::output;
use crate::record::{Kind, Record};
use crate::value::Value;

#[derive(Serialize)]
struct ExportLine {
    event: Kind,
    author: Option<PublicKey>,
    path: String,
    #[serde(flatten)]
    content: ExportedValue,
}

/// No part has a `value`, not even the last, so that no reader can take one for the whole.
#[derive(Serialize)]
#[serde(untagged)]
enum ExportedValue {
    Whole(Value),
    Part { offset: u64, part_base64: String },
}

pub(super) async fn print(mut records: Records) -> Result<()> {
    let mut offset = 0;
    while let Some(Record { kind, path, author, bytes }) = records.next_record().await? {
        let end = offset + bytes.len() as u64;
        let content = if kind == Kind::Part || offset > 0 {
            ExportedValue::Part { offset, part_base64: BASE64.encode(&bytes) }
        } else {
            ExportedValue::Whole(Value(bytes))
        };
        output::print_json(&ExportLine { event: kind, author, path, content })?;
        offset = if kind == Kind::Part { end } else { 0 };
    }
    Ok(())
}
