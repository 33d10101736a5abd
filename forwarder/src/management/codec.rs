//! The wire form of NFD's commands and their replies.

use bytes::Bytes;
use namecast_names::tlv::{Element, Reader, Writer, kind};
use namecast_names::{Component, DecodeError, Name};

use crate::route::Strategy;

const RESPONSE: u64 = 101;
const STATUS_CODE: u64 = 102;
const STATUS_TEXT: u64 = 103;
const PARAMETERS: u64 = 104;
pub(super) const FACE_ID: u64 = 105;
pub(super) const COST: u64 = 106;
pub(super) const STRATEGY: u64 = 107;
pub(super) const FLAGS: u64 = 108;
const EXPIRATION: u64 = 109;
pub(super) const ORIGIN: u64 = 111;

/// Whether `name` is under `/localhost/nfd` or `/localhop/nfd`.
pub(crate) fn is_command(name: &Name) -> bool {
    let name = name.as_bytes();
    name.starts_with(b"\x08\x09localhost\x08\x03nfd")
        || name.starts_with(b"\x08\x08localhop\x08\x03nfd")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verb {
    Register,
    Unregister,
    SetStrategy,
    UnsetStrategy,
}

impl Verb {
    /// The verb of a command, in either of its signed forms.
    pub(super) fn of(command: &Name) -> Option<Self> {
        let asked = [command.get(2)?, command.get(3)?];
        [Self::Register, Self::Unregister, Self::SetStrategy, Self::UnsetStrategy]
            .into_iter()
            .find(|verb| verb.words().map(Component::from) == asked)
    }

    /// The command's name, before it is signed.
    pub(super) fn command(self, local: bool, parameters: &Parameters) -> Name {
        let (scope, [module, verb]) = (if local { "localhost" } else { "localhop" }, self.words());
        let mut writer = Writer::default();
        parameters.write(&mut writer);
        Name::from_iter([scope, "nfd", module, verb]).child(Component::generic(writer.as_bytes()))
    }

    fn words(self) -> [&'static str; 2] {
        match self {
            Self::Register => ["rib", "register"],
            Self::Unregister => ["rib", "unregister"],
            Self::SetStrategy => ["strategy-choice", "set"],
            Self::UnsetStrategy => ["strategy-choice", "unset"],
        }
    }
}

/// The name that NFD knows a strategy by, without its version.
pub(super) fn strategy_name(strategy: Strategy) -> Name {
    let word = match strategy {
        Strategy::BestRoute => "best-route",
        Strategy::Multicast => "multicast",
    };
    Name::from_iter(["localhost", "nfd", "strategy", word])
}

/// The fields of ControlParameters that our commands use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Parameters {
    pub(super) name: Option<Name>,
    pub(super) face: Option<u64>,
    pub(super) origin: Option<u64>,
    pub(super) cost: Option<u64>,
    pub(super) flags: Option<u64>,
    pub(super) strategy: Option<Name>,
    pub(super) expiration_ms: Option<u64>,
}

impl Parameters {
    /// Those in a command's name. Clients differ on the order of the fields.
    pub(super) fn of(command: &Name) -> Result<Self, DecodeError> {
        let wire = command.get(4).ok_or(DecodeError::Missing(PARAMETERS))?.value();
        let name = |value| Name::from_bytes(Bytes::copy_from_slice(value));
        let mut parameters = Self::default();
        for field in Reader::new(Element::whole(wire, PARAMETERS)?.value) {
            let field = field?;
            match field.kind {
                kind::NAME => parameters.name = Some(name(field.value)?),
                FACE_ID => parameters.face = Some(field.number()?),
                ORIGIN => parameters.origin = Some(field.number()?),
                COST => parameters.cost = Some(field.number()?),
                FLAGS => parameters.flags = Some(field.number()?),
                EXPIRATION => parameters.expiration_ms = Some(field.number()?),
                STRATEGY => {
                    parameters.strategy =
                        Some(name(Element::whole(field.value, kind::NAME)?.value)?);
                }
                _ => {}
            }
        }
        Ok(parameters)
    }

    fn write(&self, writer: &mut Writer) {
        writer.nested(PARAMETERS, |fields| {
            if let Some(name) = &self.name {
                fields.raw(&name.encode());
            }
            let numbers = [
                (FACE_ID, self.face),
                (ORIGIN, self.origin),
                (COST, self.cost),
                (FLAGS, self.flags),
            ];
            for (kind, number) in numbers.into_iter().filter_map(|(kind, it)| Some((kind, it?))) {
                fields.number(kind, number);
            }
            if let Some(strategy) = &self.strategy {
                fields.element(STRATEGY, &strategy.encode());
            }
            if let Some(period) = self.expiration_ms {
                fields.number(EXPIRATION, period);
            }
        });
    }
}

/// How a command went, in HTTP's numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ControlResponse {
    pub(super) code: u64,
    pub(super) text: String,
}

impl ControlResponse {
    pub(super) const OK: u64 = 200;

    /// The refusal of a command from another machine. Nodes know each other by these exact words.
    pub(super) fn not_local() -> Self {
        Self::new(403, "only programs on this machine may manage it")
    }

    pub(super) fn new(code: u64, text: &str) -> Self {
        Self { code, text: text.to_owned() }
    }

    /// Reads the content of a reply.
    pub(super) fn decode(content: &[u8]) -> Option<Self> {
        let fields = Reader::new(Element::whole(content, RESPONSE).ok()?.value).flatten();
        let field = |kind| fields.clone().find(|field| field.kind == kind);
        let text = String::from_utf8_lossy(field(STATUS_TEXT).map_or(&[], |text| text.value));
        Some(Self::new(field(STATUS_CODE)?.number().ok()?, &text))
    }

    /// The content of a reply.
    pub(super) fn encode(&self, outcome: Option<&Parameters>) -> Bytes {
        let fill = |fields: &mut Writer| {
            fields.number(STATUS_CODE, self.code).element(STATUS_TEXT, self.text.as_bytes());
            if let Some(outcome) = outcome {
                outcome.write(fields);
            }
        };
        Writer::default().nested(RESPONSE, fill).finish()
    }
}
