package cli

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// encode writes a value as YAML or as indented JSON.
func encode(w io.Writer, format string, value any) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	data, err := yaml.Marshal(value)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// showProgress says that some work goes on, after a second and then ever less often, until it is stopped.
func showProgress(w io.Writer, what string) (stop func()) {
	stopped, began := make(chan struct{}), time.Now()
	var showing sync.WaitGroup
	showing.Go(func() {
		for pause := time.Second; ; pause *= 2 {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
				printf(w, "%s (%s)\n", what, time.Since(began).Round(time.Second))
			}
		}
	})
	return func() {
		close(stopped)
		showing.Wait()
	}
}

// printTable aligns rows, and keeps the text in them from steering the terminal.
func printTable(w io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 4, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = finding.Printable(cell)
		}
		printf(table, "%s\n", strings.Join(cells, "\t"))
	}
	_ = table.Flush() // as printf
}

// printFilledColumns leaves out those that have only their heading.
func printFilledColumns(w io.Writer, rows [][]string, ifEmpty string) {
	if len(rows) == 1 {
		printf(w, "%s\n", ifEmpty)
		return
	}
	for column := len(rows[0]) - 1; column >= 0; column-- {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	printTable(w, rows)
}
