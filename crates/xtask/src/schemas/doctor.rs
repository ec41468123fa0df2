use super::NamedSchema;

pub fn all() -> Vec<NamedSchema> {
    vec![]
}
