//! A user's bytes as JSON carries them.

use bytes::Bytes;
use data_encoding::BASE64;
use serde::{Deserialize, Serialize};

/// Bytes that flatten into a JSON object as `value`, or as `value_base64` if they are not UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "JsonValue", try_from = "JsonValue")]
pub(crate) struct Value(pub(crate) Bytes);

#[derive(Serialize, Deserialize)]
enum JsonValue {
    #[serde(rename = "value")]
    Text(String),
    #[serde(rename = "value_base64")]
    Base64(String),
}

impl From<Value> for JsonValue {
    fn from(Value(bytes): Value) -> Self {
        match str::from_utf8(&bytes) {
            Ok(text) => Self::Text(text.to_owned()),
            Err(_) => Self::Base64(BASE64.encode(&bytes)),
        }
    }
}

impl TryFrom<JsonValue> for Value {
    type Error = data_encoding::DecodeError;

    fn try_from(json: JsonValue) -> Result<Self, Self::Error> {
        Ok(Self(match json {
            JsonValue::Text(text) => text.into(),
            JsonValue::Base64(encoded) => BASE64.decode(encoded.as_bytes())?.into(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_field_says_how_the_bytes_are_spelled() {
        for (bytes, json) in
            [(&b"hi"[..], r#"{"value":"hi"}"#), (b"\xff\x00", r#"{"value_base64":"/wA="}"#)]
        {
            let value = Value(Bytes::from_static(bytes));
            assert_eq!(serde_json::to_string(&value).unwrap(), json);
            assert_eq!(serde_json::from_str::<Value>(json).unwrap(), value);
        }
    }
}
