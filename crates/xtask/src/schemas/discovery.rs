use super::{NamedSchema, of};

pub fn all() -> Vec<NamedSchema> {
    vec![of::<almanac_discovery::BrowserList>("browsers"), of::<almanac_discovery::replay::Case>("case")]
}
