// Package manifest reads YAML and JSON files as people save them, with the
// meaning that kubectl gives them, and remembers where each field was written.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kjson "sigs.k8s.io/json"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxFileBytes leaves room for the nodes of a large cluster.
const maxFileBytes = 128 << 20

// Document is one YAML or JSON value of a file.
type Document struct {
	File  string
	Value any
	// Both are nil where positions are not known.
	node  *yaml.Node
	lines func() [][]byte // of the whole file
}

// Error is a fault at a place in a file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", finding.Printable(e.File), finding.Printable(e.Message))
	}
	return fmt.Sprintf("%s:%d: %s", finding.Printable(e.File), e.Line, finding.Printable(e.Message))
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

// Embedded returns the documents in the text of a field. After a |, they have the lines of the file.
func (d Document) Embedded(path string) ([]Document, error) {
	_, value := fieldpath.Follow(d.Value, path)
	text, _ := value.(string)
	return parse(d.File, []byte(strings.Repeat("\n", d.Locate(path).Line)+strings.TrimPrefix(text, "\ufeff")))
}

func parse(name string, data []byte) ([]Document, error) {
	text, err := DecodeText(name, data)
	if err != nil {
		return nil, err
	}
	documents, err := readYAML(name, text)
	// JSON is YAML, except for streams of values and escaped surrogates.
	if errors.As(err, new(syntaxError)) {
		if asJSON, ok := readJSON(name, text); ok {
			return asJSON, nil
		}
	}
	return documents, err
}

func tooLarge(name string) error {
	return &Error{File: name, Message: fmt.Sprintf("is larger than the limit of %d MiB; split it", maxFileBytes>>20)}
}

// DecodeText returns UTF-8 with no byte-order mark.
func DecodeText(name string, data []byte) ([]byte, error) {
	fallback := transform.Transformer(transform.Nop)
	switch {
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback), data)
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

func readYAML(name string, text []byte) ([]Document, error) {
	var documents []Document
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	c := converter{file: name, aliasBudget: maxAliasValues}
	lines := sync.OnceValue(func() [][]byte { return slices.Collect(bytes.Lines(text)) })
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explainSyntax(name, text, err)
		}
		value, err := c.value(root.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if value != nil {
			documents = append(documents, Document{File: name, Value: value, node: root.Content[0], lines: lines})
		}
	}
}

func readJSON(name string, text []byte) (documents []Document, ok bool) {
	decoder := kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(text))
	for {
		var value any
		if err := decoder.Decode(&value); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		documents = append(documents, Document{File: name, Value: value})
	}
}
