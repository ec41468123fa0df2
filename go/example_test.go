package almanac_test

import (
	"fmt"
	"io/fs"

	almanac "github.com/browser-almanac/browser-almanac/go"
)

func ExampleCatalog_Priority() {
	fmt.Println(almanac.Default().Priority("chrome"))
	// Output: 0 true
}

func ExampleCatalog_Paths() {
	catalog := almanac.Default()
	edge, _ := catalog.Browser("edge")
	paths := catalog.Paths(almanac.Host{OS: almanac.Windows, Home: `C:\Users\me`})
	fmt.Println(paths.UserDataDirs(edge))
	// Output: [C:\Users\me\AppData\Local\Microsoft\Edge\User Data]
}

func ExampleFiles() {
	schemas, _ := fs.Glob(almanac.Files(), "schema/catalog.*")
	fmt.Println(schemas)
	// Output: [schema/catalog.schema.json]
}
