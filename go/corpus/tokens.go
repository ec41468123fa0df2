package corpus

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	almanac "github.com/browser-almanac/browser-almanac/go"
)

var (
	// A token, and the text after it that may be the rest of its path.
	tokenPattern = regexp.MustCompile(`\{(home|config|sevenProfiles|sixProfiles|userData:[^{}]*)\}([^{"'<\n]*)`)
	// In a command line, a flag or a URL ends the path.
	pathEnd = regexp.MustCompile(`(?i)\s(--|[a-z0-9+.-]{2,}://|(about|blob|data|javascript|mailto|view-source):)`)
)

// tokens spells out {home} and its kin, which let one case serve every OS.
type tokens struct {
	catalog *almanac.Catalog
	host    almanac.Host
	err     error
}

func newTokens(catalog *almanac.Catalog, host almanac.Host, env map[string]string) *tokens {
	// The other tokens depend on variables, so only those with no token but the home count here.
	bare := tokens{catalog: catalog, host: host}
	host.Env = map[string]string{}
	for name, value := range env {
		if !strings.Contains(strings.ReplaceAll(value, "{home}", ""), "{") {
			host.Env[name] = bare.text(value)
		}
	}
	return &tokens{catalog: catalog, host: host}
}

// expand stores in target the JSON form of value, with every string and key spelled out.
func (t *tokens) expand(value, target any) error {
	var tree any
	if err := convert(value, &tree); err != nil {
		return err
	}
	err := convert(t.tree(tree), target)
	return errors.Join(t.err, err)
}

func (t *tokens) tree(value any) any {
	switch value := value.(type) {
	case string:
		return t.text(value)
	case []any:
		for i, item := range value {
			value[i] = t.tree(item)
		}
	case map[string]any:
		expanded := make(map[string]any, len(value))
		for key, item := range value {
			expanded[t.text(key)] = t.tree(item)
		}
		return expanded
	}
	return value
}

func (t *tokens) text(text string) string {
	return tokenPattern.ReplaceAllStringFunc(text, func(match string) string {
		name, tail, _ := strings.Cut(match[1:], "}")
		if t.host.OS == almanac.Windows {
			path := pathEnd.Split(tail, 2)[0]
			tail = strings.ReplaceAll(path, "/", `\`) + tail[len(path):]
		}
		return t.path(name) + tail
	})
}

func (t *tokens) path(token string) string {
	paths := t.catalog.Paths(t.host)
	switch token {
	case "home":
		return t.host.Home
	case "config":
		return paths.Config()
	case "sevenProfiles":
		return paths.SevenProfiles()
	case "sixProfiles":
		return paths.SixProfiles()
	}
	id := strings.TrimPrefix(token, "userData:")
	browser, _ := t.catalog.Browser(id)
	if dirs := paths.UserDataDirs(browser); len(dirs) > 0 {
		return dirs[0]
	}
	t.err = fmt.Errorf("{%s}: no browser %q has a user-data dir on %s", token, id, t.host.OS)
	return ""
}
