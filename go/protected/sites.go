package protected

import (
	"cmp"
	"iter"
	"net/netip"
	"strings"
)

const (
	anyPort = "*"
	// The longest name that DNS can carry.
	maxHostBytes = 253
)

// place is where a URL points. In a rule, its port may be anyPort.
type place struct{ scheme, host, port string }

// reach says which hosts a name stands for.
type reach int

const (
	itself reach = 1 << iota
	subdomains
	both = itself | subdomains
)

// site is a set of origins on one scheme: the form that every rule about hosts is reduced to.
type site struct {
	place
	reach reach
}

// siteSet holds sites, each with the reason that it is there.
type siteSet struct {
	// A host of ".name" stands for what is under name.
	rules map[place]Reason
	// Every host, every parent of one, and ".name" where all under name is reached.
	cookieDomains map[string]Reason
}

func newSiteSet() *siteSet {
	return &siteSet{rules: map[place]Reason{}, cookieDomains: map[string]Reason{}}
}

// add keeps the first reason where two sites say the same.
func (s *siteSet) add(each site, reason Reason) {
	keep(s.cookieDomains, each.host, reason)
	if each.reach&itself != 0 {
		keep(s.rules, each.place, reason)
	}
	if isAddress(each.host) {
		return
	}
	if each.reach&subdomains != 0 {
		keep(s.rules, place{each.scheme, "." + each.host, each.port}, reason)
		keep(s.cookieDomains, "."+each.host, reason)
	}
	for suffix := range suffixes(each.host) {
		keep(s.cookieDomains, suffix[1:], reason)
	}
}

// find returns the reason of a site that holds at, or "".
func (s *siteSet) find(at place) Reason {
	return firstReason(at.host, func(host string) Reason {
		return cmp.Or(s.rules[place{at.scheme, host, anyPort}], s.rules[place{at.scheme, host, at.port}])
	})
}

// reachedByCookie returns the reason of a site that a cookie set for domain would reach, or "".
func (s *siteSet) reachedByCookie(domain string) Reason {
	return firstReason(domain, func(host string) Reason { return s.cookieDomains[host] })
}

func firstReason(host string, look func(string) Reason) Reason {
	if reason := look(host); reason != "" {
		return reason
	}
	for suffix := range suffixes(host) {
		if reason := look(suffix); reason != "" {
			return reason
		}
	}
	return ""
}

// suffixes yields the ends of host that start at a dot and are short enough to be a rule's, shortest first.
func suffixes(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for index := len(host) - 1; index >= max(0, len(host)-maxHostBytes-1); index-- {
			if host[index] == '.' && !yield(host[index:]) {
				return
			}
		}
	}
}

func keep[K comparable](reasons map[K]Reason, key K, reason Reason) {
	reasons[key] = cmp.Or(reasons[key], reason)
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil
}
