//! Reads the JSON Lines that `collection import` takes.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use data_encoding::BASE64;
use namecast::collection::{CollectionError, MAX_PATH};
use serde::{Deserialize, Serialize};

use crate::value::Value;

const EXAMPLE: &str = r#"each line is one object, such as {"path": "circle/1", "value": "red"}"#;

/// One entry to write.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) path: String,
    #[serde(flatten)]
    pub(crate) value: Value,
}

/// Other fields are ignored, so that the output of `collection ls --json` can be imported.
#[derive(Deserialize)]
struct Line {
    event: Option<serde_json::Value>,
    path: String,
    value: Option<serde_json::Value>,
    value_base64: Option<String>,
}

/// Every record of `file`, or an error that names the first bad line. Of several lines with one
/// path the last wins, as it would with one `put` a line.
pub(crate) fn parse(file: &[u8]) -> Result<Vec<Record>> {
    let mut records: Vec<Record> = Vec::new();
    let mut places = HashMap::new();
    for (number, line) in (1..).zip(file.split(|&byte| byte == b'\n')) {
        let parsed = parse_line(line).with_context(|| format!("line {number}"))?;
        let Some(record) = parsed else { continue };
        match *places.entry(record.path.clone()).or_insert(records.len()) {
            place if place < records.len() => records[place] = record,
            _ => records.push(record),
        }
    }
    Ok(records)
}

fn parse_line(line: &[u8]) -> Result<Option<Record>> {
    let line = str::from_utf8(line).map_err(|_| anyhow!("not UTF-8; save the file as UTF-8"))?;
    // Files joined with `cat` keep their byte-order marks, so any line may start with one.
    let line = line.trim_start_matches('\u{feff}').trim_end();
    if line.is_empty() {
        return Ok(None);
    }
    ensure!(line.trim_start().starts_with('{'), "not a JSON object; {EXAMPLE}");
    let Line { event, path, value, value_base64 } = serde_json::from_str(line)
        .map_err(|error| anyhow!("{}; {EXAMPLE}", error.to_string().replace("line 1 ", "")))?;
    ensure!((1..=MAX_PATH).contains(&path.len()), CollectionError::Path(path.len()));
    ensure!(
        event.is_none_or(|event| event != "append"),
        "this is a line of a log, and an import sets values; use `collection append`"
    );
    let bytes = match (value, value_base64) {
        (Some(serde_json::Value::String(text)), None) => text.into_bytes(),
        (None, Some(encoded)) => {
            BASE64.decode(encoded.as_bytes()).context("`value_base64` is not padded base64")?
        }
        (Some(_), None) => bail!("`value` is not text; put it in double quotes"),
        (None, None) => bail!("there is no `value` or `value_base64`; {EXAMPLE}"),
        (Some(_), Some(_)) => bail!("there are both `value` and `value_base64`; keep one"),
    };
    Ok(Some(Record { path, value: Value(bytes.into()) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(path: &str, value: &'static [u8]) -> Record {
        Record { path: path.to_owned(), value: Value(value.into()) }
    }

    #[test]
    fn files_are_read_as_people_save_them() {
        let file = "\u{feff}{\"path\":\"a\",\"value\":\"1\"}\r\n\r\n  \t\r\n\
                    {\"author\":\"x\",\"value_base64\":\"/w==\",\"path\":\"b\"}\n\
                    {\"path\":\"a\",\"value\":\"é\"}";
        let expected = [record("a", "é".as_bytes()), record("b", b"\xff")];
        assert_eq!(parse(file.as_bytes()).unwrap(), expected);
    }

    #[test]
    fn a_bad_line_is_named_with_its_cause() {
        for (line, cause) in [
            (&br#"{"path":"a","value":"1""#[..], "EOF while parsing an object at column 23"),
            (br#"{"value":"1"}"#, "missing field `path`"),
            (br#"{"path":"a"}"#, "there is no `value`"),
            (br#"{"path":"a","value":1.50}"#, "`value` is not text"),
            (br#"{"path":"a","value":"","value_base64":""}"#, "there are both"),
            (br#"{"path":"a","value_base64":"!"}"#, "`value_base64` is not padded base64"),
            (br#"{"event":"append","path":"a","value":""}"#, "this is a line of a log"),
            (br#"["a","1",null]"#, "not a JSON object"),
            (b"\xff\xfe{\0", "not UTF-8"),
        ] {
            let file = [&b"{\"path\":\"ok\",\"value\":\"\"}\n\n"[..], line].concat();
            let error = format!("{:#}", parse(&file).unwrap_err());
            assert!(error.starts_with(&format!("line 3: {cause}")), "{error}");
        }
    }
}
