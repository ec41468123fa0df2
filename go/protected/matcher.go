// Package protected says whether automation may touch a URL, a request, a cookie, a storage key or a
// CDP target. It reads URLs by the WHATWG standard, as browsers do; net/url reads many of them otherwise.
package protected

import (
	"slices"
	"strings"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/nlnwa/whatwg-url/url"
)

// Matcher gives verdicts. It is safe for concurrent use, and a verdict costs the same with any number
// of patterns.
type Matcher struct {
	rules     almanac.ProtectedOrigins
	protected *siteSet
	layers    []allowLayer
}

// Target is what is known of a CDP target.
type Target struct {
	// URL is the URL that CDP reports for it.
	URL string `json:"url"`
	// Type is its CDP type, such as "page".
	Type string `json:"type,omitzero"`
	// Opener says what opened it, if anything did. Any value but "unprotected" counts as protected.
	Opener almanac.ProtectedOpener `json:"opener,omitzero"`
	// Previous says whether its last document was protected.
	Previous bool `json:"previous,omitzero"`
	// DocumentURL is the URL of its main frame's document.
	DocumentURL string `json:"documentURL,omitzero"`
	// UnreachableURL is the URL that its main frame failed to load.
	UnreachableURL string `json:"unreachableURL,omitzero"`
	// Navigating says whether a navigation is under way.
	Navigating bool `json:"navigating,omitzero"`
}

// URL judges a document's URL.
func (m *Matcher) URL(text string) Verdict {
	return m.judge(text, func(scheme string) string { return scheme })
}

// Request judges a request's URL. A WebSocket counts as http or https, since its handshake carries cookies.
func (m *Matcher) Request(text string) Verdict {
	return m.judge(text, handshakeScheme)
}

// CookieDomain judges a cookie's domain by the hosts that the cookie would reach. It passes a layer if
// it reaches any host that the layer allows.
func (m *Matcher) CookieDomain(text string) Verdict {
	if len(text) > MaxURLBytes {
		return m.refuse(ReasonTooLong)
	}
	typed := strings.Trim(text, ".")
	if typed == "" {
		return Verdict{}
	}
	// Chromium makes a URL of the domain that CDP gives it, so every spelling of a host works there.
	parsed := parse("http://" + typed)
	if parsed == nil {
		return m.refuse(ReasonUnparseable)
	}
	domain := strings.Trim(parsed.Hostname(), ".")
	return m.judgeSites(func(set *siteSet) Reason { return set.reachedByCookie(domain) }, m.layers)
}

// StorageKey judges a serialised storage key by its origin and by the top-level site that partitions
// it. Allow-lists judge the origin alone.
func (m *Matcher) StorageKey(text string) Verdict {
	if len(text) > MaxURLBytes {
		return m.refuse(ReasonTooLong)
	}
	origin, rest, _ := strings.Cut(text, "^")
	first := m.storagePart(origin)
	if first.Protected() {
		return first
	}
	for part := range strings.SplitSeq(rest, "^") {
		if site, ok := strings.CutPrefix(part, "0"); ok {
			if verdict := m.storagePart(site); verdict.Protected() {
				return verdict
			}
		}
	}
	return first
}

// Target judges a CDP target by its type, its URL, and the origin that it may have inherited.
func (m *Matcher) Target(target Target) Verdict {
	if slices.Contains(m.rules.TargetTypes, target.Type) {
		return m.refuse(ReasonTargetType)
	}
	inherited := target.Previous
	if !m.isSettledErrorPage(target) {
		if parsed, fault := m.resolve(target.URL); parsed != nil || fault != "" {
			return m.URL(target.URL)
		}
		inherited = inherited || (target.Opener != "" && target.Opener != almanac.ProtectedOpenerUnprotected)
	}
	if inherited {
		return m.refuse(ReasonInherited)
	}
	return Verdict{}
}

// Unparseable reports whether text is refused because it, or what it wraps, cannot be read as a URL.
func (m *Matcher) Unparseable(text string) bool {
	_, fault := m.resolve(text)
	return fault != ""
}

// ExtensionFrame reports whether the URL, unwrapped, belongs to a browser extension other than the
// program's own. Such a frame leaves its tab usable, so a URL whose owner is in doubt is not one.
func (m *Matcher) ExtensionFrame(text string) bool {
	parsed, _ := m.resolve(text)
	if parsed == nil || m.rules.ExtensionFrames == nil || hasUserInfo(parsed) {
		return false
	}
	at := placeOf(parsed, parsed.Scheme())
	return containsFold(m.rules.ExtensionFrames.Schemes, at.scheme) &&
		extensionID.MatchString(at.host) && m.protected.find(at) == ""
}

func (m *Matcher) judge(text string, readScheme func(string) string) Verdict {
	parsed, fault := m.resolve(text)
	if fault != "" {
		return m.refuse(fault)
	}
	if parsed == nil {
		return Verdict{}
	}
	at := placeOf(parsed, readScheme(parsed.Scheme()))
	if m.hasProtectedScheme(parsed, at.scheme) {
		return m.refuse(ReasonScheme)
	}
	var layers []allowLayer
	if slices.Contains(webSchemes, at.scheme) {
		layers = m.layers
	}
	return m.judgeSites(func(set *siteSet) Reason { return set.find(at) }, layers)
}

func (m *Matcher) judgeSites(find func(*siteSet) Reason, layers []allowLayer) Verdict {
	if reason := find(m.protected); reason != "" {
		return m.refuse(reason)
	}
	for _, layer := range layers {
		if find(layer.sites) == "" {
			return layer.refusal
		}
	}
	return Verdict{}
}

func (m *Matcher) hasProtectedScheme(parsed *url.Url, judgedAs string) bool {
	applies := func(scheme string) bool { return scheme == judgedAs || scheme == parsed.Scheme() }
	if slices.ContainsFunc(m.rules.AnySchemes, applies) {
		return true
	}
	// Chromium ends these schemes' hosts at a backslash, which the standard reads as user info.
	return slices.ContainsFunc(m.rules.ProtectedSchemes, applies) &&
		(hasUserInfo(parsed) || !containsFold(m.rules.SchemeExceptions, parsed.Scheme()+"://"+parsed.Hostname()))
}

func (m *Matcher) storagePart(part string) Verdict {
	verdict := m.URL(part)
	// Chromium writes origins with bad Punycode or escapes in their host, which the standard refuses.
	mayBeOrigin := strings.HasPrefix(part, "http") && (strings.Contains(part, "xn--") || strings.Contains(part, "%"))
	if verdict.Reason == ReasonUnparseable && !mayBeOrigin {
		return Verdict{}
	}
	return verdict
}

func (m *Matcher) isSettledErrorPage(target Target) bool {
	page := m.rules.ErrorPage
	return page.Target == "previous" && target.DocumentURL == page.URL && !target.Navigating &&
		target.UnreachableURL != "" && target.UnreachableURL == target.URL
}

func (m *Matcher) refuse(reason Reason) Verdict {
	if reason == ReasonUnparseable || reason == ReasonTooLong {
		return Verdict{Reason: reason, Text: m.rules.UnparseableRefusal}
	}
	return Verdict{Reason: reason, Text: m.rules.Refusal}
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}
