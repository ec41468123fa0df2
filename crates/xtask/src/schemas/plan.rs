use browser_almanac::plan::{Plan, Request, vectors::FlagPlans};

use super::{NamedSchema, of};

pub fn all() -> Vec<NamedSchema> {
    vec![of::<FlagPlans>("flag-plans"), of::<Request>("plan-request"), of::<Plan>("plan")]
}
