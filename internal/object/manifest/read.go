// Package manifest reads YAML and JSON files as people save them, with the
// meaning that kubectl gives them, and remembers where each field was written.
package manifest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxFileBytes leaves room for the nodes of a large cluster.
const maxFileBytes = 128 << 20

// Document is one YAML or JSON value of a file.
type Document struct {
	File  string
	Value any

	// source is nil where positions are not known. In a list, steps lead from its root to the document.
	source *source
	steps  []string
}

// Error is a fault at a place in a file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	return finding.Printable(e.Place()) + ": " + finding.Printable(e.Message)
}

// Place returns the file, and the line if it is known.
func (e *Error) Place() string {
	if e.Line == 0 {
		return e.File
	}
	return fmt.Sprintf("%s:%d", e.File, e.Line)
}

// ReadFile reads the documents of a file, or of stdin for "-".
func ReadFile(name string, stdin io.Reader) ([]Document, error) {
	if name == "-" && stdin != nil {
		return Read("stdin", stdin)
	}
	data, err := ReadBytes(name)
	if err != nil {
		return nil, err
	}
	return parse(name, data)
}

// ReadBytes returns the contents of a file that is within the limit.
func ReadBytes(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, tooLarge(name)
	}
	return readAll(name, file)
}

// Read returns the documents that are not empty.
func Read(name string, r io.Reader) ([]Document, error) {
	data, err := readAll(name, r)
	if err != nil {
		return nil, err
	}
	return parse(name, data)
}

// ReadText returns what a reader has, as [DecodeText] does.
func ReadText(name string, r io.Reader) ([]byte, error) {
	data, err := readAll(name, r)
	if err != nil {
		return nil, err
	}
	return DecodeText(name, data)
}

func readAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", finding.Printable(name), err)
	}
	if len(data) > maxFileBytes {
		return nil, tooLarge(name)
	}
	return data, nil
}

// Embedded returns the documents in the text of a field. After a |, they have the lines and columns of the file.
func (d Document) Embedded(path string) ([]Document, error) {
	_, value := fieldpath.Follow(d.Value, path)
	text, _ := value.(string)
	key := d.Locate(path)
	embedded := Section{File: d.File, Text: []byte(strings.TrimPrefix(text, "\ufeff")), LinesBefore: key.Line, indent: key.indentBelow()}
	return documentsOf(embedded)
}

func parse(name string, data []byte) ([]Document, error) {
	text, err := DecodeText(name, data)
	if err != nil {
		return nil, err
	}
	return documentsOf(Section{File: name, Text: text})
}

func documentsOf(whole Section) (all []Document, _ error) {
	for _, section := range whole.Split() {
		documents, err := section.Documents()
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

func tooLarge(name string) error {
	return &Error{File: name, Message: fmt.Sprintf("is larger than the limit of %d MiB; split it", maxFileBytes>>20)}
}

// DecodeText returns UTF-8 with no byte-order mark. Like kubectl, it knows UTF-16 by that mark.
func DecodeText(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{File: name, Message: "is neither UTF-8 nor UTF-16; save it as UTF-8"}
	}
	if !utf8.Valid(text) {
		line := 0
		for content := range bytes.Lines(text) {
			line++
			if !utf8.Valid(content) {
				break
			}
		}
		return nil, &Error{File: name, Line: line, Message: "is not UTF-8; save the file as UTF-8"}
	}
	// Files joined with cat keep their marks.
	return bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")), nil
}
