package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// JSON reports whether a command's result is wanted as JSON.
func JSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// Print prints a command's result, a struct with JSON tags: as a table, or with --json as one object.
func Print(cmd *cobra.Command, result any) error {
	if JSON(cmd) {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(result)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
	for _, field := range reflect.VisibleFields(reflect.TypeOf(result)) {
		value := reflect.ValueOf(result).FieldByIndex(field.Index)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous:
			// Its own fields follow.
		case value.Kind() == reflect.Slice:
			printRows(table, value)
		case options == "" || !value.IsZero():
			_, _ = fmt.Fprintf(table, "%s\t%s\n", name, cell(value)) // Flush reports a failure
		}
	}
	return table.Flush()
}

// printRows prints a slice of structs under their keys, and a blank line. It prints nothing for an empty slice.
func printRows(table io.Writer, rows reflect.Value) {
	if rows.Len() == 0 {
		return
	}
	var names []string
	fields := slices.DeleteFunc(reflect.VisibleFields(rows.Type().Elem()), func(f reflect.StructField) bool { return f.Anonymous })
	for _, field := range fields {
		names = append(names, field.Tag.Get("json"))
	}
	lines := []string{strings.Join(names, "\t")}
	for _, row := range rows.Seq2() {
		var cells []string
		for _, field := range fields {
			cells = append(cells, cell(row.FieldByIndex(field.Index)))
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	_, _ = fmt.Fprintf(table, "%s\n\n", strings.Join(lines, "\n"))
}

func cell(v reflect.Value) string {
	if v.CanFloat() {
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	}
	return fmt.Sprint(v)
}
