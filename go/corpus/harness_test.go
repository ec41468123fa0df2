package corpus_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/browser-almanac/browser-almanac/go/corpus"
)

const ownPID = 4321

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world is all that the program under test knows of its machine.
type world struct {
	host       almanac.Host
	readFile   func(string) ([]byte, error)
	processes  string
	client     *http.Client
	probePorts []int
}

// discover is the program under test: just enough of discovery for testdata/three-sources.
func discover(w world) (list almanac.BrowserList) {
	catalog := almanac.Default()
	try := func(port string, endpoint almanac.Endpoint) {
		endpoint.CDP = "http://127.0.0.1:" + port
		response, err := w.client.Get(endpoint.CDP + "/json/version")
		if err != nil {
			return
		}
		defer response.Body.Close()
		var version struct{ Browser, WebSocketDebuggerURL string }
		if json.NewDecoder(response.Body).Decode(&version) != nil {
			return
		}
		endpoint.Name, endpoint.Product, endpoint.WebSocketDebuggerURL = "Google Chrome", version.Browser, version.WebSocketDebuggerURL
		_, endpoint.Version, _ = strings.Cut(version.Browser, "/")
		list.Entries = append(list.Entries, almanac.Entry{
			ID: "cdp:127.0.0.1:" + port, Kind: almanac.EntryKindEndpoint, Tier: 1,
			Name: endpoint.Name, Version: endpoint.Version, Endpoint: &endpoint,
		})
	}
	for _, browser := range catalog.Browsers {
		for _, dir := range catalog.Paths(w.host).UserDataDirs(browser) {
			if text, err := w.readFile(w.host.OS.Join(dir, catalog.Discovery.ActivePortFile)); err == nil {
				port, _, _ := strings.Cut(string(text), "\n")
				try(port, almanac.Endpoint{Source: almanac.SourceDevtoolsActivePort, Browser: browser.ID, UserDataDir: dir})
			}
		}
	}
	row := regexp.MustCompile(`(?m)^ *(\d+) .*?(?:--user-data-dir=(.*?)"? )?--remote-debugging-port=(\d+)`)
	for _, match := range row.FindAllStringSubmatch(w.processes, -1) {
		if match[1] != fmt.Sprint(ownPID) {
			try(match[3], almanac.Endpoint{Source: almanac.SourceProcess, UserDataDir: match[2]})
		}
	}
	for _, port := range w.probePorts {
		try(fmt.Sprint(port), almanac.Endpoint{Source: almanac.SourceProbe})
	}
	list.Pick = &list.Entries[0].ID
	return list
}

func worldOf(machine *corpus.Machine) world {
	files := must(machine.Files())
	readFile := func(path string) ([]byte, error) {
		if file, ok := files[path]; ok {
			return file.Data, nil
		}
		return nil, os.ErrNotExist
	}
	processes := machine.PS(ownPID)
	if machine.Host.OS == almanac.Windows {
		processes = machine.CIM(ownPID)
	}
	return world{machine.Host, readFile, processes, &http.Client{Transport: machine}, machine.Case.ProbePorts}
}

func threeSources(os almanac.OS, home string) *corpus.Machine {
	return must(must(corpus.Read("testdata/three-sources")).Machine(almanac.Default(), os, home))
}

func TestAHarnessRunsACaseOnEveryOS(t *testing.T) {
	for os, home := range homes {
		machine := threeSources(os, home)
		if err := machine.Compare(discover(worldOf(machine))); err != nil {
			t.Errorf("on %s:\n%v", os, err)
		}
	}
}

func TestAHarnessRunsACaseOnDisk(t *testing.T) {
	machine := threeSources(almanac.OS(runtime.GOOS), t.TempDir())
	if err := machine.WriteFiles(); err != nil {
		t.Fatal(err)
	}
	onDisk := worldOf(machine)
	onDisk.readFile = os.ReadFile
	if err := machine.Compare(discover(onDisk)); err != nil {
		t.Error(err)
	}
}

func TestAWrongProgramIsCaught(t *testing.T) {
	machine := threeSources(almanac.Linux, "/h")
	for want, spoil := range map[string]func(*almanac.BrowserList){
		`$.entries: expected [`:                                      func(l *almanac.BrowserList) { l.Entries = l.Entries[:2] },
		`$.pick: expected "cdp:127.0.0.1:9401", found null`:          func(l *almanac.BrowserList) { l.Pick = nil },
		`$.entries[2].endpoint.six: expected null, found true`:       func(l *almanac.BrowserList) { l.Entries[2].Endpoint.Six = true },
		`$.entries[1].endpoint.userDataDir: expected "/h/a b/c", fo`: func(l *almanac.BrowserList) { l.Entries[1].Endpoint.UserDataDir = `\h\a b\c` },
	} {
		list := discover(worldOf(machine))
		list.Entries[0].Endpoint.PID = 9 // An added field counts only if it is expected.
		spoil(&list)
		if err := machine.Compare(list); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
