//! String values that may gain members in later releases.

/// Declares a string type with named constants, which keeps values that it does not know.
///
/// Shared with the sibling crates, which need `serde`, and `schemars` behind a `schema` feature.
#[doc(hidden)]
#[macro_export]
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$member_doc:meta])* $member:ident = $text:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(extend("examples" = [$($text),+])))]
        pub struct $name(std::borrow::Cow<'static, str>);

        impl $name {
            $($(#[$member_doc])* pub const $member: Self = Self(std::borrow::Cow::Borrowed($text));)+

            /// The value as it is written in JSON.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned().into())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }
    };
}
