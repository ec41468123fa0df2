package almanac

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
)

//go:embed data
var data embed.FS

// Files returns the raw files of this release: catalog.json, corpus.json, each file of vectors
// (such as protected.json), and schema/NAME.schema.json for each file and each JSON output.
func Files() fs.FS {
	files, _ := fs.Sub(data, "data") // It fails only for a malformed name.
	return files
}

func loadFile[T any](name string) (*T, error) {
	text, err := fs.ReadFile(Files(), name)
	if err != nil {
		return nil, fmt.Errorf("almanac: %w", err)
	}
	value := new(T)
	if err := json.Unmarshal(text, value); err != nil {
		return nil, fmt.Errorf("almanac: %s: %w", name, err)
	}
	return value, nil
}
