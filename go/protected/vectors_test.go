package protected_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/browser-almanac/browser-almanac/go/protected"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// convert goes through JSON, from a vector's type to the matcher's.
func convert[T any](from any) T {
	var to T
	err := json.Unmarshal(must(json.Marshal(from)), &to)
	return must(to, err)
}

func each[T any](t *testing.T, vectors []T, passes func(T) bool) {
	t.Helper()
	if len(vectors) == 0 {
		t.Error("no vectors")
	}
	for _, vector := range vectors {
		if !passes(vector) {
			t.Errorf("failed: %s", must(json.Marshal(vector)))
		}
	}
}

func agrees(verdict protected.Verdict, refused bool, reason, layer string) bool {
	return verdict.Refused() == refused && (reason == "" || (string(verdict.Reason) == reason && verdict.Layer == layer))
}

func TestMatcherVectors(t *testing.T) {
	vectors := must(almanac.LoadProtectedVectors())
	matcher := func(setup string) *protected.Matcher {
		return must(protected.New(almanac.Default(), convert[protected.Options](vectors.Setups[setup])))
	}
	verdicts := func(list []almanac.ProtectedVerdictVector, judge func(*protected.Matcher, string) protected.Verdict) {
		each(t, list, func(v almanac.ProtectedVerdictVector) bool {
			return agrees(judge(matcher(v.Setup), v.Input), v.Protected, v.Reason, v.Layer)
		})
	}
	verdicts(vectors.URL, (*protected.Matcher).URL)
	verdicts(vectors.Request, (*protected.Matcher).Request)
	verdicts(vectors.CookieDomain, (*protected.Matcher).CookieDomain)
	verdicts(vectors.StorageKey, (*protected.Matcher).StorageKey)
	each(t, vectors.Target, func(v almanac.ProtectedTargetVector) bool {
		return agrees(matcher(v.Setup).Target(convert[protected.Target](v.Input)), v.Protected, v.Reason, v.Layer)
	})
	each(t, vectors.Unparseable, func(v almanac.ProtectedPredicateVector) bool {
		return matcher(v.Setup).Unparseable(v.Input) == v.Expected
	})
	each(t, vectors.ExtensionFrame, func(v almanac.ProtectedPredicateVector) bool {
		return matcher(v.Setup).ExtensionFrame(v.Input) == v.Expected
	})
	each(t, vectors.Patterns, func(v almanac.ProtectedPatternVector) bool {
		canonical, err := protected.CanonicalPattern(v.Input)
		return canonical == v.Canonical && (v.Mend == "" || strings.HasSuffix(err.Error(), "write it like "+v.Mend))
	})
	each(t, vectors.Covers, func(v almanac.ProtectedCoversVector) bool {
		return must(protected.Covers(v.Outer, v.Inner)) == v.Expected
	})
}

func TestSiteRulesVectors(t *testing.T) {
	vectors, rules := must(almanac.LoadSiteRulesVectors()), must(protected.NewSiteRules(almanac.Default()))
	each(t, vectors.SignIn, func(v almanac.SiteSignInVector) bool { return rules.SignIn(v.Input) == v.Expected })
	each(t, vectors.SecretField, func(v almanac.SiteSecretFieldVector) bool {
		return rules.SecretField(v.Input) == v.Expected
	})
	each(t, vectors.Consequential, func(v almanac.SiteConsequentialVector) bool {
		return rules.Consequential(v.Input, func(origin string) bool { return slices.Contains(v.Allowed, origin) }) == v.Expected
	})
}
