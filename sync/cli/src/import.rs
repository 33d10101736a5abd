//! Reads the JSON Lines that `collection import` takes.

use anyhow::{Context, Result, anyhow, bail, ensure};
use data_encoding::BASE64;
use namecast::collection::{CollectionError, MAX_PATH};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use crate::input::{Input, Limit, LineLimits, Lines, MAX_LINES};
use crate::record::{Kind, Record};

/// The file has room for a default quota of objects, in base64.
pub(crate) const LIMITS: LineLimits =
    LineLimits { line: Limit(256 << 20), lines: MAX_LINES, file: Limit(32 << 30) };

const EXAMPLE: &str = r#"each line is one object, such as {"path": "circle/1", "value": "red"}"#;
const EXPORT: &str = "import the output of `namecast collection export`";

/// The records of one file.
pub(crate) struct Reader {
    lines: Lines,
    /// The value whose parts have begun, and how many bytes they had.
    unfinished: Option<(String, u64)>,
    /// How many rows of a listing were left out because they do not win.
    pub(crate) hidden: usize,
    /// The first `event` that was taken for `put`. It may be a user's own field, or a misspelling.
    pub(crate) unknown_event: Option<Json>,
}

/// A user's file may use these names for something else, so most take any type. Other fields are
/// ignored.
#[derive(Deserialize)]
struct ImportLine {
    path: String,
    value: Option<Json>,
    value_base64: Option<String>,
    part_base64: Option<String>,
    #[serde(default)]
    offset: Json,
    #[serde(default)]
    event: Json,
    #[serde(default)]
    wins: Json,
    author: Option<IgnoredAny>,
    sequence: Option<IgnoredAny>,
    object: Option<IgnoredAny>,
}

impl Reader {
    pub(crate) fn new(input: Input, limits: LineLimits) -> Self {
        Self { lines: Lines::new(input, limits), unfinished: None, hidden: 0, unknown_event: None }
    }

    /// The next record, or an error that names its line.
    pub(crate) async fn next(&mut self) -> Result<Option<Record>> {
        loop {
            let read = |text: &str| {
                let line = ImportLine::parse(text)?;
                if line.kind().is_none() {
                    self.unknown_event.get_or_insert_with(|| line.event.clone());
                }
                line.record(&mut self.unfinished)
            };
            match (self.lines.parse_next(read).await?, &self.unfinished) {
                (Some(Some(record)), _) => return Ok(Some(record)),
                (Some(None), _) => self.hidden += 1,
                (None, Some((path, _))) => bail!("the file ends inside the value of {path}"),
                (None, None) => return Ok(None),
            }
        }
    }
}

impl ImportLine {
    fn parse(text: &str) -> Result<Self> {
        ensure!(text.trim_start().starts_with('{'), "not a JSON object; {EXAMPLE}");
        let line: Self = serde_json::from_str(text)
            .map_err(|error| anyhow!("{}; {EXAMPLE}", error.to_string().replace("line 1 ", "")))?;
        let len = line.path.len();
        ensure!((1..=MAX_PATH).contains(&len), CollectionError::Path(len));
        Ok(line)
    }

    /// What the line asks to write, which is nothing for a row that does not win.
    fn record(self, unfinished: &mut Option<(String, u64)>) -> Result<Option<Record>> {
        if self.wins == false {
            return Ok(None);
        }
        let listed = self.event == "put" && self.author.is_some() && self.sequence.is_some();
        ensure!(
            !listed || self.wins == true,
            "this listing does not say whether the value was since overwritten or removed; \
             {EXPORT}, or drop the field `sequence` to import it regardless"
        );
        let is_part = self.part_base64.is_some();
        let offset =
            if is_part { self.offset.as_u64().context("a part needs its `offset`")? } else { 0 };
        let (path, expected) = unfinished.take().unwrap_or_else(|| (self.path.clone(), 0));
        ensure!(
            path == self.path && offset == expected,
            "the part of {path} at offset {expected} should come here; keep an export's lines in order"
        );
        let kind = self.kind().unwrap_or(Kind::Put);
        let bytes = self.bytes()?;
        *unfinished = (kind == Kind::Part).then(|| (path.clone(), offset + bytes.len() as u64));
        Ok(Some(Record::new(kind, path, bytes)))
    }

