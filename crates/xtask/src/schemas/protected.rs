use browser_almanac::protected::vectors::ProtectedVectors;
use browser_almanac::site_rules::vectors::SiteRulesVectors;

use super::{NamedSchema, of};

pub fn all() -> Vec<NamedSchema> {
    vec![of::<ProtectedVectors>("protected"), of::<SiteRulesVectors>("site-rules")]
}
