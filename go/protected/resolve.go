package protected

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/nlnwa/whatwg-url/url"
)

// MaxURLBytes is Chromium's limit on a URL, 2 MiB. Longer text is refused unread.
const MaxURLBytes = 2 << 20

const (
	maxWrappers = 8
	// Punycode takes quadratic time, and so does this parser over the host of an unknown scheme.
	maxSlowHostBytes = 4096
)

var (
	// CDP's ways of saying that there is no URL.
	noURL          = []string{"", "null", "://"}
	webSchemes     = []string{"https", "http"}
	networkSchemes = []string{"https", "http", "wss", "ws", "ftp"}
	defaultPorts   = map[string]string{"https": "443", "http": "80", "ftp": "21"}
	parser         = url.NewParser()
	tabsAndNewline = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// resolve returns the URL to judge, or why there is none. With neither, the text inherits its origin.
func (m *Matcher) resolve(text string) (*url.Url, Reason) {
	if len(text) > MaxURLBytes {
		return nil, ReasonTooLong
	}
	if slices.Contains(noURL, text) {
		return nil, ""
	}
	parsed := parse(text)
	for wrappers := 1; parsed != nil && slices.Contains(m.rules.InnerSchemes, parsed.Scheme()); wrappers++ {
		if wrappers > maxWrappers {
			return nil, ReasonUnparseable
		}
		text = afterScheme(text)
		parsed = parse(text)
	}
	if parsed != nil && parsed.Scheme() == "about" {
		page := afterScheme(text)
		if slices.Contains(m.rules.Inheriting, "about:"+before(page, "?#")) {
			return nil, ""
		}
		parsed = parse(m.rules.AboutScheme + "://" + page)
	}
	if parsed == nil {
		return nil, ReasonUnparseable
	}
	return parsed, ""
}

// parse returns nil for what is not a URL, and for a host on which parsers disagree.
//
// The result has no path, query or fragment, and a stand-in for any user info. Those can neither fail
// to parse nor change the host, and the parser takes quadratic time over them.
func parse(text string) *url.Url {
	scheme, rest, ok := strings.Cut(clean(text), ":")
	// On Windows, Chromium reads C:\notes.txt as a file, where the standard sees the scheme "c".
	if !ok || len(scheme) == 1 {
		return nil
	}
	authority, ok := authorityOf(scheme, rest)
	if !ok {
		return parseOrNil(scheme + ":")
	}
	at := strings.LastIndex(authority, "@") + 1
	user, address := authority[:at], authority[at:]
	if user != "" && user != "@" && user != ":@" {
		user = "user@"
	}
	if isDisputed(scheme, address) {
		return nil
	}
	parsed := parseOrNil(scheme + "://" + user + address + "/")
	if parsed != nil && isFalseAddress(parsed, address) {
		return nil
	}
	return parsed
}

func parseOrNil(text string) *url.Url {
	parsed, err := parser.Parse(text)
	if err != nil {
		return nil
	}
	return parsed
}

// authorityOf returns the user info, host and port in what follows a scheme, if it has any.
func authorityOf(scheme, rest string) (string, bool) {
	if containsFold(networkSchemes, scheme) {
		return before(strings.TrimLeft(rest, `/\`), `/\?#`), true
	}
	if strings.EqualFold(scheme, "file") {
		rest = strings.ReplaceAll(rest, `\`, "/")
	}
	rest, ok := strings.CutPrefix(rest, "//")
	return before(rest, "/?#"), ok
}

func isDisputed(scheme, address string) bool {
	if !containsFold(networkSchemes, scheme) {
		return len(address) > maxSlowHostBytes
	}
	folded := strings.ToLower(address)
	international := strings.Contains(folded, "xn--") ||
		strings.ContainsFunc(address, func(r rune) bool { return r == '%' || r > unicode.MaxASCII })
	// A capital sharp s is "ß" to newer parsers and "ss" to older ones.
	return strings.Contains(address, "ẞ") || strings.Contains(folded, "%e1%ba%9e") ||
		(international && len(address) > maxSlowHostBytes)
}

// isFalseAddress reports whether the parser took for an IP address what no browser does: it reads
// 127.0.0.+1 as a number with a sign, and [[::1]] as [::1].
func isFalseAddress(parsed *url.Url, address string) bool {
	if parsed.IsIPv4() {
		// With one more label the host stays a name, so its signs show however they were spelled.
		name := parseOrNil("http://" + before(address, ":") + ".a")
		return name == nil || strings.ContainsAny(name.Hostname(), "+-")
	}
	return strings.Count(address, "[") > 1 || strings.Count(address, "]") > 1
}

// afterScheme returns what follows the scheme, as the standard writes an opaque path.
func afterScheme(text string) string {
	_, rest, _ := strings.Cut(clean(text), ":")
	return parser.PercentEncodeString(rest, url.C0PercentEncodeSet)
}

// clean drops what the standard ignores: controls and spaces at either end, and every tab and newline.
func clean(text string) string {
	return tabsAndNewline.Replace(strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }))
}

// before returns text up to the first of the characters in ends.
func before(text, ends string) string {
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}

func placeOf(parsed *url.Url, scheme string) place {
	host := strings.TrimRight(strings.ToLower(parsed.Hostname()), ".")
	return place{scheme, host, cmp.Or(parsed.Port(), defaultPorts[scheme], anyPort)}
}

// handshakeScheme returns the scheme of the HTTP request that a connection on scheme starts with.
func handshakeScheme(scheme string) string {
	switch scheme {
	case "ws":
		return "http"
	case "wss":
		return "https"
	}
	return scheme
}

func hasUserInfo(parsed *url.Url) bool {
	return parsed.Username() != "" || parsed.Password() != ""
}
