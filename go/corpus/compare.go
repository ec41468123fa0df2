package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	almanac "github.com/browser-almanac/browser-almanac/go"
)

// exactFields lists, under the key of their object, the fields of schema 1 that must match even
// where the expected list leaves them out.
var exactFields = map[string]string{
	"":          "entries",
	"entries":   "id kind tier name version endpoint installed",
	"endpoint":  "cdp webSocketDebuggerUrl name version product userAgent source browser userDataDir profile wsOnly six sevenOpen sevenTabs tabs",
	"installed": "id name engine channel version path executable bundleId via package userDataDir debugSupport debugBuild",
	"sevenTabs": "id url title",
	"tabs":      "id url title",
}

var pathFields = []string{"userDataDir", "path", "executable"}

// Expected returns the list that a program must give on this machine.
func (m *Machine) Expected() (almanac.BrowserList, error) {
	var list almanac.BrowserList
	if err := convert(m.expected, &list); err != nil {
		return list, fmt.Errorf("corpus: expected.json: %w", err)
	}
	return list, nil
}

// Compare returns an error that names each difference between list and the expected one. The list is
// anything that encodes as one, such as an [almanac.BrowserList] or a [json.RawMessage].
//
// A field that was added after schema 1 counts only if the expected list has it, and the pick only if
// the case has "auto".
func (m *Machine) Compare(list any) error {
	var got any
	if err := convert(list, &got); err != nil {
		return fmt.Errorf("corpus: %w", err)
	}
	return errors.Join(m.differences("$", "", m.expected, got)...)
}

func (m *Machine) differences(path, key string, want, got any) (found []error) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			fields := slices.AppendSeq(strings.Fields(exactFields[key]), maps.Keys(want))
			slices.Sort(fields)
			for _, field := range slices.Compact(fields) {
				found = append(found, m.differences(path+"."+field, field, want[field], got[field])...)
			}
			return found
		}
	case []any:
		// Go encodes a nil slice as null.
		if items, ok := got.([]any); (ok || got == nil) && len(items) == len(want) {
			for i := range want {
				found = append(found, m.differences(fmt.Sprintf("%s[%d]", path, i), key, want[i], items[i])...)
			}
			return found
		}
	case string:
		got, _ := got.(string)
		isPath := m.Host.OS == almanac.Windows && slices.Contains(pathFields, key)
		if isPath && strings.ReplaceAll(want, "/", `\`) == strings.ReplaceAll(got, "/", `\`) {
			return nil
		}
	}
	if reflect.DeepEqual(want, got) {
		return nil
	}
	wantJSON, _ := json.Marshal(want) // Both were read from JSON.
	gotJSON, _ := json.Marshal(got)
	return []error{fmt.Errorf("%s: expected %s, found %s", path, wantJSON, gotJSON)}
}
