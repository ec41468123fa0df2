package almanac

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPriorityFollowsTheCatalog(t *testing.T) {
	catalog := Default()
	for want, browser := range catalog.AllBrowsers() {
		if got, ok := catalog.Priority(browser.ID); got != want || !ok {
			t.Errorf("Priority(%q) = %d, %t; want %d", browser.ID, got, ok, want)
		}
	}
	if firefox, ok := catalog.Browser("firefox"); !ok || firefox.Engine != EngineGecko {
		t.Errorf("firefox = %+v, %t", firefox, ok)
	}
	if got, ok := catalog.Priority("mosaic"); ok || got != len(catalog.AllBrowsers()) {
		t.Errorf("an unknown id has priority %d, %t", got, ok)
	}
	if _, ok := catalog.Browser("mosaic"); ok {
		t.Error("an unknown id is a browser")
	}
}

func TestLoadGivesACopy(t *testing.T) {
	mine := must(Load())
	mine.Browsers[0].Name = "Mine"
	mine.JSON()[0] = 'x'
	if Default().Browsers[0].Name == "Mine" || !json.Valid(mine.JSON()) {
		t.Error("a change reached shared data")
	}
}

func TestParseReadsAFileAsWindowsSavesIt(t *testing.T) {
	text := "\ufeff" + strings.ReplaceAll(string(embeddedCatalog), "\n", "\r\n")
	if !reflect.DeepEqual(must(Parse([]byte(text))).CatalogData, Default().CatalogData) {
		t.Error("it reads differently")
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	changed := func(old, new string) string { return strings.Replace(string(embeddedCatalog), old, new, 1) }
	for want, text := range map[string]string{
		"unexpected end of JSON input":                    "",
		"not a JSON object":                               "[]",
		"$.schema: a value is required":                   "null",
		"schema 2 is not supported":                       `{"schema": 2, "browsers": "moved"}`,
		`schema "1" is not supported`:                     `{"schema": "1"}`,
		"browsers of type []almanac.Browser":              `{"schema": 1, "browsers": 3}`,
		"$.protectedOrigins.domains: a value is required": changed(`"domains"`, `"domain"`),
		"$.browsers[0].macos.app: a value is required":    changed(`"app"`, `"bundle"`),
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParseReadsAFutureCatalog(t *testing.T) {
	future := must(Parse(must(os.ReadFile("testdata/future-catalog.json"))))
	orbit, _ := future.Browser("orbit")
	if orbit.Channel != "hourly" || orbit.Engine != "comet" {
		t.Errorf("unknown values were lost: %+v", orbit)
	}
	if dirs := future.Paths(Host{Home: "/h"}).UserDataDirs(orbit); !slices.Equal(dirs, []string{"/h/.config/orbit"}) {
		t.Errorf("its user-data dirs are %q", dirs)
	}
	if !reflect.DeepEqual(future.ProtectedOrigins, Default().ProtectedOrigins) {
		t.Error("unknown keys changed the protected origins")
	}
	if !bytes.Contains(future.JSON(), []byte("addedLater")) {
		t.Error("unknown keys were lost")
	}
}

func TestPathsAgreeWithRust(t *testing.T) {
	var hosts []struct {
		Host  Host
		Paths map[string][]string
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/paths.json")), &hosts); err != nil || len(hosts) == 0 {
		t.Fatal("no hosts: ", err)
	}
	for _, rust := range hosts {
		paths := Default().Paths(rust.Host)
		got := map[string][]string{
			"config": {paths.Config()},
			"seven":  paths.SevenProfileRoots(),
			"six":    {paths.SixProfiles(), paths.SixProfile()},
		}
		for _, browser := range Default().AllBrowsers() {
			got[browser.ID] = append(paths.UserDataDirs(browser), paths.Executables(browser)...)
		}
		for name, want := range rust.Paths {
			if !slices.Equal(got[name], want) {
				t.Errorf("%s on %v:\n got %q\nwant %q", name, rust.Host, got[name], want)
			}
		}
	}
}

func TestCurrentHostReadsTheEnvironment(t *testing.T) {
	t.Setenv("HOME", "/h")
	t.Setenv("XDG_CONFIG_HOME", "/a=b")
	if host := must(CurrentHost()); host.Home != "/h" || host.Env["XDG_CONFIG_HOME"] != "/a=b" {
		t.Errorf("the home is %q and the config folder %q", host.Home, host.Env["XDG_CONFIG_HOME"])
	}
}

func TestThePackageHasNoDependencies(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .DepOnly (not .Standard)}}{{.ImportPath}}{{end}}")
	if dependencies := must(list.Output()); len(bytes.TrimSpace(dependencies)) > 0 {
		t.Errorf("it imports:\n%s", dependencies)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/future-catalog.json")))
	f.Add([]byte(`{"schema": 1, "browsers": [null]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if catalog, err := Parse(text); err == nil && catalog.ProtectedOrigins.Domains == nil {
			t.Error("a catalog without protected domains was taken")
		}
	})
}
