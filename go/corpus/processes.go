package corpus

import (
	"cmp"
	"fmt"
	"strings"
)

// PS returns the process list as the catalog's Unix command prints it. The process that the case
// marks as the listing program itself gets the pid self.
func (m *Machine) PS(self int) string {
	return m.processList(self, "%5d %s\n", func(argument string) string { return argument })
}

// CIM returns the process list as the catalog's PowerShell command prints it. See [Machine.PS].
func (m *Machine) CIM(self int) string {
	return m.processList(self, "%d %s\r\n", func(argument string) string {
		if argument == "" || strings.ContainsAny(argument, " \t") {
			return `"` + argument + `"`
		}
		return argument
	})
}

func (m *Machine) processList(self int, row string, quote func(string) string) string {
	var list strings.Builder
	for _, process := range m.Case.Processes {
		pid := self
		if isSelf := process.Self != nil && *process.Self; !isSelf && process.PID != nil {
			pid = *process.PID
		}
		words := make([]string, len(process.Argv))
		for i, argument := range process.Argv {
			words[i] = quote(argument)
		}
		fmt.Fprintf(&list, row, pid, cmp.Or(process.Command, strings.Join(words, " ")))
	}
	return list.String()
}
