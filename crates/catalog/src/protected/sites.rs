//! Sets of origins, indexed so that a look-up costs the same however many there are.

use std::collections::HashMap;
use std::iter;

use serde::Serialize;

/// The schemes that patterns and allow-lists speak of.
pub(super) const WEB_SCHEMES: [&str; 2] = ["https", "http"];

/// A set of origins on one scheme: the form that every rule about hosts is reduced to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// The scheme, without its colon.
    pub scheme: String,
    /// The host in canonical form. It also stands for itself with trailing dots.
    pub host: String,
    /// Whether the host itself is in the set.
    pub itself: bool,
    /// Whether every host under it is.
    pub subdomains: bool,
    /// The port, spelled out even if it is the scheme's default. `None` is any port.
    pub port: Option<u16>,
}

/// Which hosts a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    Itself,
    Subdomains,
    Both,
}

impl Site {
    pub(super) fn new(scheme: &str, host: &str, reach: Reach, port: Option<u16>) -> Self {
        Self {
            scheme: scheme.to_owned(),
            host: host.to_owned(),
            itself: reach != Reach::Subdomains,
            subdomains: reach != Reach::Itself && !is_address(host),
            port,
        }
    }
}

/// Where a URL points.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub scheme: &'a str,
    pub host: &'a str,
    pub port: Option<u16>,
}

/// Sites, each with a tag that says where it came from.
#[derive(Clone, Debug)]
pub(crate) struct SiteSet<T> {
    sites: Vec<Site>,
    hosts: HashMap<String, HostRules<T>>,
    /// Whether any host has this length, which spares most look-ups their hashing.
    lengths: Vec<bool>,
    /// Every host and every parent of one: the domains whose cookies reach a site.
    cookie_domains: HashMap<String, T>,
}

#[derive(Clone, Debug)]
struct HostRules<T> {
    itself: Vec<SchemeRules<T>>,
    subdomains: Vec<SchemeRules<T>>,
}

#[derive(Clone, Debug)]
struct SchemeRules<T> {
    scheme: String,
    any_port: Option<T>,
    ports: HashMap<u16, T>,
}

impl<T: Copy> SiteSet<T> {
    pub fn new() -> Self {
        Self { sites: Vec::new(), hosts: HashMap::new(), lengths: Vec::new(), cookie_domains: HashMap::new() }
    }

    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// Adds a site. Where two say the same, the first keeps its tag.
    pub fn insert(&mut self, site: Site, tag: T) {
        let empty = || HostRules { itself: Vec::new(), subdomains: Vec::new() };
        let rules = self.hosts.entry(site.host.clone()).or_insert_with(empty);
        if site.itself {
            add_rule(&mut rules.itself, &site, tag);
        }
        if site.subdomains {
            add_rule(&mut rules.subdomains, &site, tag);
        }
        self.lengths.resize(self.lengths.len().max(site.host.len() + 1), false);
        self.lengths[site.host.len()] = true;
        let parents = parents(&site.host, site.host.len()).filter(|_| !is_address(&site.host));
        for domain in iter::once(site.host.as_str()).chain(parents) {
            self.cookie_domains.entry(domain.to_owned()).or_insert(tag);
        }
        self.sites.push(site);
    }

    /// The tag of a site that holds `place`. A place without a port is held by any-port sites only.
    pub fn find(&self, place: Place<'_>) -> Option<T> {
        let own = self.rules(place.host).and_then(|rules| find_rule(&rules.itself, place));
        own.or_else(|| self.find_above(place))
    }

    /// The tag of a site that a cookie set for `domain` would reach.
    pub fn reached_by_cookie(&self, domain: &str) -> Option<T> {
        let any_tag = |rule: &SchemeRules<T>| rule.any_port.or_else(|| rule.ports.values().next().copied());
        let above = || self.rules_above(domain).find_map(|rules| rules.subdomains.iter().find_map(any_tag));
        self.cookie_domains.get(domain).copied().or_else(above)
    }

    /// Whether every origin of `site` is in this set.
    pub fn covers(&self, site: &Site) -> bool {
        let place = Place { scheme: &site.scheme, host: &site.host, port: site.port };
        let below = || self.rules(place.host).and_then(|rules| find_rule(&rules.subdomains, place));
        (!site.itself || self.find(place).is_some())
            && (!site.subdomains || below().or_else(|| self.find_above(place)).is_some())
    }

    fn find_above(&self, place: Place<'_>) -> Option<T> {
        self.rules_above(place.host).find_map(|rules| find_rule(&rules.subdomains, place))
    }

    fn rules_above(&self, host: &str) -> impl Iterator<Item = &HostRules<T>> {
        parents(host, self.lengths.len()).filter_map(|parent| self.rules(parent))
    }

    fn rules(&self, host: &str) -> Option<&HostRules<T>> {
        if self.lengths.get(host.len()) == Some(&true) { self.hosts.get(host) } else { None }
    }
}

fn add_rule<T>(rules: &mut Vec<SchemeRules<T>>, site: &Site, tag: T) {
    let index = rules.iter().position(|rule| rule.scheme == site.scheme).unwrap_or_else(|| {
        rules.push(SchemeRules { scheme: site.scheme.clone(), any_port: None, ports: HashMap::new() });
        rules.len() - 1
    });
    match site.port {
        Some(port) => rules[index].ports.entry(port).or_insert(tag),
        None => rules[index].any_port.get_or_insert(tag),
    };
}

fn find_rule<T: Copy>(rules: &[SchemeRules<T>], place: Place<'_>) -> Option<T> {
    let rule = rules.iter().find(|rule| rule.scheme == place.scheme)?;
    rule.any_port.or_else(|| rule.ports.get(&place.port?).copied())
}

/// The parents of `host` that are shorter than `limit`, so that a huge host costs no more than a short one.
fn parents(host: &str, limit: usize) -> impl Iterator<Item = &str> {
    let dots = host.bytes().enumerate().rev().take(limit).filter(|&(_, byte)| byte == b'.');
    dots.map(|(dot, _)| &host[dot + 1..])
}

/// Whether a canonical host is an IP address.
pub(super) fn is_address(host: &str) -> bool {
    host.starts_with('[') || host.parse::<std::net::Ipv4Addr>().is_ok()
}
