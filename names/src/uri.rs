//! Names as text.

use std::fmt::{self, Debug, Display, Formatter, Write};
use std::str::FromStr;

use bytes::Bytes;
use data_encoding::Encoding;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::component::Component;
use crate::key::BASE32;
use crate::name::Name;
use crate::tlv::Writer;

/// Text is not a name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a name at character {position}: {advice}")]
pub struct UriError {
    /// Where the fault starts, counting characters from 1.
    pub position: usize,
    /// What is wrong, and how to write it instead.
    pub advice: String,
}

/// A component type that is written `label=value`.
struct Spelling {
    label: &'static str,
    kind: u16,
    form: Form,
}

enum Form {
    Decimal,
    Bytes { len: usize, alphabet: &'static Encoding, called: &'static str },
}

static HEX: Encoding = data_encoding::HEXLOWER_PERMISSIVE;

const fn hex(len: usize) -> Form {
    Form::Bytes { len, alphabet: &HEX, called: "hexadecimal" }
}

const HASH: Form = Form::Bytes { len: 32, alphabet: &BASE32, called: "base32" };

/// The first two are the packet specification's own.
static SPELLINGS: [Spelling; 10] = [
    Spelling { label: "sha256digest", kind: Component::DIGEST, form: hex(32) },
    Spelling { label: "params-sha256", kind: Component::PARAMETERS_DIGEST, form: hex(32) },
    Spelling { label: "seg", kind: Component::SEGMENT, form: Form::Decimal },
    Spelling { label: "off", kind: 52, form: Form::Decimal },
    Spelling { label: "v", kind: Component::VERSION, form: Form::Decimal },
    Spelling { label: "t", kind: 56, form: Form::Decimal },
    Spelling { label: "seq", kind: 58, form: Form::Decimal },
    Spelling { label: "key", kind: Component::KEY, form: HASH },
    Spelling { label: "run", kind: Component::RUN, form: hex(4) },
    Spelling { label: "slice", kind: Component::SLICE, form: HASH },
];

impl Name {
    /// The name in only the packet specification's own spellings, such as `54=%05` for `v=5`,
    /// which all NDN software reads. `Display` gives the readable form. Both parse back.
    pub fn uri(&self) -> String {
        fmt::from_fn(|f| write_name(f, self, &SPELLINGS[..2])).to_string()
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&fmt::from_fn(|f| write_name(f, self, &SPELLINGS)).to_string())
    }
}

impl Display for Component<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_component(f, *self, &SPELLINGS)
    }
}

impl Debug for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Debug for Component<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

fn write_name(f: &mut Formatter<'_>, name: &Name, spellings: &[Spelling]) -> fmt::Result {
    if name.is_empty() {
        return f.write_char('/');
    }
    name.components().try_for_each(|component| {
        f.write_char('/')?;
        write_component(f, component, spellings)
    })
}

fn write_component(f: &mut Formatter<'_>, part: Component, spellings: &[Spelling]) -> fmt::Result {
    let Component { kind, value } = part;
    if let Some(Spelling { label, form, .. }) = spellings.iter().find(|s| s.kind == kind) {
        match (form, part.as_number(kind)) {
            (Form::Decimal, Some(number)) => return write!(f, "{label}={number}"),
            (Form::Bytes { len, alphabet, .. }, _) if value.len() == *len => {
                return write!(f, "{label}={}", alphabet.encode_display(value));
            }
            _ => {}
        }
    }
    if kind != Component::GENERIC {
        write!(f, "{kind}=")?;
    }
    if value.iter().all(|&byte| byte == b'.') {
        f.write_str("...")?;
    }
    value.iter().try_for_each(|&byte| {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            f.write_char(byte.into())
        } else {
            write!(f, "%{byte:02X}")
        }
    })
}

impl FromStr for Name {
    type Err = UriError;

    fn from_str(uri: &str) -> Result<Self, UriError> {
        let error = |(rest, advice): Fault| {
            let offset = rest.as_ptr().addr() - uri.as_ptr().addr();
            UriError { position: uri[..offset].chars().count() + 1, advice }
        };
        let path = uri.strip_prefix("ndn:").unwrap_or(uri);
        // The specification ignores an authority.
        let path = match path.strip_prefix("//") {
            Some(rest) => &rest[rest.find('/').unwrap_or(rest.len())..],
            None => path,
        };
        let Some(path) = path.strip_prefix('/') else {
            return Err(error((path, "a name starts with /, as in /nc/weather".into())));
        };
        let mut writer = Writer::default();
        for text in path.split_terminator('/') {
            read_component(text, &mut writer).map_err(error)?;
        }
        Self::from_bytes(writer.finish()).map_err(|cause| error((path, cause.to_string())))
    }
}

/// The part of the input at fault, and the advice for it.
type Fault<'a> = (&'a str, String);

fn read_component<'a>(text: &'a str, writer: &mut Writer) -> Result<(), Fault<'a>> {
    let Some((label, value)) = text.split_once('=') else {
        writer.element(Component::GENERIC.into(), &unescape(text)?);
        return Ok(());
    };
    if let Some(spelling) = SPELLINGS.iter().find(|spelling| spelling.label == label) {
        return spelling
            .read(value, writer)
            .map_err(|form| (value, format!("{label}= takes {form}")));
    }
    let kind = decimal(label).filter(|kind| (1..=65535).contains(kind) && !label.starts_with('0'));
    let kind = kind.ok_or_else(|| {
        let advice = "before = comes a type from 1 to 65535, or a label such as v, seg or key; \
                      write a plain = as %3D";
        (label, advice.to_owned())
    })?;
    let bytes = unescape(value)?;
    Component::new(kind, &bytes).map_err(|_| (value, "a digest has exactly 32 bytes".into()))?;
    writer.element(kind, &bytes);
    Ok(())
}

impl Spelling {
    /// Writes the component, or describes the form that `value` should have had.
    fn read(&self, value: &str, writer: &mut Writer) -> Result<(), String> {
        match self.form {
            Form::Decimal => {
                writer.number(self.kind.into(), decimal(value).ok_or("a whole number below 2^64")?)
            }
            Form::Bytes { len, alphabet, called } => {
                let bytes = alphabet.decode(value.as_bytes()).ok().filter(|b| b.len() == len);
                let digits = alphabet.encode_len(len);
                writer.element(self.kind.into(), &bytes.ok_or(format!("{digits} {called} digits"))?)
            }
        };
        Ok(())
    }
}

fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn unescape(text: &str) -> Result<Vec<u8>, Fault<'_>> {
    if text.bytes().all(|byte| byte == b'.') {
        let advice = "an empty component is written ..., and one of only periods takes three more";
        return Ok(text.as_bytes().get(3..).ok_or((text, advice.into()))?.to_vec());
    }
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(percent) = rest.find('%') {
        let (plain, escape) = rest.split_at(percent);
        let byte = escape.get(1..3).and_then(|hex| HEX.decode(hex.as_bytes()).ok());
        let advice = "% takes two hexadecimal digits; write a plain % as %25";
        bytes.extend(plain.bytes().chain(byte.ok_or((escape, advice.into()))?));
        rest = &escape[3..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// A name is its URI in text formats, and its wire bytes in binary ones.
impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_bytes(self.as_bytes())
        }
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            Self::from_bytes(Bytes::deserialize(deserializer)?).map_err(de::Error::custom)
        }
    }
}
