package almanac

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// OS is an operating system, spelled as in runtime.GOOS.
type OS string

// The operating systems. Any other value is treated as Linux.
const (
	Linux   OS = "linux"
	Darwin  OS = "darwin"
	Windows OS = "windows"
)

// Join returns base followed by segments, with this system's separator.
func (o OS) Join(base string, segments ...string) string {
	separator := "/"
	if o == Windows {
		separator = `\`
	}
	for _, segment := range segments {
		if base != "" && !strings.HasSuffix(base, "/") && !strings.HasSuffix(base, separator) {
			base += separator
		}
		base += segment
	}
	return base
}

// Host is what paths depend on.
type Host struct {
	// OS decides how paths are spelled.
	OS OS
	// Home is the person's home folder.
	Home string
	// Env holds the environment variables. On Windows their names have no case.
	Env map[string]string
}

// CurrentHost describes the machine that the program runs on.
func CurrentHost() (Host, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Host{}, fmt.Errorf("almanac: %w", err)
	}
	host := Host{OS: OS(runtime.GOOS), Home: home, Env: map[string]string{}}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		host.Env[name] = value
	}
	return host, nil
}

func (h Host) getenv(name string) string {
	if name == "" {
		return ""
	}
	if value, ok := h.Env[name]; ok || h.OS != Windows {
		return value
	}
	for key, value := range h.Env {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
