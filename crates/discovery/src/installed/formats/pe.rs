//! The version resource of a Windows executable, in a few small reads: the file can be 200 MB.

use std::io;

const HEADERS_LENGTH: usize = 4 << 10;
const TREE_LENGTH: usize = 64 << 10;
const RESOURCE_LIMIT: usize = 64 << 10;
const RT_VERSION: u32 = 16;
const IS_DIRECTORY: u32 = 1 << 31;

#[derive(Debug, Default, PartialEq)]
pub(in crate::installed) struct VersionInfo {
    pub(in crate::installed) product_name: Option<String>,
    pub(in crate::installed) product_version: Option<String>,
}

/// `read` gives up to a length of bytes from an offset.
pub(in crate::installed) fn version_info(
    read: impl Fn(u64, usize) -> io::Result<Vec<u8>>,
) -> io::Result<VersionInfo> {
    let missing = || io::Error::new(io::ErrorKind::InvalidData, "the executable has no version resource");
    let headers = read(0, HEADERS_LENGTH)?;
    let image = Image::parse(&headers).ok_or_else(missing)?;
    let tree = read(image.file_offset(image.resources).ok_or_else(missing)?, TREE_LENGTH)?;
    let (address, length) = version_resource(&tree).ok_or_else(missing)?;
    let resource =
        read(image.file_offset(address).ok_or_else(missing)?, RESOURCE_LIMIT.min(length as usize))?;
    let units: Vec<u16> = resource.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
    Ok(VersionInfo {
        product_name: string(&units, "ProductName"),
        product_version: string(&units, "ProductVersion").filter(|version| super::is_version(version)),
    })
}

struct Image<'a> {
    /// The address of the resource tree, once loaded.
    resources: u32,
    sections: &'a [u8],
}

impl<'a> Image<'a> {
    fn parse(headers: &'a [u8]) -> Option<Self> {
        let pe = headers.get(u32_at(headers, 0x3c)? as usize..).filter(|pe| pe.starts_with(b"PE\0\0"))?;
        let optional = pe.get(24..)?;
        let is_64_bit = u16_at(optional, 0)? == 0x20b;
        let sections = optional.get(u16_at(pe, 20)?.into()..)?.get(..usize::from(u16_at(pe, 6)?) * 40)?;
        Some(Self { resources: u32_at(optional, if is_64_bit { 128 } else { 112 })?, sections })
    }

    fn file_offset(&self, address: u32) -> Option<u64> {
        self.sections.chunks(40).find_map(|section| {
            let (start, length, in_file) = (u32_at(section, 12)?, u32_at(section, 16)?, u32_at(section, 20)?);
            let within = address.checked_sub(start).filter(|within| *within < length)?;
            Some(u64::from(in_file) + u64::from(within))
        })
    }
}

/// The address and length of the version resource. The tree's levels are type, name and language.
fn version_resource(tree: &[u8]) -> Option<(u32, u32)> {
    let child = |directory: usize, wanted: Option<u32>| {
        let directory = tree.get(directory..)?;
        let count = usize::from(u16_at(directory, 12)?) + usize::from(u16_at(directory, 14)?);
        let mut entries = directory.get(16..)?.chunks(8).take(count);
        let entry = entries.find(|entry| wanted.is_none() || u32_at(entry, 0) == wanted)?;
        Some((u32_at(entry, 4)? & !IS_DIRECTORY) as usize)
    };
    let leaf = tree.get(child(child(child(0, Some(RT_VERSION))?, None)?, None)?..)?;
    Some((u32_at(leaf, 0)?, u32_at(leaf, 4)?))
}

/// A string is its length, its value's length, its type, its key, and its value on a 4-byte boundary.
fn string(units: &[u16], key: &str) -> Option<String> {
    let key: Vec<u16> = key.encode_utf16().chain([0]).collect();
    let at = units.windows(key.len()).position(|window| window == key)?;
    let length = usize::from(*units.get(at.checked_sub(2)?)?);
    let value = units.get((at + key.len()).next_multiple_of(2)..)?.iter().take(length);
    let value: Vec<u16> = value.copied().take_while(|unit| *unit != 0).collect();
    Some(String::from_utf16_lossy(&value).trim().to_owned()).filter(|value| !value.is_empty())
}

fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}
