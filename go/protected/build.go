package protected

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	almanac "github.com/browser-almanac/browser-almanac/go"
)

// Options say what a [Matcher] protects and allows beyond its catalog.
type Options struct {
	// Origins are protected exactly. An extension's origin names the program's own extension.
	Origins []string
	// Protect lists patterns; see [CanonicalPattern]. Here localhost, 127.0.0.1 and [::1] stand for one another.
	Protect []string
	// ProtectSignIn protects the catalog's sign-in providers.
	ProtectSignIn bool
	// Layers are allow-lists, all of which an http or https URL must pass.
	Layers []Layer
}

// Layer is a named allow-list. An empty one allows no http or https URL.
type Layer struct {
	// Name is carried by its refusals.
	Name string
	// Allow lists patterns; see [CanonicalPattern].
	Allow []string
}

type allowLayer struct {
	sites   *siteSet
	refusal Verdict
}

var (
	// The names that protectedOrigins.requires may list.
	understood = []string{
		"domains", "hosts", "schemes", "innerSchemes", "anySchemes", "protectedSchemes", "schemeExceptions",
		"aboutScheme", "targetTypes", "inheriting", "errorPage", "unparseable", "extensionFrames",
	}
	schemeName     = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*$`)
	extensionID    = regexp.MustCompile(`^[a-z0-9-]+$`)
	bareOrigin     = regexp.MustCompile(`^\s*[^:/]+://[^/\\?#@*%]+/?\s*$`)
	errNoSiteRules = errors.New("$.siteRules: missing, so no sign-in provider or secret field is known")
)

// New builds a matcher. It fails on an origin, pattern or rule that could never match, on a required
// rule that this release does not know, and if sign-in is to be protected but the catalog has no siteRules.
func New(catalog *almanac.Catalog, options Options) (*Matcher, error) {
	rules, err := checkedRules(catalog.ProtectedOrigins)
	if err != nil {
		return nil, err
	}
	set := newSiteSet()
	err = errors.Join(
		set.addNames("protectedOrigins.domains", rules.Domains, rules.Schemes, both, ReasonHost),
		set.addNames("protectedOrigins.hosts", rules.Hosts, rules.Schemes, itself, ReasonHost),
		set.addOrigins(options.Origins),
		set.addPatterns(options.Protect, pattern.protectedSites),
	)
	if options.ProtectSignIn {
		err = errors.Join(err, set.addSignIn(catalog.SiteRules))
	}
	matcher := &Matcher{rules: rules, protected: set}
	for _, layer := range options.Layers {
		allowed := allowLayer{newSiteSet(), layerRefusal(rules.Refusal, layer.Name)}
		err = errors.Join(err, allowed.sites.addPatterns(layer.Allow, pattern.sites))
		matcher.layers = append(matcher.layers, allowed)
	}
	if err != nil {
		return nil, err
	}
	return matcher, nil
}

// Covers reports whether everything that the patterns of inner allow stays within those of outer.
func Covers(outer, inner []string) (bool, error) {
	bounds, within := newSiteSet(), newSiteSet()
	if err := errors.Join(bounds.addPatterns(outer, pattern.sites), within.addPatterns(inner, pattern.sites)); err != nil {
		return false, err
	}
	// A key that starts with a dot is found only by a rule for subdomains, which is what must cover it.
	for at := range within.rules {
		if bounds.find(at) == "" {
			return false, nil
		}
	}
	return true, nil
}

// layerRefusal keeps the product's own prefix: what refusal says before its last colon.
func layerRefusal(refusal, name string) Verdict {
	if colon := strings.LastIndex(refusal, ": "); colon >= 0 {
		refusal = refusal[:colon]
	}
	return Verdict{Reason: ReasonNotAllowed, Text: refusal + `: outside the allow-list "` + name + `"`, Layer: name}
}

// checkedRules returns the rules with their schemes in lower case, as a parsed URL has them.
func checkedRules(rules almanac.ProtectedOrigins) (almanac.ProtectedOrigins, error) {
	for _, name := range rules.Requires {
		if !slices.Contains(understood, name) {
			return rules, fmt.Errorf("$.protectedOrigins.requires: this release does not understand the rule %q; upgrade it", name)
		}
	}
	for key, schemes := range map[string]*[]string{
		"schemes": &rules.Schemes, "innerSchemes": &rules.InnerSchemes,
		"anySchemes": &rules.AnySchemes, "protectedSchemes": &rules.ProtectedSchemes,
	} {
		for index, scheme := range *schemes {
			if !schemeName.MatchString(scheme) {
				return rules, fmt.Errorf("$.protectedOrigins.%s[%d]: %q can never match; write a bare scheme, like https", key, index, scheme)
			}
		}
		*schemes = lower(*schemes)
	}
	return rules, nil
}

func (s *siteSet) addNames(key string, names, schemes []string, hosts reach, reason Reason) error {
	for index, name := range names {
		host := canonicalHost(name)
		if host == "" {
			return fmt.Errorf("$.%s[%d]: %q can never match; write a bare host name, like example.com", key, index, name)
		}
		for _, scheme := range schemes {
			s.add(site{place{scheme, host, anyPort}, hosts}, reason)
		}
	}
	return nil
}

func (s *siteSet) addOrigins(origins []string) error {
	for _, text := range origins {
		parsed := parse(text)
		if parsed == nil || parsed.Hostname() == "" || !bareOrigin.MatchString(text) {
			return fmt.Errorf("%q is not an origin; write a scheme, a host and at most a port, like https://app.example.com", text)
		}
		s.add(site{placeOf(parsed, handshakeScheme(parsed.Scheme())), itself}, ReasonOrigin)
	}
	return nil
}

func (s *siteSet) addPatterns(patterns []string, sitesOf func(pattern) []site) error {
	for _, text := range patterns {
		parsed, err := parsePattern(text)
		if err != nil {
			return err
		}
		for _, each := range sitesOf(parsed) {
			s.add(each, ReasonPattern)
		}
	}
	return nil
}

func (s *siteSet) addSignIn(rules *almanac.SiteRulesData) error {
	if rules == nil {
		return errNoSiteRules
	}
	return errors.Join(
		s.addNames("siteRules.signIn.hosts", rules.SignIn.Hosts, webSchemes, itself, ReasonSignIn),
		s.addNames("siteRules.signIn.tenantDomains", rules.SignIn.TenantDomains, webSchemes, subdomains, ReasonSignIn),
	)
}

func lower(words []string) []string {
	lowered := make([]string, len(words))
	for index, word := range words {
		lowered[index] = strings.ToLower(word)
	}
	return lowered
}
