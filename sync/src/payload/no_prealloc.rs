//! Keeps a decoder from allocating for a length that the input merely claims.
//!
//! Left alone, bincode and serde reserve whatever a length field claims, up to a megabyte, before
//! they read the items. Through this wrapper, text and bytes are first borrowed from the input,
//! and lists grow as their items arrive.

use std::fmt::{self, Formatter};

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::extensible;

/// Wraps a deserializer, and in turn each visitor, seed and accessor that passes through it.
pub(super) struct NoPrealloc<T>(pub(super) T);

/// Passes a method's visitor on, wrapped, to the inner method after the arrow.
macro_rules! forward {
    ($($method:ident($($arg:ident: $kind:ty),*) => $inner:ident;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($arg: $kind,)* it: V) -> Result<V::Value, Self::Error> {
            self.0.$inner($($arg,)* NoPrealloc(it))
        }
    )*};
    ($($method:ident)*) => { forward!($($method() => $method;)*); };
}

macro_rules! visit {
    ($($method:ident($kind:ty))*) => {$(
        fn $method<E: Error>(self, value: $kind) -> Result<Self::Value, E> {
            self.0.$method(value)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for NoPrealloc<D> {
    type Error = D::Error;

    forward! {
        deserialize_any deserialize_bool deserialize_char deserialize_f32 deserialize_f64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_str deserialize_bytes deserialize_option deserialize_unit deserialize_seq
        deserialize_map deserialize_identifier deserialize_ignored_any
    }

    forward! {
        deserialize_string() => deserialize_str;
        deserialize_byte_buf() => deserialize_bytes;
        deserialize_unit_struct(name: &'static str) => deserialize_unit_struct;
        deserialize_tuple(len: usize) => deserialize_tuple;
        deserialize_tuple_struct(name: &'static str, len: usize) => deserialize_tuple_struct;
        deserialize_struct(name: &'static str, fields: Names) => deserialize_struct;
        deserialize_enum(name: &'static str, variants: Names) => deserialize_enum;
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        it: V,
    ) -> Result<V::Value, Self::Error> {
        if name == extensible::NAME {
            self.0.deserialize_enum(name, &[], NoPrealloc(it))
        } else {
            self.0.deserialize_newtype_struct(name, NoPrealloc(it))
        }
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for NoPrealloc<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    visit! {
        visit_bool(bool) visit_char(char) visit_f32(f32) visit_f64(f64)
        visit_i8(i8) visit_i16(i16) visit_i32(i32) visit_i64(i64) visit_i128(i128)
        visit_u8(u8) visit_u16(u16) visit_u32(u32) visit_u64(u64) visit_u128(u128)
        visit_borrowed_str(&'de str) visit_borrowed_bytes(&'de [u8])
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.0.visit_none()
    }

    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        self.0.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.0.visit_some(NoPrealloc(inner))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.0.visit_newtype_struct(NoPrealloc(inner))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        self.0.visit_seq(NoPrealloc(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        self.0.visit_map(NoPrealloc(items))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, variant: A) -> Result<V::Value, A::Error> {
        self.0.visit_enum(NoPrealloc(variant))
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for NoPrealloc<S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(NoPrealloc(inner))
    }
}

/// It gives no size hint, so that serde reserves nothing ahead of the items.
impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for NoPrealloc<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(NoPrealloc(seed))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for NoPrealloc<A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(NoPrealloc(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(NoPrealloc(seed))
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'de> for NoPrealloc<A> {
    type Error = A::Error;
    type Variant = NoPrealloc<A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        self.0.variant_seed(seed).map(|(index, fields)| (index, NoPrealloc(fields)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for NoPrealloc<A> {
    type Error = A::Error;

    forward! {
        tuple_variant(len: usize) => tuple_variant;
        struct_variant(fields: Names) => struct_variant;
    }

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(NoPrealloc(seed))
    }
}
