//! Decides which process a browser is, where several claim its port or two browsers share one.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::Search;
use super::judge::Sighting;
use crate::machine::Listener;
use crate::{SkipCode, Skipped};

/// Takes the credit from each process that does not own the browser that it led to.
pub(super) fn settle(search: &Search, sightings: &mut [Sighting], skipped: &mut Vec<Skipped>) {
    let mut by_port = BTreeMap::<u16, Vec<&mut Sighting>>::new();
    for sighting in sightings.iter_mut().filter(|it| it.candidate.process.is_some()) {
        by_port.entry(sighting.candidate.address.port()).or_default().push(sighting);
    }
    // Sockets are slow to read, and most ports have one process and one browser.
    by_port.retain(|_, claims| claims.len() > 1);
    let pids: Vec<_> = by_port.values().flatten().filter_map(|it| it.candidate.pid()).collect();
    if pids.is_empty() {
        return;
    }
    let listeners = search.machine.listeners(Some(&pids)).unwrap_or_default();
    for (port, mut claims) in by_port {
        let sockets: Vec<_> = listeners.iter().filter(|it| it.address.port() == port).collect();
        let is_shared = claims.iter().any(|it| it.answer.host != claims[0].answer.host);
        for claim in &mut claims {
            let (pid, owners) = (claim.candidate.pid(), owners(&sockets, &claim.answer.host));
            claim.is_credited = if owners.is_empty() {
                claim.candidate.file.is_some() || !(is_shared || sockets.iter().any(|it| it.pid == pid))
            } else {
                pid.is_some_and(|pid| owners.contains(&pid))
            };
        }
        skipped.extend(claims.chunk_by(|a, b| a.candidate.pid() == b.candidate.pid()).filter_map(|own| {
            let is_outbid =
                |it: &&mut Sighting| !it.is_credited && !owners(&sockets, &it.answer.host).is_empty();
            let reason = "another process holds its port";
            own.iter().all(is_outbid).then(|| own[0].candidate.skip(SkipCode::PORT_TAKEN, reason))
        }));
    }
}

pub(super) fn is_on_loopback(listener: &Listener) -> bool {
    let ip = listener.address.ip().to_canonical();
    ip.is_loopback() || ip.is_unspecified()
}

/// The known owners of the socket that a connection to a loopback `host` reaches.
fn owners(sockets: &[&Listener], host: &str) -> Vec<u32> {
    let reached: &[IpAddr] = if host.starts_with('[') {
        &[Ipv6Addr::LOCALHOST.into(), Ipv6Addr::UNSPECIFIED.into()]
    } else {
        &[Ipv4Addr::LOCALHOST.into(), Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()]
    };
    let bound_to = |ip: IpAddr| sockets.iter().filter(move |it| it.address.ip().to_canonical() == ip);
    let nearest = reached.iter().find(|ip| bound_to(**ip).next().is_some());
    nearest.into_iter().flat_map(|ip| bound_to(*ip)).filter_map(|it| it.pid).collect()
}
