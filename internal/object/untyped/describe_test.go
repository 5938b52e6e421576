package untyped

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestQuotesAreBlamedOnlyWhereDroppingThemHelps(t *testing.T) {
	for _, c := range []struct{ want, value, fix string }{
		{want: "an integer", value: "8", fix: "write it without quotes"},
		{want: "an integer", value: "eight", fix: "write it in digits, such as 8"},
		{want: "an integer", value: "1.5", fix: "write it in digits, such as 8"},
		{want: "a number", value: "1.5", fix: "write it without quotes"},
		{want: "a boolean", value: "True", fix: "write it without quotes"},
		{want: "a boolean", value: "enabled", fix: "write true or false"},
	} {
		Equal(t, c.value, "must be "+c.want+", not a string; "+c.fix, TypeMismatch(c.want, c.value))
	}
}
