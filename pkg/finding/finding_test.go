package finding_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func Example() {
	modes := []string{"job", "deployment"}
	path := field.NewPath("spec", "supportedModes").Index(0)
	fmt.Println(finding.New(finding.CatalogModes, path, "%s is not a mode; %s", finding.Quote("jbo"), finding.Hint("jbo", modes, "use a known one")))
	// Output: spec.supportedModes[0]: "jbo" is not a mode; did you mean "job"? [catalog.modes]
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"a\nb\x1b[31m":                 `a\nb\x1b[31m`,
		"right\u202eto left":           `right\u202eto left`,
		"workload is immutable":        "workload cannot change",
		"may not set Immutable field":  "may not set fixed field",
		"is immutable field":           "cannot change field",
		`ordinary "text", größer, 日本語`: `ordinary "text", größer, 日本語`,
	} {
		Equal(t, text, want, finding.Printable(text))
	}
	if long := finding.Printable(strings.Repeat("日", 5000)); len(long) > 1100 || !utf8.ValidString(long) {
		t.Errorf("a long text became %d bytes, valid UTF-8: %t", len(long), utf8.ValidString(long))
	}
}

func TestSortedOrdersIndexesAsNumbersAndDropsRepeats(t *testing.T) {
	var found []finding.Finding
	for _, i := range []int{10, 2, 2, 100, 19} {
		found = append(found, finding.New(finding.CatalogModes, field.NewPath("a").Index(i), "x"))
	}
	Equal(t, "order", []string{"catalog.modes a[2]", "catalog.modes a[10]", "catalog.modes a[19]", "catalog.modes a[100]"}, Places(found))
}

func TestNearest(t *testing.T) {
	candidates := []string{"type", "timeout", "port", "id", "properties"}
	for word, want := range map[string]string{
		"tpye": "type", "timout": "timeout", "ID": "id", "propertys": "properties",
		"host": "", "ip": "", "type": "", "something": "",
	} {
		Equal(t, word, want, finding.Nearest(word, candidates))
	}
}

func TestListCountsWhatItLeavesOut(t *testing.T) {
	Equal(t, "list", `"a", "b", "c", "d", "e" and 2 more`, finding.List(strings.Split("abcdefg", "")))
}
