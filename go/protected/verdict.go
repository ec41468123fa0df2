package protected

// Verdict says whether automation may touch something. The zero Verdict allows.
type Verdict struct {
	// Reason is the rule that refused, or empty.
	Reason Reason
	// Text is the catalog's error text. It never repeats the URL.
	Text string
	// Layer names, for [ReasonNotAllowed], the first layer that was not passed.
	Layer string
}

// Refused reports whether it is refused for any reason. This is the test to enforce.
func (v Verdict) Refused() bool { return v.Reason != "" }

// Protected reports whether it is refused for more than being outside an allow-list.
func (v Verdict) Protected() bool { return v.Refused() && v.Reason != ReasonNotAllowed }

// Reason is the stable name of a rule that refuses.
type Reason string

const (
	// ReasonUnparseable means that the text, or what it wraps, is not a URL.
	ReasonUnparseable Reason = "unparseable"
	// ReasonTooLong means that the text is longer than [MaxURLBytes].
	ReasonTooLong Reason = "too-long"
	// ReasonScheme means that the scheme is protected.
	ReasonScheme Reason = "scheme"
	// ReasonHost means that the host is among the catalog's hosts or under its domains.
	ReasonHost Reason = "host"
	// ReasonOrigin means that it is an extra origin.
	ReasonOrigin Reason = "origin"
	// ReasonPattern means that it matches a protect pattern.
	ReasonPattern Reason = "pattern"
	// ReasonSignIn means that it is a sign-in provider.
	ReasonSignIn Reason = "sign-in"
	// ReasonTargetType means that the target's type is protected.
	ReasonTargetType Reason = "target-type"
	// ReasonInherited means that the target takes its origin from a document that is protected, or may be.
	ReasonInherited Reason = "inherited"
	// ReasonNotAllowed means that it is not protected, but an allow-list leaves it out.
	ReasonNotAllowed Reason = "not-allowed"
)