    /// What `event` asks for, unless it is something that an import does not know.
    fn kind(&self) -> Option<Kind> {
        if self.event.is_null() {
            return Some(Kind::Put);
        }
        match &*self.event.as_str()?.trim().to_lowercase() {
            "put" => Some(Kind::Put),
            "append" => Some(Kind::Append),
            "part" if self.part_base64.is_some() => Some(Kind::Part),
            _ => None,
        }
    }

    fn bytes(self) -> Result<Vec<u8>> {
        let decode = |field, text: String| {
            BASE64
                .decode(text.as_bytes())
                .with_context(|| format!("`{field}` is not padded base64"))
        };
        match (self.value, self.value_base64, self.part_base64) {
            (Some(Json::String(text)), None, None) => Ok(text.into_bytes()),
            (None, Some(text), None) => decode("value_base64", text),
            (None, None, Some(text)) => decode("part_base64", text),
            (Some(_), None, None) => bail!("`value` is not text; put it in double quotes"),
            (None, None, None) if self.object.is_some() => {
                bail!("a listing leaves out the bytes of a large value; {EXPORT}")
            }
            (None, None, None) => bail!("there is no `value` or `value_base64`; {EXAMPLE}"),
            _ => bail!("there are several of `value`, `value_base64` and `part_base64`; keep one"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    async fn parse(file: impl Into<Vec<u8>>) -> Result<Vec<Record>> {
        let mut reader = Reader::new(Box::new(Cursor::new(file.into())), LIMITS);
        let mut records = Vec::new();
        while let Some(record) = reader.next().await? {
            records.push(record);
        }
        Ok(records)
    }

    #[tokio::test]
    async fn files_are_read_as_people_save_them() {
        let file = "\u{feff}{\"path\":\"a\",\"value\":\"1\",\"wins\":3,\"offset\":\"x\"}\r\n\r\n  \t\r\n\
                    {\"author\":\"x\",\"value_base64\":\"/w==\",\"path\":\"b\"}\n\
                    {\"event\":\"Append \",\"path\":\"a\",\"value\":\"é\"}";
        let expected = [
            Record::new(Kind::Put, "a", "1"),
            Record::new(Kind::Put, "b", vec![0xff]),
            Record::new(Kind::Append, "a", "é"),
        ];
        assert_eq!(parse(file).await.unwrap(), expected);
    }

    #[tokio::test]
    async fn a_bad_line_is_named_with_its_cause() {
        for (line, cause) in [
            (&br#"{"path":"a","value":"1""#[..], "EOF while parsing an object at column 23"),
            (br#"{"value":"1"}"#, "missing field `path`"),
            (br#"{"path":"a"}"#, "there is no `value`"),
            (br#"{"path":"a","value":1.50}"#, "`value` is not text"),
            (br#"{"path":"a","value":"","value_base64":""}"#, "there are several"),
            (br#"{"path":"a","value_base64":"!"}"#, "`value_base64` is not padded base64"),
            (br#"{"path":"a","object":"/nc/x","wins":true}"#, "a listing leaves out"),
            (br#"{"event":"put","author":"x","sequence":1,"path":"a"}"#, "this listing does not"),
            (br#"["a","1",null]"#, "not a JSON object"),
            (b"\xff\xfe{\0", "not UTF-8"),
        ] {
            let file = [&b"{\"path\":\"ok\",\"value\":\"\"}\n\n"[..], line].concat();
            let error = format!("{:#}", parse(file).await.unwrap_err());
            assert!(error.starts_with(&format!("line 3: {cause}")), "{error}");
        }
    }

    #[tokio::test]
    async fn a_value_needs_all_its_parts_in_order() {
        let part = |event, path, offset| {
            format!(
                r#"{{"event":"{event}","path":"{path}","offset":{offset},"part_base64":"/w=="}}"#
            )
        };
        let [first, second, last] =
            [part("part", "a", 0), part("part", "a", 1), part("put", "a", 2)];
        assert_eq!(parse([&*first, &second, &last].join("\n")).await.unwrap().len(), 3);
        for (lines, cause) in [
            ([&*first, &second], "the file ends inside the value of a"),
            ([&first, &last], "line 2: the part of a at offset 1"),
            ([&second, &last], "line 1: the part of a at offset 0"),
            ([&first, &part("put", "b", 1)], "line 2: the part of a at offset 1"),
        ] {
            let error = format!("{:#}", parse(lines.join("\n")).await.unwrap_err());
            assert!(error.starts_with(cause), "{error}");
        }
    }
}
