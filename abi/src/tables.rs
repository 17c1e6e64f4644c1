//! Declares names and enumerations so that both Rust and the generator of C++ can use them.

pub struct Name {
    /// What our source calls it.
    pub key: &'static str,
    /// What the IR or the object file calls it.
    pub text: &'static str,
}

pub trait Enumeration: Copy + core::fmt::Debug + 'static {
    /// In the order of their numbers, which start at 0.
    const ALL: &[Self];

    fn name(self) -> &'static str;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.name() == name)
    }

    fn numbered(number: usize) -> Option<Self> {
        Self::ALL.get(number).copied()
    }
}

/// Defines a macro from keys to literals, and a table of the same. Attributes and assembly take no
/// constants, hence the macro.
macro_rules! names {
    (
        macro $macro:ident, const $table:ident, prefix $prefix:literal;
        $($(#[$doc:meta])* $key:ident = $text:literal,)*
    ) => {
        #[macro_export]
        macro_rules! $macro {
            $(($key) => { concat!($prefix, $text) };)*
        }

        pub const $table: &[$crate::Name] =
            &[$($crate::Name { key: stringify!($key), text: concat!($prefix, $text) }),*];
    };
}

/// Defines a one-byte enum whose members have names.
macro_rules! enumeration {
    (
        $(#[$about:meta])*
        pub enum $enum:ident { $($(#[$doc:meta])* $member:ident = $name:literal,)* }
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $enum { $($(#[$doc])* $member,)* }

        impl $crate::Enumeration for $enum {
            const ALL: &[Self] = &[$(Self::$member),*];

            fn name(self) -> &'static str {
                match self { $(Self::$member => $name,)* }
            }
        }
    };
}
