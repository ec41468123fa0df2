//! Files that are never seen half written.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::Path;

use crate::Error;

/// Makes a folder and its parents, for their owner alone.
pub fn create_private_dir(dir: &Path) -> Result<(), Error> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir).map_err(Error::io("create", dir))
}

/// Sets a Unix mode. Windows has none: there a file takes the rights of its folder.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    return fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    {
        let _ = (path, mode);
        Ok(())
    }
}

/// A file's text without a UTF-8 mark, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<String>, Error> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read", path)(error)),
    }
}

/// Replaces a file in one step, keeping its mode and any link to it. A new file is private.
pub fn replace(path: &Path, content: &str) -> Result<(), Error> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let dir = target.parent().unwrap_or(&target);
    create_private_dir(dir)?;
    let write = || {
        let mut draft = tempfile::Builder::new().prefix(".almanac-").tempfile_in(dir)?;
        draft.write_all(content.as_bytes())?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
            // Or a power cut could leave the new name on empty blocks, with the old content gone.
            draft.as_file().sync_all()?;
        }
        draft.persist(&target)?;
        Ok(())
    };
    write().map_err(Error::io("write", path))
}
