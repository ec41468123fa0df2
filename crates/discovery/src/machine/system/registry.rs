//! The Windows registry. Elsewhere it is empty.

pub use imp::{keys, value};

#[cfg(windows)]
mod imp {
    use std::io;

    use windows_registry::{CLASSES_ROOT, CURRENT_USER, Key, LOCAL_MACHINE, Type};

    use crate::machine::RegistryValue;

    pub fn keys(key: &str) -> io::Result<Vec<String>> {
        let mut names: Vec<_> = open(key)?.keys().map_err(|it| error(it.code().0))?.collect();
        names.sort_unstable();
        Ok(names)
    }

    pub fn value(key: &str, name: &str) -> io::Result<RegistryValue> {
        let value = open(key)?.get_value(name).map_err(|it| error(it.code().0))?;
        let value = match value.ty() {
            Type::String | Type::ExpandString => String::try_from(value).map(RegistryValue::Text),
            Type::U32 | Type::U64 => u64::try_from(value).map(RegistryValue::Number),
            _ => Ok(RegistryValue::Bytes(value.to_vec())),
        };
        value.map_err(|it| error(it.code().0))
    }

    fn open(key: &str) -> io::Result<Key> {
        let (hive, path) = key.split_once('\\').unwrap_or((key, ""));
        let hive = match hive.to_ascii_uppercase().as_str() {
            "HKCU" | "HKEY_CURRENT_USER" => CURRENT_USER,
            "HKLM" | "HKEY_LOCAL_MACHINE" => LOCAL_MACHINE,
            "HKCR" | "HKEY_CLASSES_ROOT" => CLASSES_ROOT,
            _ => return Err(io::ErrorKind::NotFound.into()),
        };
        hive.open(path).map_err(|it| error(it.code().0))
    }

    /// The low half of an HRESULT is the Win32 error, whose kind the standard library knows.
    fn error(hresult: i32) -> io::Error {
        io::Error::from_raw_os_error(hresult & 0xffff)
    }
}

#[cfg(not(windows))]
mod imp {
    use std::io;

    use crate::machine::RegistryValue;

    pub fn keys(_key: &str) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::NotFound.into())
    }

    pub fn value(_key: &str, _name: &str) -> io::Result<RegistryValue> {
        Err(io::ErrorKind::NotFound.into())
    }
}
