package almanac

import (
	"cmp"
	"slices"
	"strings"
)

// Paths spells the catalog's paths for one [Host]. Nothing is checked on disk.
type Paths struct {
	catalog *Catalog
	host    Host
}

// Paths returns the catalog's paths as they are spelled on host.
func (c *Catalog) Paths(host Host) Paths {
	if host.OS != Darwin && host.OS != Windows {
		host.OS = Linux
	}
	return Paths{c, host}
}

// Config returns the folder where programs keep their data.
func (p Paths) Config() string {
	platforms := p.catalog.Platforms
	switch p.host.OS {
	case Darwin:
		return p.location(platforms.Macos.Config)
	case Windows:
		return p.location(platforms.Windows.Config)
	}
	if dir := p.host.getenv(platforms.Linux.Config.Env); strings.HasPrefix(dir, "/") {
		return dir
	}
	return p.fixed(platforms.Linux.Config)
}

// UserDataDirs returns the browser's default user-data dirs: on Linux the native one, the flatpak's,
// the snap's, and then the older ones.
func (p Paths) UserDataDirs(browser Browser) []string {
	var dirs []string
	switch linux, windows := browser.Linux, browser.Windows; {
	case p.host.OS == Darwin && browser.Macos.DataDir != nil:
		dirs = append(dirs, Darwin.Join(p.Config(), browser.Macos.DataDir...))
	case p.host.OS == Windows && windows != nil:
		if root, ok := p.windowsRoot(windows.DataRoot); ok {
			dirs = append(dirs, Windows.Join(root, windows.DataDir...))
		}
	case p.host.OS == Linux && linux != nil:
		dirs = append(dirs, Linux.Join(p.Config(), linux.ConfigDir...))
		flatpakHome := Linux.Join(p.host.Home, ".var", "app", linux.Flatpak)
		if linux.Flatpak != "" {
			dirs = append(dirs, Linux.Join(Linux.Join(flatpakHome, "config"), linux.ConfigDir...))
		}
		if linux.Snap != "" && linux.SnapDataDir != nil {
			dirs = append(dirs, p.inSnap(linux.Snap, linux.SnapDataDir))
		}
		if linux.HomeDir != nil {
			dirs = append(dirs, Linux.Join(p.host.Home, linux.HomeDir...))
		}
		if linux.HomeDir != nil && linux.Flatpak != "" {
			dirs = append(dirs, Linux.Join(flatpakHome, linux.HomeDir...))
		}
	}
	return dirs
}

// Executables returns where the browser's executable may be, likeliest first. On Linux these are
// command names to look for on PATH.
func (p Paths) Executables(browser Browser) []string {
	var paths []string
	switch {
	case p.host.OS == Linux && browser.Linux != nil:
		paths = slices.Clone(browser.Linux.Bins)
	case p.host.OS == Darwin:
		for _, base := range []string{"/", p.host.Home} {
			bundle := Darwin.Join(base, "Applications", browser.Macos.App)
			paths = append(paths, Darwin.Join(bundle, "Contents", "MacOS", browser.Macos.Executable))
		}
	case p.host.OS == Windows && browser.Windows != nil:
		for _, name := range browser.Windows.Roots {
			if root, ok := p.windowsRoot(name); ok {
				for _, executable := range browser.Windows.Executables {
					paths = append(paths, Windows.Join(root, executable...))
				}
			}
		}
	}
	return paths
}

// SevenProfiles returns the folder of seven's profiles.
func (p Paths) SevenProfiles() string {
	return p.host.OS.Join(p.Config(), p.catalog.Profiles.Root...)
}

// SevenProfileRoots returns every folder that may hold seven's profiles: the usual one and, on
// Linux, one for each snap, which cannot reach that.
func (p Paths) SevenProfileRoots() []string {
	roots := []string{p.SevenProfiles()}
	for _, browser := range p.catalog.AllBrowsers() {
		if p.host.OS == Linux && browser.Linux != nil && browser.Linux.Snap != "" {
			roots = append(roots, p.inSnap(browser.Linux.Snap, p.catalog.Profiles.SnapRoot))
		}
	}
	return roots
}

// SixProfiles returns the folder of six's profiles.
func (p Paths) SixProfiles() string {
	roots := p.catalog.Profiles.Six.Roots
	root := map[OS]SixRoot{Linux: roots.Linux, Darwin: roots.Macos, Windows: roots.Windows}[p.host.OS]
	return p.host.OS.Join(p.location(root.Base), root.Path...)
}

// SixProfile returns the profile that six itself would use.
func (p Paths) SixProfile() string {
	six := p.catalog.Profiles.Six
	named := strings.TrimSpace(p.host.getenv(six.UserDataDirEnv))
	return cmp.Or(named, p.host.OS.Join(p.SixProfiles(), six.DefaultName))
}

func (p Paths) location(location Location) string {
	return cmp.Or(p.host.getenv(location.Env), p.fixed(location))
}

func (p Paths) fixed(location Location) string {
	return cmp.Or(location.Absolute, p.host.OS.Join(p.host.Home, location.Home...))
}

func (p Paths) windowsRoot(name string) (string, bool) {
	root, ok := p.catalog.Platforms.Windows.Roots[name]
	return p.location(root), ok
}

func (p Paths) inSnap(snap string, segments []string) string {
	return Linux.Join(Linux.Join(p.host.Home, "snap", snap, "common"), segments...)
}
