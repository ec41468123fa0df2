//! The listening TCP sockets of Linux, each with its inode.

use std::net::{IpAddr, SocketAddr};
use std::{fs, io};

use rustix::net::{
    AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink, recv, send, socket_with,
};

const TCP_LISTEN: u8 = 10;

pub fn listening() -> io::Result<Vec<(SocketAddr, u32)>> {
    // The tables in /proc walk every connection slot, which takes milliseconds even when all are
    // empty. They serve the kernels that have no sock_diag.
    let mut sockets = from_sock_diag().or_else(|_| from_tables())?;
    sockets.sort_unstable();
    Ok(sockets)
}

/// See sock_diag(7): `nlmsghdr` and `inet_diag_req_v2` go out, and `inet_diag_msg`s come back.
fn from_sock_diag() -> io::Result<Vec<(SocketAddr, u32)>> {
    const HEADER: usize = 16;
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const NLMSG_DONE: u16 = 3;
    const REQUEST_DUMP: u16 = 0x301;
    const IPPROTO_TCP: u8 = 6;

    let socket = socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )?;
    let (mut sockets, mut buffer) = (Vec::new(), vec![0; 32 << 10]);
    'families: for family in [AddressFamily::INET, AddressFamily::INET6] {
        let mut request = [0; 72];
        request[..4].copy_from_slice(&72_u32.to_ne_bytes());
        request[4..6].copy_from_slice(&SOCK_DIAG_BY_FAMILY.to_ne_bytes());
        request[6..8].copy_from_slice(&REQUEST_DUMP.to_ne_bytes());
        request[16..18].copy_from_slice(&[family.as_raw() as u8, IPPROTO_TCP]);
        request[20..24].copy_from_slice(&(1_u32 << TCP_LISTEN).to_ne_bytes());
        send(&socket, &request, SendFlags::empty())?;
        loop {
            let (length, _) = recv(&socket, &mut buffer[..], RecvFlags::empty())?;
            let mut rest = &buffer[..length];
            while !rest.is_empty() {
                let length = (u32::from_ne_bytes(field(rest, 0)?) as usize).max(HEADER);
                let body = rest.get(HEADER..length).unwrap_or_default();
                match u16::from_ne_bytes(field(rest, 4)?) {
                    SOCK_DIAG_BY_FAMILY => {}
                    NLMSG_DONE if field(body, 0)? == [0; 4] => continue 'families,
                    _ => return Err(io::ErrorKind::Unsupported.into()),
                }
                let ip = match family {
                    AddressFamily::INET => IpAddr::from(field::<4>(body, 8)?),
                    _ => IpAddr::from(field::<16>(body, 8)?),
                };
                let address = SocketAddr::new(ip, u16::from_be_bytes(field(body, 4)?));
                sockets.push((address, u32::from_ne_bytes(field(body, 68)?)));
                rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
            }
        }
    }
    Ok(sockets)
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> io::Result<[u8; N]> {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(io::ErrorKind::InvalidData.into())
}

fn from_tables() -> io::Result<Vec<(SocketAddr, u32)>> {
    let tables =
        fs::read_to_string("/proc/net/tcp")? + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    Ok(tables.lines().filter_map(table_row).collect())
}

/// An address is printed as 32-bit words in hexadecimal, each in the machine's byte order.
fn table_row(row: &str) -> Option<(SocketAddr, u32)> {
    let columns: Vec<_> = row.split_whitespace().collect();
    let (ip, port) = columns.get(1)?.split_once(':')?;
    let word =
        |index: usize| Some(u32::from_str_radix(ip.get(index * 8..index * 8 + 8)?, 16).ok()?.to_ne_bytes());
    let bytes: Vec<_> = (0..4).map_while(word).flatten().collect();
    let ip =
        field::<16>(&bytes, 0).map(IpAddr::from).or_else(|_| field::<4>(&bytes, 0).map(IpAddr::from)).ok()?;
    let address = SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?);
    (u8::from_str_radix(columns.get(3)?, 16) == Ok(TCP_LISTEN))
        .then_some((address, columns.get(9)?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn the_tables_and_the_kernel_agree() {
        almanac_testkit::isolated(|| {
            let held = ["127.0.0.1:0", "[::1]:0"].map(|address| TcpListener::bind(address).unwrap());
            let mut tables = from_tables().unwrap();
            tables.sort_unstable();
            let addresses: Vec<_> = tables.iter().map(|(address, _)| *address).collect();
            assert_eq!(addresses, held.each_ref().map(|it| it.local_addr().unwrap()));
            assert_eq!(listening().unwrap(), tables);
        });
    }
}
