package main

import (
	"fmt"

	almanac "github.com/browser-almanac/browser-almanac/go"
)

func main() {
	host, err := almanac.CurrentHost()
	if err != nil {
		panic(err)
	}
	catalog := almanac.Default()
	fmt.Println("browser-almanac", almanac.Version)
	for _, browser := range catalog.Browsers {
		fmt.Println(browser.Name, catalog.Paths(host).UserDataDirs(browser))
	}
}
