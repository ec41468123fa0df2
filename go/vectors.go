package almanac

import "slices"

// Row returns the row with this id, and whether there is one.
func (v *GuardVectors) Row(id string) (GuardRow, bool) {
	if i := slices.IndexFunc(v.Rows, func(row GuardRow) bool { return row.ID == id }); i >= 0 {
		return v.Rows[i], true
	}
	return GuardRow{}, false
}

// Admits reports whether a guard at this stage lets a method of the Debugger domain through.
func (s *DebuggerStage) Admits(method string) bool {
	return slices.ContainsFunc(s.Methods, func(m DebuggerMethod) bool { return m.Admitted && m.Method == method })
}
