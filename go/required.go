package almanac

import (
	"fmt"
	"reflect"
	"strings"
)

// checkRequired reports the first required value that is missing from value, the JSON form of t.
// encoding/json would leave it empty, and empty rules protect nothing.
func checkRequired(t reflect.Type, value any, path string) error {
	if value == nil && t.Kind() != reflect.Interface {
		return fmt.Errorf("%s: a value is required", path)
	}
	object, _ := value.(map[string]any)
	switch t.Kind() {
	case reflect.Pointer:
		return checkRequired(t.Elem(), value, path)
	case reflect.Slice:
		items, _ := value.([]any)
		for i, item := range items {
			if err := checkRequired(t.Elem(), item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	case reflect.Map:
		for key, item := range object {
			if err := checkRequired(t.Elem(), item, path+"."+key); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			key, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitzero")
			if optional && object[key] == nil {
				continue
			}
			if err := checkRequired(field.Type, object[key], path+"."+key); err != nil {
				return err
			}
		}
	}
	return nil
}
