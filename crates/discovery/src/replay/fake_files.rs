//! The files, folders and links of a fake machine.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

use browser_almanac::Os;
use data_encoding::HEXLOWER_PERMISSIVE;

use super::case::{CaseFile, FileDescription, OddFile};
use super::{Case, ReplayError};
use crate::machine::{FileKind, Metadata, not_a_file};

const MAX_LINK_HOPS: usize = 40;

/// A path as its segments. On Windows the first is the drive.
type Segments = Vec<String>;

#[derive(Clone, Debug)]
pub(super) struct Files {
    os: Os,
    cwd: Option<String>,
    /// Each node and its name as written, by its path without case on Windows.
    nodes: BTreeMap<Segments, (String, Node)>,
}

#[derive(Clone, Debug)]
enum Node {
    File { chunks: Vec<(u64, Vec<u8>)>, size: u64, executable: bool },
    Link(String),
    Odd(OddFile),
}

impl Files {
    pub fn new(os: Os, case: &Case) -> Result<Self, ReplayError> {
        let root = (Vec::new(), (String::new(), Node::Odd(OddFile::Dir)));
        let mut files = Self { os, cwd: case.cwd.clone(), nodes: BTreeMap::from([root]) };
        for (path, file) in &case.files {
            let malformed = |why| ReplayError::Malformed(format!("case.json: files[{path:?}]: {why}"));
            files.insert(path, Node::of(file).map_err(malformed)?);
        }
        for (path, target) in &case.links {
            files.insert(path, Node::Link(target.clone()));
        }
        Ok(files)
    }

    pub fn metadata(&self, path: &str) -> io::Result<Metadata> {
        let is_windows = self.os == Os::Windows;
        Ok(match self.resolve(path, true)?.1 {
            Node::File { size, executable, .. } => {
                Metadata::new(FileKind::File, *executable || is_windows, *size)
            }
            Node::Odd(OddFile::Unreadable) => Metadata::new(FileKind::File, is_windows, 1),
            Node::Odd(OddFile::Dir) => Metadata::new(FileKind::Dir, false, 0),
            _ => Metadata::new(FileKind::Other, false, 0),
        })
    }

    pub fn read_at(&self, path: &str, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let (chunks, size) = match self.resolve(path, true)?.1 {
            Node::File { chunks, size, .. } => (chunks, *size),
            Node::Odd(OddFile::Unreadable) => return Err(ErrorKind::PermissionDenied.into()),
            _ => return Err(not_a_file()),
        };
        let end = offset.saturating_add(length as u64).min(size);
        let mut bytes = vec![0; end.saturating_sub(offset) as usize];
        for (start, chunk) in chunks {
            let (from, to) = (offset.max(*start), end.min(start.saturating_add(chunk.len() as u64)));
            if from < to {
                let within = |base: u64| (from - base) as usize..(to - base) as usize;
                bytes[within(offset)].copy_from_slice(&chunk[within(*start)]);
            }
        }
        Ok(bytes)
    }

    pub fn list_dir(&self, path: &str) -> io::Result<Vec<String>> {
        let dir = match self.resolve(path, true)? {
            (dir, Node::Odd(OddFile::Dir)) => dir,
            (_, Node::Odd(OddFile::Unreadable)) => return Err(ErrorKind::PermissionDenied.into()),
            _ => return Err(ErrorKind::NotADirectory.into()),
        };
        let below = self.nodes.range(dir.clone()..).take_while(|(key, _)| key.starts_with(&dir));
        let children = below.filter(|(key, _)| key.len() == dir.len() + 1);
        let mut names: Vec<_> = children.map(|(_, (name, _))| name.clone()).collect();
        names.sort();
        Ok(names)
    }

    pub fn read_link(&self, path: &str) -> io::Result<String> {
        match self.resolve(path, false)?.1 {
            Node::Link(target) => Ok(target.clone()),
            _ => Err(io::Error::new(ErrorKind::InvalidInput, "not a link")),
        }
    }

