package corpus_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/browser-almanac/browser-almanac/go/corpus"
)

var homes = map[almanac.OS]string{almanac.Linux: "/home/user", almanac.Darwin: "/Users/user", almanac.Windows: `C:\Users\user`}

// machineOf saves a case as a Windows editor would, and reads it back.
func machineOf(t *testing.T, text string, system almanac.OS, home string) (*corpus.Machine, error) {
	dir := t.TempDir()
	for name, text := range map[string]string{"case.json": text, "expected.json": `{"entries": []}`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+text+"\r\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	entry, err := corpus.Read(dir)
	if err != nil {
		return nil, err
	}
	return entry.Machine(almanac.Default(), system, home)
}

func TestEveryBundledCaseHasTheEndpointsItExpects(t *testing.T) {
	token := regexp.MustCompile(`\{(home|config|s\w+Profiles|userData)`)
	reached := 0
	for _, entry := range must(corpus.Load()) {
		for system, home := range homes {
			if !entry.Runs(system, entry.Case.Needs...) {
				continue
			}
			machine := must(entry.Machine(almanac.Default(), system, home))
			must(machine.Files())
			expected := must(machine.Expected())
			if left := token.Find(must(json.Marshal([]any{expected, machine.Case.Files, machine.PS(1)}))); left != nil {
				t.Errorf("%s on %s still has %s", entry.Name, system, left)
			}
			for _, found := range expected.Entries {
				if found.Endpoint == nil || found.Endpoint.Product == "" {
					continue
				}
				_, query, _ := strings.Cut(found.Endpoint.WebSocketDebuggerURL, "?")
				response := must((&http.Client{Transport: machine}).Get(found.Endpoint.CDP + "/json/version?" + query))
				var version struct{ Browser string }
				if json.NewDecoder(response.Body).Decode(&version) == nil && version.Browser == found.Endpoint.Product {
					reached++
				} else {
					t.Errorf("%s on %s: %s is %q", entry.Name, system, found.ID, version.Browser)
				}
				response.Body.Close()
			}
		}
	}
	if reached == 0 {
		t.Error("no case has an endpoint")
	}
}

func TestRuns(t *testing.T) {
	entry := corpus.Entry{Case: corpus.Case{OS: []almanac.OS{almanac.Darwin}, Needs: []string{"flag", "six"}}}
	if !entry.Runs(almanac.Darwin, "six", "probe", "flag") {
		t.Error("it does not run where it can")
	}
	if entry.Runs(almanac.Linux, "six", "flag") || entry.Runs(almanac.Darwin, "flag") {
		t.Error("it runs on another OS, or with an unmet need")
	}
}

func TestProcessLists(t *testing.T) {
	text := `{"processes": [{"self": true, "command": "me"}, {"pid": 7, "command": "b --dir={home}/x y/z https://a.example/b"}]}`
	if got := must(machineOf(t, text, almanac.Linux, "/h")).PS(12); got != "   12 me\n    7 b --dir=/h/x y/z https://a.example/b\n" {
		t.Errorf("ps printed %q", got)
	}
	if got := must(machineOf(t, text, almanac.Windows, `C:\h`)).CIM(12); got != "12 me\r\n7 b --dir=C:\\h\\x y\\z https://a.example/b\r\n" {
		t.Errorf("CIM printed %q", got)
	}
}

func TestANullAutoExpectsNoPick(t *testing.T) {
	picked := almanac.BrowserList{Pick: new("chrome")}
	if must(machineOf(t, `{"auto": null}`, almanac.Linux, "/h")).Compare(picked) == nil {
		t.Error("a pick passed")
	}
	if err := must(machineOf(t, `{}`, almanac.Linux, "/h")).Compare(picked); err != nil {
		t.Error(err)
	}
}

func TestABadCaseNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		`{"needs": "six"}`:                      "needs",
		`{"cdp": ["{userData:mosaic}"]}`:        `no browser "mosaic"`,
		`{"files": {"{home}/a": {"hex": "z"}}}`: `files["/h/a"]`,
		`{"files": {"{home}/../a": ""}}`:        "outside the home folder",
	} {
		machine, err := machineOf(t, text, almanac.Linux, "/h")
		if err == nil {
			err = machine.WriteFiles()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestWriteFilesMakesEveryKind(t *testing.T) {
	home := t.TempDir()
	text := `{"links": {"{home}/link": "a/run"}, "files": {
		"{home}/a/run": {"hex": "41", "chunks": {"2": "42"}, "size": 4, "executable": true},
		"{home}/dir": {"kind": "dir"}, "{home}/fifo": {"kind": "fifo"}, "{home}/shut": {"kind": "unreadable"}}}`
	if err := must(machineOf(t, text, almanac.Linux, home)).WriteFiles(); err != nil {
		t.Fatal(err)
	}
	if got := string(must(os.ReadFile(home + "/link"))); got != "A\x00B\x00" {
		t.Errorf("the file holds %q", got)
	}
	for name, want := range map[string]string{"a/run": "-rwx", "dir": "drwx", "fifo": "prw-", "shut": "----", "link": "Lrwx"} {
		if got := must(os.Lstat(filepath.Join(home, name))).Mode().String(); !strings.HasPrefix(got, want) {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestOddServers(t *testing.T) {
	machine := must(machineOf(t, `{"http": {
		"a.example:443": {"query": "key=1", "list": []},
		"[::1]:1": {"versionReply": {"status": 500, "body": "no"}},
		"127.0.0.1:2": {"versionReply": {"fault": "silent"}, "listReply": {"fault": "drip"}},
		"127.0.0.1:3": {"versionReply": {"fault": "garbage"}, "listReply": {"fault": "endless"}},
		"127.0.0.1:4": {"versionReply": {"fault": "unreachable"}}}}`, almanac.Linux, "/h"))
	get := func(url string, limit time.Duration) string {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		response, err := machine.RoundTrip(must(http.NewRequestWithContext(ctx, "GET", url, nil)))
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
		if err != nil {
			return err.Error()
		}
		return response.Status + ": " + string(body) + "."
	}
	for url, want := range map[string]string{
		"https://a.example/json/list?key=1":    "200 OK: [].",
		"https://a.example/json/list":          "401 Unauthorized: .",
		"https://a.example/json/version?key=1": "404 Not Found: .",
		"http://[::1]:1/json/version":          "500 Internal Server Error: no.",
		"http://127.0.0.1:3/json/version":      "malformed HTTP",
		"http://localhost:3/json/list":         "200 OK: " + strings.Repeat(" ", 1<<20),
		"http://127.0.0.1:4/json/version":      syscall.EHOSTUNREACH.Error(),
	} {
		if got := get(url, time.Minute); !strings.Contains(got, want) {
			t.Errorf("%s gave %.80q, want %.80q", url, got, want)
		}
	}
	for _, url := range []string{"http://127.0.0.1:2/json/version", "http://127.0.0.1:2/json/list"} {
		if got := get(url, 50*time.Millisecond); !strings.Contains(got, "deadline exceeded") {
			t.Errorf("%s gave %q", url, got)
		}
	}
	if _, err := machine.DialContext(context.Background(), "tcp", "127.0.0.1:1"); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a closed port gave %v", err)
	}
}
