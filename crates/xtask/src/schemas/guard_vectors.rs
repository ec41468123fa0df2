use browser_almanac::guard_vectors::{DebuggerStage, GuardVectors};

use super::{NamedSchema, of};

pub fn all() -> Vec<NamedSchema> {
    vec![of::<GuardVectors>("guard-vectors"), of::<DebuggerStage>("debugger-stage1")]
}
