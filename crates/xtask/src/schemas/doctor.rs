use super::{NamedSchema, of};

pub fn all() -> Vec<NamedSchema> {
    vec![of::<almanac_discovery::doctor::Report>("doctor")]
}
