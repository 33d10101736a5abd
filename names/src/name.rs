//! Names, kept as their wire bytes.

use std::borrow::Borrow;

use bytes::Bytes;

use crate::component::Component;
use crate::error::DecodeError;
use crate::key::PublicKey;
use crate::tlv::{Element, Reader, Writer, kind};

/// An NDN name. Cloning one shares its bytes.
///
/// A name is held as the value of its Name element. The order of those bytes is NDN's canonical
/// order, and one name is a prefix of another exactly when its bytes are, so tables may be keyed
/// by name and searched with byte slices.
///
/// ```
/// # use namecast_names::Name;
/// let feed: Name = "/nc/weather".parse()?;
/// assert_eq!(feed.child("wind").version(5).to_string(), "/nc/weather/wind/v=5");
/// # Ok::<(), namecast_names::UriError>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Bytes);

impl Name {
    /// The name without components, `/`.
    pub const EMPTY: Self = Self(Bytes::new());

    /// Checks the value of a Name element.
    #[inline]
    pub fn from_bytes(value: Bytes) -> Result<Self, DecodeError> {
        for element in Reader::new(&value) {
            Component::from_element(element?)?;
        }
        Ok(Self(value))
    }

    /// The value of its Name element.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Its whole Name element.
    pub fn encode(&self) -> Bytes {
        Writer::default().element(kind::NAME, &self.0).finish()
    }

    /// A copy that does not keep alive the packet that this name came in.
    pub fn detached(&self) -> Self {
        Self(Bytes::copy_from_slice(&self.0))
    }

    /// Its components, first to last.
    #[inline]
    pub fn components(&self) -> impl Iterator<Item = Component<'_>> + Clone {
        // The types were checked at construction.
        self.elements().map(|Element { kind, value, .. }| Component { kind: kind as u16, value })
    }

    /// How many components it has.
    pub fn len(&self) -> usize {
        self.elements().count()
    }

    /// Whether it is `/`.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The component at `index`, from 0.
    pub fn get(&self, index: usize) -> Option<Component<'_>> {
        self.components().nth(index)
    }

    /// Its last component.
    pub fn last(&self) -> Option<Component<'_>> {
        self.components().last()
    }

    /// Whether `prefix` is this name or an ancestor of it.
    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// What follows `prefix`, if the name starts with it.
    pub fn strip_prefix(&self, prefix: &Self) -> Option<Self> {
        self.starts_with(prefix).then(|| Self(self.0.slice(prefix.0.len()..)))
    }

    /// Its first `count` components, or all of them if it has fewer.
    pub fn prefix(&self, count: usize) -> Self {
        Self(self.0.slice(..self.elements().take(count).map(|e| e.wire.len()).sum::<usize>()))
    }

    /// The bytes of each of its prefixes, from `/` to the whole name.
    #[inline]
    pub fn prefixes(&self) -> impl Iterator<Item = &[u8]> {
        let ends = self.elements().scan(0, |end, element| {
            *end += element.wire.len();
            Some(*end)
        });
        std::iter::once(0).chain(ends).map(|end| &self.0[..end])
    }

    /// The name without its last component, and that component.
    pub fn split_last(&self) -> Option<(Self, Component<'_>)> {
        let Element { kind, value, wire } = self.elements().last()?;
        let parent = Self(self.0.slice(..self.0.len() - wire.len()));
        Some((parent, Component { kind: kind as u16, value }))
    }

    /// This name followed by `component`.
    pub fn child<'a>(&self, component: impl Into<Component<'a>>) -> Self {
        let Component { kind, value } = component.into();
        Self(self.writer(value.len()).element(kind.into(), value).finish())
    }

    /// This name followed by `v=<version>`.
    pub fn version(&self, version: u64) -> Self {
        Self(self.writer(8).number(Component::VERSION.into(), version).finish())
    }

    /// This name followed by `seg=<segment>`.
    pub fn segment(&self, segment: u64) -> Self {
        Self(self.writer(8).number(Component::SEGMENT.into(), segment).finish())
    }

    /// This name followed by all of `suffix`.
    pub fn join(&self, suffix: &Self) -> Self {
        Self([self.as_bytes(), suffix.as_bytes()].concat().into())
    }

    /// The key that must sign Data of this name: its first key component.
    pub fn author(&self) -> Option<PublicKey> {
        self.components().find_map(Component::as_key)
    }

    #[inline]
    fn elements(&self) -> impl Iterator<Item = Element<'_>> + Clone {
        Reader::new(&self.0).map_while(Result::ok)
    }

    fn writer(&self, value_len: usize) -> Writer {
        let mut writer = Writer::with_capacity(self.0.len() + 2 + value_len);
        writer.raw(&self.0);
        writer
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl<'a, C: Into<Component<'a>>> FromIterator<C> for Name {
    fn from_iter<I: IntoIterator<Item = C>>(components: I) -> Self {
        let mut writer = Writer::default();
        for Component { kind, value } in components.into_iter().map(Into::into) {
            writer.element(kind.into(), value);
        }
        Self(writer.finish())
    }
}
