// Package corpus holds the fake machines that every discovery program is tested on, with what a
// test harness needs to run a Go program on one.
//
// For each [Entry] that [Entry.Runs], a harness makes its [Machine], points the program at that
// machine's files, process list and network, and hands the program's list to [Machine.Compare].
package corpus

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	almanac "github.com/browser-almanac/browser-almanac/go"
)

// Entry is a case with its expected list. Tokens such as {home} are still in both.
type Entry struct {
	// Name is the name of its folder.
	Name string
	// Case is its case.json.
	Case Case
	// Expected is its expected.json.
	Expected json.RawMessage

	// Case.Auto cannot tell null, which expects no pick, from an absent key.
	hasAuto bool
}

// Load returns the cases of this release, by name.
func Load() ([]Entry, error) {
	text, err := fs.ReadFile(almanac.Files(), "corpus.json")
	if err != nil {
		return nil, fmt.Errorf("corpus: %w", err)
	}
	var corpus struct {
		Cases []struct {
			Name           string
			Case, Expected json.RawMessage
		}
	}
	if err := json.Unmarshal(text, &corpus); err != nil {
		return nil, fmt.Errorf("corpus: %w", err)
	}
	entries := make([]Entry, len(corpus.Cases))
	for i, row := range corpus.Cases {
		if entries[i], err = newEntry(row.Name, row.Case, row.Expected); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Read returns a case of your own, from the folder that holds its case.json and expected.json.
func Read(dir string) (Entry, error) {
	var texts [2][]byte
	for i, name := range []string{"case.json", "expected.json"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return Entry{}, fmt.Errorf("corpus: %w", err)
		}
		texts[i] = bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	return newEntry(filepath.Base(dir), texts[0], texts[1])
}

func newEntry(name string, caseJSON, expected []byte) (Entry, error) {
	entry := Entry{Name: name, Expected: expected}
	var keys struct{ Auto json.RawMessage }
	for _, target := range []any{&entry.Case, &keys} {
		if err := json.Unmarshal(caseJSON, target); err != nil {
			return Entry{}, fmt.Errorf("corpus: %s: case.json: %w", name, err)
		}
	}
	if err := json.Unmarshal(expected, new(almanac.BrowserList)); err != nil {
		return Entry{}, fmt.Errorf("corpus: %s: expected.json: %w", name, err)
	}
	entry.hasAuto = keys.Auto != nil
	return entry, nil
}

// Runs reports whether the case allows os, and needs nothing but what is supported.
func (e Entry) Runs(os almanac.OS, supported ...string) bool {
	unmet := func(need string) bool { return !slices.Contains(supported, need) }
	return (e.Case.OS == nil || slices.Contains(e.Case.OS, os)) && !slices.ContainsFunc(e.Case.Needs, unmet)
}

// Machine is a case with its tokens spelled out for one OS and home folder.
type Machine struct {
	// Case has the options to list with: CDP, Origins and ProbePorts.
	Case Case
	// Host is the OS, the home folder and the whole environment.
	Host almanac.Host

	expected map[string]any
}

// Machine returns the case's machine, with its paths by catalog.
func (e Entry) Machine(catalog *almanac.Catalog, os almanac.OS, home string) (*Machine, error) {
	tokens := newTokens(catalog, almanac.Host{OS: os, Home: home}, e.Case.Env)
	machine := new(Machine)
	// What servers say and what describes the case hold no tokens.
	rest := e.Case
	rest.HTTP, rest.Description = nil, ""
	if err := tokens.expand(rest, &machine.Case); err != nil {
		return nil, fmt.Errorf("corpus: %s: case.json: %w", e.Name, err)
	}
	if err := tokens.expand(e.Expected, &machine.expected); err != nil {
		return nil, fmt.Errorf("corpus: %s: expected.json: %w", e.Name, err)
	}
	if machine.expected == nil {
		return nil, fmt.Errorf("corpus: %s: expected.json holds no list", e.Name)
	}
	machine.Case.HTTP, machine.Case.Description = e.Case.HTTP, e.Case.Description
	machine.Host = almanac.Host{OS: os, Home: home, Env: machine.Case.Env}
	delete(machine.expected, "pick")
	if auto := machine.Case.Auto; auto != nil {
		machine.expected["pick"] = *auto
	} else if e.hasAuto {
		machine.expected["pick"] = nil
	}
	return machine, nil
}

// convert gives value another type, by way of JSON.
func convert(value, target any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, target)
}
