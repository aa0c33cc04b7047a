//! The shapes that every wire type shares, so that each can outlive the release it was written for.

pub(crate) use macro_rules_attribute::apply;

/// A JSON object. It can gain fields, omits absent ones, and keeps the ones that it does not know.
macro_rules! record {
    (
        $(#[$meta:meta])*
        pub struct $name:ident { $($fields:tt)* }
    ) => {
        #[serde_with::skip_serializing_none]
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        #[non_exhaustive]
        pub struct $name {
            $($fields)*
            /// Fields that this release does not know.
            #[serde(flatten)]
            pub extra: $crate::Extra,
        }
    };
}

/// A [`record`] that belongs to a session and has an id of its own.
macro_rules! message {
    (
        $(#[$meta:meta])*
        pub struct $name:ident { $($fields:tt)* }
    ) => {
        $crate::macros::record! {
            $(#[$meta])*
            pub struct $name {
                $($fields)*
                /// When the engine wrote it, in ISO 8601. System messages and results have this.
                pub written_at: Option<String>,
                /// This message.
                pub uuid: $crate::MessageId,
                /// Its session.
                pub session_id: $crate::SessionId,
            }
        }
    };
}

/// One of several JSON shapes. One that is unknown, or that does not fit, is kept as it came.
macro_rules! union {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($variants:tt)* }
    ) => {
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        #[non_exhaustive]
        pub enum $name {
            $($variants)*
            /// A kind that this release does not know, or a known kind in an unexpected shape.
            #[serde(untagged)]
            Unknown(serde_json::Value),
        }

        impl Default for $name {
            fn default() -> Self {
                Self::Unknown(serde_json::Value::Null)
            }
        }
    };
}

/// One of a set of strings that can grow. The first is the default.
macro_rules! keyword {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant,)+
            /// A value that this release does not know.
            Unknown(String),
        }

        impl $name {
            /// The value as it is written on the wire.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)+
                    Self::Unknown(text) => text,
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::from([$($text),+][0])
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $($text => Self::$variant,)+
                    _ => Self::Unknown(text.to_owned()),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer).map(|text| Self::from(&*text))
            }
        }
    };
}

pub(crate) use {keyword, message, record, union};
