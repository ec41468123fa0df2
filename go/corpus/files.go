package corpus

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// File is what one path of a machine holds.
type File struct {
	// Mode has its type (a plain file, a folder, a link or a named pipe) and its permissions.
	Mode fs.FileMode
	// Data is a plain file's content, or a link's target.
	Data []byte
	// Zeros is how many zero bytes follow Data. A case may describe a file of gigabytes.
	Zeros int64
}

// Files returns what each path holds. The folders above them exist too.
func (m *Machine) Files() (map[string]File, error) {
	files := map[string]File{}
	for path, value := range m.Case.Files {
		file, err := decodeFile(value)
		if err != nil {
			return nil, fmt.Errorf("corpus: files[%q]: %w", path, err)
		}
		files[path] = file
	}
	for path, target := range m.Case.Links {
		files[path] = File{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	return files, nil
}

// WriteFiles makes the machine's files on disk, for a machine of this OS whose home is a temporary
// folder. If a path lies outside the home, it writes nothing and fails.
func (m *Machine) WriteFiles() error {
	files, err := m.Files()
	if err != nil {
		return err
	}
	local := map[string]File{}
	for path, file := range files {
		name, err := filepath.Rel(m.Host.Home, path)
		if err != nil || !filepath.IsLocal(name) {
			return fmt.Errorf("corpus: %s is outside the home folder %s", path, m.Host.Home)
		}
		local[name] = file
	}
	home, err := os.OpenRoot(m.Host.Home)
	if err != nil {
		return fmt.Errorf("corpus: %w", err)
	}
	defer home.Close()
	for name, file := range local {
		if err := file.write(home, name); err != nil {
			return fmt.Errorf("corpus: %w", err)
		}
	}
	return nil
}

func (f File) write(home *os.Root, name string) error {
	if err := home.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch f.Mode.Type() {
	case fs.ModeDir:
		return home.MkdirAll(name, f.Mode.Perm())
	case fs.ModeSymlink:
		return home.Symlink(string(f.Data), name)
	case fs.ModeNamedPipe:
		return exec.Command("mkfifo", "--", filepath.Join(home.Name(), name)).Run()
	}
	file, err := home.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, f.Mode)
	if err != nil {
		return err
	}
	_, err = file.Write(f.Data)
	return errors.Join(err, file.Truncate(int64(len(f.Data))+f.Zeros), file.Close())
}

func decodeFile(value CaseFile) (File, error) {
	if text, ok := value.(string); ok {
		return File{Mode: 0o644, Data: []byte(text)}, nil
	}
	var described FileDescription
	if err := convert(value, &described); err != nil {
		return File{}, err
	}
	switch described.Kind {
	case OddFileDir:
		return File{Mode: fs.ModeDir | 0o755}, nil
	case OddFileFifo:
		return File{Mode: fs.ModeNamedPipe | 0o644}, nil
	case OddFileUnreadable:
		return File{}, nil
	}
	data, err := described.content()
	file := File{Mode: 0o644, Data: data}
	if described.Executable != nil && *described.Executable {
		file.Mode = 0o755
	}
	if described.Size != nil {
		file.Zeros = max(0, int64(*described.Size)-int64(len(data)))
	}
	return file, err
}

func (d FileDescription) content() (data []byte, err error) {
	switch {
	case d.Hex != "":
		data, err = hex.DecodeString(d.Hex)
	case d.JSON != nil:
		data, err = json.Marshal(d.JSON)
	default:
		data = []byte(d.Text)
	}
	if err != nil {
		return nil, err
	}
	for start, digits := range d.Chunks {
		offset, err := strconv.ParseUint(start, 10, 31)
		if err != nil {
			return nil, err
		}
		chunk, err := hex.DecodeString(digits)
		if err != nil {
			return nil, err
		}
		data = append(data, make([]byte, max(0, int(offset)+len(chunk)-len(data)))...)
		copy(data[offset:], chunk)
	}
	return data, nil
}