    pub fn canonicalize(&self, path: &str) -> io::Result<String> {
        let key = self.resolve(path, true)?.0;
        let names = (1..=key.len()).map(|depth| &self.nodes[&key[..depth]].0);
        let has_drive = self.os == Os::Windows && key.first().is_some_and(|first| first.ends_with(':'));
        Ok(self.os.join(&if has_drive { String::new() } else { self.os.separator().to_string() }, names))
    }

    fn insert(&mut self, path: &str, node: Node) {
        let mut key = Vec::new();
        for name in self.segments(path) {
            key.push(self.fold(name));
            self.nodes.entry(key.clone()).or_insert_with(|| (name.to_owned(), Node::Odd(OddFile::Dir)));
        }
        self.nodes.entry(key).and_modify(|(_, there)| *there = node);
    }

    /// Walks to `path`, following every link but perhaps the last.
    fn resolve(&self, path: &str, follow_last: bool) -> io::Result<(Segments, &Node)> {
        let mut ahead: Vec<&str> = self.segments(path).rev().collect();
        if let Some(cwd) = self.cwd.as_deref().filter(|_| !self.is_rooted(path)) {
            ahead.extend(self.segments(cwd).rev());
        }
        let (mut key, mut hops) = (Vec::new(), 0);
        while let Some(name) = ahead.pop() {
            if name == ".." {
                key.pop();
                continue;
            }
            key.push(self.fold(name));
            match &self.nodes.get(&key).ok_or(ErrorKind::NotFound)?.1 {
                Node::Link(_) if hops == MAX_LINK_HOPS => {
                    return Err(io::Error::other("too many levels of symbolic links"));
                }
                Node::Link(target) if follow_last || !ahead.is_empty() => {
                    hops += 1;
                    key.truncate(if self.is_rooted(target) { 0 } else { key.len() - 1 });
                    ahead.extend(self.segments(target).rev());
                }
                Node::Odd(OddFile::Unreadable) if !ahead.is_empty() => {
                    return Err(ErrorKind::PermissionDenied.into());
                }
                _ => {}
            }
        }
        let node = &self.nodes[&key].1;
        Ok((key, node))
    }

    fn segments<'p>(&self, path: &'p str) -> impl DoubleEndedIterator<Item = &'p str> + use<'p> {
        let os = self.os;
        path.split(move |it| os.is_separator(it)).filter(|segment| !matches!(*segment, "" | "."))
    }

    fn is_rooted(&self, path: &str) -> bool {
        path.starts_with('/') || self.os.is_absolute(path)
    }

    fn fold(&self, name: &str) -> String {
        if self.os == Os::Windows { name.to_lowercase() } else { name.to_owned() }
    }
}

impl Node {
    fn of(file: &CaseFile) -> Result<Self, String> {
        let file = match file {
            CaseFile::Text(text) => &FileDescription { text: Some(text.clone()), ..Default::default() },
            CaseFile::Described(FileDescription { kind: Some(kind), .. }) => return Ok(Self::Odd(*kind)),
            CaseFile::Described(file) => file,
        };
        let decode =
            |hex: &String| HEXLOWER_PERMISSIVE.decode(hex.as_bytes()).map_err(|it| format!("bad hex: {it}"));
        let text = file.text.clone().or_else(|| file.json.as_ref().map(ToString::to_string));
        let whole = file.hex.as_ref().map_or(Ok(text.unwrap_or_default().into_bytes()), decode)?;
        let mut chunks = vec![(0, whole)];
        for (offset, hex) in &file.chunks {
            chunks.push((offset.parse().map_err(|_| format!("{offset:?} is not an offset"))?, decode(hex)?));
        }
        let ends = chunks.iter().map(|(start, bytes): &(u64, _)| start.saturating_add(bytes.len() as u64));
        let size = ends.chain(file.size).max().unwrap_or_default();
        Ok(Self::File { chunks, size, executable: file.executable })
    }
}
