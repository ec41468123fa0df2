package almanac

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"reflect"
	"testing"
)

// lost names what want holds and got does not.
func lost(path string, want, got any) (paths []string) {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key, value := range want {
			if key != "$schema" {
				paths = append(paths, lost(path+"."+key, value, got[key])...)
			}
		}
		return paths
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				paths = append(paths, lost(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
			}
			return paths
		}
	}
	// Empty text is the zero value, which is left out again.
	if reflect.DeepEqual(want, got) || (want == "" && got == nil) {
		return nil
	}
	return []string{fmt.Sprintf("%s: %#v became %#v", path, want, got)}
}

func TestTheTypesHoldEverythingInTheFiles(t *testing.T) {
	for name, typed := range map[string]any{
		"catalog.json":         Default().CatalogData,
		"protected.json":       must(LoadProtectedVectors()),
		"site-rules.json":      must(LoadSiteRulesVectors()),
		"flag-plans.json":      must(LoadFlagPlans()),
		"guard-vectors.json":   must(LoadGuardVectors()),
		"debugger-stage1.json": must(LoadDebuggerStage()),
	} {
		var want, got any
		if json.Unmarshal(must(fs.ReadFile(Files(), name)), &want) != nil || json.Unmarshal(must(json.Marshal(typed)), &got) != nil {
			t.Fatalf("%s is not JSON", name)
		}
		for _, loss := range lost(name, want, got) {
			t.Error(loss)
		}
	}
}

func TestGuardVectorsFindARow(t *testing.T) {
	vectors := must(LoadGuardVectors())
	last := vectors.Rows[len(vectors.Rows)-1]
	if row, ok := vectors.Row(last.ID); !ok || row.Title != last.Title {
		t.Errorf("Row(%q) = %+v, %t", last.ID, row, ok)
	}
	if _, ok := vectors.Row("absent"); ok {
		t.Error("an unknown id is a row")
	}
}

func TestDebuggerStageAdmitsOnlyWhatItLists(t *testing.T) {
	stage := must(LoadDebuggerStage())
	for _, method := range append(stage.Methods, DebuggerMethod{Method: "Debugger.addedLater"}) {
		if stage.Admits(method.Method) != method.Admitted {
			t.Errorf("Admits(%q) is not %t", method.Method, method.Admitted)
		}
	}
}
