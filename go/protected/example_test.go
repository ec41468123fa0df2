package protected_test

import (
	"fmt"
	"log"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/browser-almanac/browser-almanac/go/protected"
)

func Example() {
	matcher, err := protected.New(almanac.Default(), protected.Options{Protect: []string{"bank.example"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(matcher.URL("https://example.com/").Refused())
	fmt.Println(matcher.URL(`https://www.bank.example\@example.com/`).Reason)
	fmt.Println(matcher.CookieDomain(".sliccy.ai").Text)
	// Output:
	// false
	// pattern
	// slicc: refused: target is on seven's origin
}

func ExampleLayer() {
	matcher, err := protected.New(almanac.Default(), protected.Options{Layers: []protected.Layer{
		{Name: "enrolment", Allow: []string{"example.com"}},
		{Name: "job", Allow: []string{"https://docs.example.com"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(matcher.URL("https://docs.example.com/guide").Refused())
	fmt.Println(matcher.URL("https://mail.example.com/").Text)
	// Output:
	// false
	// slicc: refused: outside the allow-list "job"
}

func ExampleMatcher_Target() {
	matcher, err := protected.New(almanac.Default(), protected.Options{})
	if err != nil {
		log.Fatal(err)
	}
	popup := protected.Target{URL: "about:blank", Opener: almanac.ProtectedOpenerProtected}
	fmt.Println(matcher.Target(popup).Reason)
	// Output: inherited
}

func ExampleCovers() {
	fmt.Println(protected.Covers([]string{"example.com"}, []string{"*.example.com", "https://example.com"}))
	fmt.Println(protected.Covers([]string{"*.example.com"}, []string{"example.com"}))
	// Output:
	// true <nil>
	// false <nil>
}

func ExampleCanonicalPattern() {
	_, err := protected.CanonicalPattern("localhost:3000")
	fmt.Println(err)
	// Output: "localhost:3000" is not a pattern: a port needs a scheme; write it like http://localhost:3000
}

func ExampleSiteRules() {
	rules, err := protected.NewSiteRules(almanac.Default())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rules.SignIn("https://accounts.google.com/signin"))
	fmt.Println(rules.SecretField(almanac.SiteField{Name: "apiKey"}))
	fmt.Println(rules.Consequential(almanac.SiteClick{Name: "Read more"}, func(string) bool { return false }))
	// Output:
	// true
	// true
	// false
}
