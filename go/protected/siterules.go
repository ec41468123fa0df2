package protected

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/nlnwa/whatwg-url/url"
)

// SiteRules advises a tool that takes its own snapshots and makes its own clicks. It cannot bind a
// client that may run script in the page.
type SiteRules struct {
	providers     *siteSet
	secret        almanac.SecretField
	consequential almanac.WordList
}

const (
	// How many neighbouring words may be written together, as in one_time_code.
	maxJoined = 3
	// Stands for the page when a form's action is relative.
	ownPage = "https://own-page.invalid/"
)

var (
	// Characters that a page can put inside a word without changing how it reads.
	invisible = regexp.MustCompile(`[\x{ad}\x{200b}-\x{200d}\x{2060}\x{feff}]`)
	wordEnd   = regexp.MustCompile(`([a-z])([A-Z])`)
	wordStart = regexp.MustCompile(`[A-Z][a-z]`)
	jwtRun    = regexp.MustCompile(`[\w.-]+`)
	tokenRun  = regexp.MustCompile(`[\w+/=-]+`)
	// Words and version numbers seldom mix letters and digits for this long.
	mixedRun = regexp.MustCompile(`[a-zA-Z0-9]{6,}`)
	mixture  = regexp.MustCompile(`[a-zA-Z][0-9]|[0-9][a-zA-Z]`)
	cardRun  = regexp.MustCompile(`[0-9 \x{a0}-]+`)
)

// NewSiteRules fails if the catalog has no siteRules, or lists a provider that could never match.
func NewSiteRules(catalog *almanac.Catalog) (*SiteRules, error) {
	providers := newSiteSet()
	if err := providers.addSignIn(catalog.SiteRules); err != nil {
		return nil, err
	}
	return &SiteRules{providers, catalog.SiteRules.SecretField, catalog.SiteRules.Consequential}, nil
}

// SignIn reports whether text is a dedicated identity provider's URL, where control should pass to the person.
func (r *SiteRules) SignIn(text string) bool {
	parsed := parse(text)
	return parsed != nil && r.providers.find(placeOf(parsed, parsed.Scheme())) != ""
}

// SecretField reports whether the field's value must never be serialised.
func (r *SiteRules) SecretField(field almanac.SiteField) bool {
	isSecretToken := func(token string) bool {
		begins := func(prefix string) bool { return strings.HasPrefix(token, strings.ToLower(prefix)) }
		return containsFold(r.secret.Autocomplete, token) || slices.ContainsFunc(r.secret.AutocompletePrefixes, begins)
	}
	return containsFold(r.secret.Types, strings.TrimSpace(field.Type)) ||
		slices.ContainsFunc(strings.Fields(strings.ToLower(field.Autocomplete)), isSecretToken) ||
		holdsWord(r.secret.Names, field.Name) || holdsWord(r.secret.Names, field.ID) ||
		looksSecret(field.Value, r.secret.TokenMinLength)
}

// Consequential reports whether the click needs a person's yes. It asks allowed about the origin that
// a form posts to, such as "https://shop.example". A form that posts back to its own page's origin, by
// a relative action or none, needs no yes.
func (r *SiteRules) Consequential(click almanac.SiteClick, allowed func(origin string) bool) bool {
	posts := strings.EqualFold(strings.TrimSpace(click.Method), "post")
	return holdsWord(r.consequential, click.Name) || (posts && !mayPostTo(click.Action, allowed))
}

func mayPostTo(action string, allowed func(string) bool) bool {
	if parsed := parse(action); parsed != nil {
		return slices.Contains(webSchemes, parsed.Scheme()) && allowed(parsed.Scheme()+"://"+parsed.Host())
	}
	resolved, err := url.ParseRef(ownPage, action)
	return err == nil && strings.HasPrefix(resolved.Href(true), ownPage)
}

func holdsWord(list almanac.WordList, name string) bool {
	runs := strings.FieldsFunc(invisible.ReplaceAllString(name, ""), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Nl, unicode.Other_Alphabetic)
	})
	kept := slices.DeleteFunc(lower(runs), func(run string) bool { return containsFold(list.Except, run) })
	text := strings.Join(kept, " ")
	if slices.ContainsFunc(lower(list.Parts), func(part string) bool { return strings.Contains(text, part) }) {
		return true
	}
	spaced := wordEnd.ReplaceAllString(strings.Join(runs, " "), "$1 $2")
	words := strings.Fields(wordStart.ReplaceAllString(spaced, " $0"))
	for start := range words {
		for end := start + 1; end <= min(start+maxJoined, len(words)); end++ {
			if containsFold(list.Words, strings.Join(words[start:end], "")) {
				return true
			}
		}
	}
	return false
}

func looksSecret(value string, tokenMinLength int) bool {
	isJWT := func(run string) bool { return strings.HasPrefix(run, "eyJ") && strings.Count(run, ".") >= 2 }
	isToken := func(run string) bool { return len(run) >= tokenMinLength && anyRun(mixedRun, run, mixture.MatchString) }
	return anyRun(jwtRun, value, isJWT) || anyRun(tokenRun, value, isToken) || anyRun(cardRun, value, isCardNumber)
}

func anyRun(shape *regexp.Regexp, text string, test func(string) bool) bool {
	return slices.ContainsFunc(shape.FindAllString(text, -1), test)
}

func isCardNumber(run string) bool {
	count, luhn := 0, 0
	for _, character := range slices.Backward([]byte(run)) {
		if character >= '0' && character <= '9' {
			term := int(character-'0') * (1 + count%2)
			count, luhn = count+1, luhn+term/10+term%10
		}
	}
	return count >= 13 && count <= 19 && luhn%10 == 0
}
