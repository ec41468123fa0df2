module github.com/browser-almanac/browser-almanac/go

go 1.26.0

require github.com/nlnwa/whatwg-url v0.6.2

require (
	github.com/bits-and-blooms/bitset v1.20.0 // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)
