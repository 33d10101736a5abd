//! Printing a report.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;
use serde_json::Value;

/// Prints `report` as a line of JSON, or as a line for each field. A closed pipe is no error.
pub(super) fn print(report: &impl Serialize, json: bool) -> anyhow::Result<()> {
    let text = if json {
        serde_json::to_string(report)? + "\n"
    } else {
        rows("", &serde_json::to_value(report)?)
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn rows(name: &str, value: &Value) -> String {
    let shown = match value {
        Value::Object(fields) => {
            let dot = if name.is_empty() { "" } else { "." };
            return fields.iter().map(|(key, it)| rows(&format!("{name}{dot}{key}"), it)).collect();
        }
        Value::String(text) => text.clone(),
        Value::Null => "-".to_owned(),
        _ => match value.as_f64().filter(|_| value.is_f64()) {
            Some(number) => format!("{number:.4}"),
            None => value.to_string(),
        },
    };
    format!("{name:<32}{shown}\n")
}
