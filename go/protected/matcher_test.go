package protected_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/browser-almanac/browser-almanac/go/protected"
)

func TestWhatCouldNeverMatchIsRefusedOnLoad(t *testing.T) {
	for cause, spoil := range map[string]func(*almanac.Catalog, *protected.Options){
		"pathRules":     func(c *almanac.Catalog, _ *protected.Options) { c.ProtectedOrigins.Requires = []string{"pathRules"} },
		"domains[0]":    func(c *almanac.Catalog, _ *protected.Options) { c.ProtectedOrigins.Domains = []string{"*.a.test"} },
		"anySchemes[0]": func(c *almanac.Catalog, _ *protected.Options) { c.ProtectedOrigins.AnySchemes = []string{"a://"} },
		"$.siteRules":   func(c *almanac.Catalog, o *protected.Options) { c.SiteRules, o.ProtectSignIn = nil, true },
		"not an origin": func(_ *almanac.Catalog, o *protected.Options) { o.Origins = []string{"https://a.test/app"} },
		"has a path":    func(_ *almanac.Catalog, o *protected.Options) { o.Protect = []string{"a.test/app"} },
		"no valid host": func(_ *almanac.Catalog, o *protected.Options) { o.Layers = []protected.Layer{{Allow: []string{""}}} },
	} {
		catalog, options := must(almanac.Load()), protected.Options{}
		spoil(catalog, &options)
		if matcher, err := protected.New(catalog, options); matcher != nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func TestAFutureCatalogStillProtects(t *testing.T) {
	catalog := must(almanac.Parse(must(os.ReadFile("../testdata/future-catalog.json"))))
	matcher := must(protected.New(catalog, protected.Options{ProtectSignIn: true}))
	if !matcher.URL("https://sliccy.ai/").Protected() || matcher.URL("https://example.test/").Refused() {
		t.Error("the verdicts changed")
	}
}

// Work that grew with the square of any of these would not end.
func TestLongInputsOfEveryShape(t *testing.T) {
	matcher := must(protected.New(almanac.Default(), protected.Options{}))
	for _, c := range []struct {
		start, filler, end string
		want               protected.Reason
	}{
		{"https://example.test/", "a", "", ""},
		{"https://", "a.", "sliccy.ai/", protected.ReasonHost},
		{"https://", "@", "sliccy.ai/", protected.ReasonHost},
		{"https://", "\u4e00\u4e8c", ".test/", protected.ReasonUnparseable},
		{"", "blob:", "https://example.test/", protected.ReasonUnparseable},
		{"data:", "a", "", ""},
		{"data:/", "a/", "", ""},
		{"chrome://", "a", "", protected.ReasonUnparseable},
		{"chrome://a/", "a/", "", protected.ReasonScheme},
		{"chrome://", "a@", "a", protected.ReasonScheme},
		{"file://", "\u4e00\u4e8c", "/", protected.ReasonUnparseable},
	} {
		url := c.start + strings.Repeat(c.filler, (protected.MaxURLBytes-len(c.start+c.end))/len(c.filler)) + c.end
		if got := matcher.URL(url).Reason; got != c.want {
			t.Errorf("%.30q: got %q, want %q", url, got, c.want)
		}
		if got := matcher.URL(url + "aaaaaa").Reason; got != protected.ReasonTooLong {
			t.Errorf("%.30q past the limit: got %q", url, got)
		}
	}
}

func TestTenThousandPatternsEachCount(t *testing.T) {
	var options protected.Options
	for n := range 10_000 {
		options.Protect = append(options.Protect, fmt.Sprintf("bank%d.test", n))
	}
	matcher := must(protected.New(almanac.Default(), options))
	for n := range 10_001 {
		if got := matcher.URL(fmt.Sprintf("https://www.bank%d.test/", n)).Protected(); got != (n < 10_000) {
			t.Fatalf("bank%d: got %v", n, got)
		}
	}
}

func TestNoInputPanicsAndALayerOnlyNarrows(t *testing.T) {
	pieces := strings.Fields("https:// http://a.test blob: about: file: xn-- *. ^0 [::1] [ ] ẞ % : . @ \\ / # a.test 1 0x \xff")
	random := rand.New(rand.NewPCG(7, 7))
	open := must(protected.New(almanac.Default(), protected.Options{}))
	narrow := must(protected.New(almanac.Default(), protected.Options{Layers: []protected.Layer{{Allow: []string{"a.test"}}}}))
	for range 10_000 {
		var text string
		for range random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		for _, judge := range []func(*protected.Matcher, string) protected.Verdict{
			(*protected.Matcher).Request, (*protected.Matcher).CookieDomain, (*protected.Matcher).StorageKey,
		} {
			if judge(open, text).Refused() && !judge(narrow, text).Refused() {
				t.Fatalf("a layer allows %q", text)
			}
		}
		if canonical, err := protected.CanonicalPattern(text); err == nil && must(protected.CanonicalPattern(canonical)) != canonical {
			t.Fatalf("%q has no stable form", text)
		}
	}
}
