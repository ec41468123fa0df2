// Command answer is Go's part in the differential test. It reads a matcher's options and a list of URLs
// as JSON, and writes for each URL whether a request for it is refused.
package main

import (
	"encoding/json"
	"log"
	"os"

	almanac "github.com/browser-almanac/browser-almanac/go"
	"github.com/browser-almanac/browser-almanac/go/protected"
)

func main() {
	var input struct {
		Setups []protected.Options
		URLs   []string
	}
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	refused := make([][]bool, len(input.Setups))
	for index, setup := range input.Setups {
		matcher, err := protected.New(almanac.Default(), setup)
		if err != nil {
			log.Fatal(err)
		}
		for _, url := range input.URLs {
			refused[index] = append(refused[index], matcher.Request(url).Refused())
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(refused); err != nil {
		log.Fatal(err)
	}
}
